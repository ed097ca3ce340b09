"""Training state between epochs, so that an interrupted training carries on where it was."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from wavelens.common.files import replacing

Scores = list[list[float]]  # the loss and the validation error of each finished epoch


def save_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer, scores: Scores) -> None:
    """Save the weights, the optimiser's state, the scores and the random generators."""
    from safetensors.torch import save_file  # late, so that the loop needs only PyTorch

    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for name, weight in network.named_parameters():
        tensors |= {f"{name}/{key}": value for key, value in optimiser.state[weight].items()}
    tensors["run/scores"] = torch.tensor(scores, dtype=torch.float64)
    tensors["run/cpu_generator"] = torch.get_rng_state()
    if torch.cuda.is_initialized():
        tensors["run/cuda_generator"] = torch.cuda.get_rng_state()
    with replacing(path) as scratch:
        save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, scratch)


def restore_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer) -> Scores:
    """Restore a training and return its epochs' scores; none, with no whole checkpoint."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        tensors = load_file(path)
    except (FileNotFoundError, SafetensorError):
        return []
    groups: dict[str, dict[str, Tensor]] = {}
    for full_name, value in tensors.items():
        group, name = full_name.split("/")
        groups.setdefault(group, {})[name] = value

    network.load_state_dict(groups["network"])
    for name, weight in network.named_parameters():
        for key, value in groups.get(name, {}).items():
            # The fused optimiser needs its moments laid out in memory like their weight.
            like = weight if value.shape == weight.shape else value.to(weight.device)
            optimiser.state[weight][key] = torch.empty_like(like).copy_(value)
    torch.set_rng_state(groups["run"]["cpu_generator"])
    if torch.cuda.is_initialized() and "cuda_generator" in groups["run"]:
        torch.cuda.set_rng_state(groups["run"]["cuda_generator"])
    scores: Scores = groups["run"]["scores"].tolist()
    return scores
