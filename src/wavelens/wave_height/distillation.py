"""The built-in network with an SPT of another size, which starts out doing what its own does."""

import copy

import torch
from torch.nn import functional

from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

STEPS, BATCH_SIZE, LEARNING_RATE = 200, 32, 3e-3


def distilled(builtin: HeightNetwork, settings: Settings, tokens: Tokens) -> HeightNetwork:
    """All weights but SPT's are copied. The new SPT learns to give the outputs of the old one on
    the station's own points, which takes no labels."""
    device = tokens.points.device
    teacher = copy.deepcopy(builtin).to(device).eval()
    network = HeightNetwork(settings, tokens.context.shape[1]).to(device)
    kept = {n: weight for n, weight in teacher.state_dict().items() if not n.startswith("spt.")}
    network.load_state_dict(network.state_dict() | kept)

    optimiser = torch.optim.Adam(network.spt.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for rows in torch.randint(len(tokens.context), (STEPS, BATCH_SIZE), device=device):
        with torch.no_grad():
            _, inputs = teacher.spt_inputs(tokens.draw(rows, settings.points), tokens.context[rows])
            wanted = teacher.spt(inputs[:, : teacher.settings.points])
        optimiser.zero_grad()
        functional.mse_loss(network.spt(inputs), wanted).backward()
        optimiser.step()
        schedule.step()
    return network.eval()
