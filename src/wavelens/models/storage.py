"""A trained model on disk: a JSON card that rebuilds it, and plain weights. Nothing is pickled."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from wavelens.errors import BadFileError

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CARD = "card.json"
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class StoredModel:
    """`card` holds `task`, `simulated`, `settings` and whatever else the task needs."""

    card: dict[str, Any]
    weights: "dict[str, Tensor]"

    def save(self, folder: Path) -> None:
        from safetensors.torch import save_file  # late, so that training needs only PyTorch

        folder.mkdir(parents=True, exist_ok=True)
        card = {"format_version": FORMAT_VERSION, **self.card}
        (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.weights.items()}
        save_file(tensors, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            card = json.loads((folder / CARD).read_bytes())
            version = card.pop("format_version")
            weights = load_file(folder / WEIGHTS)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise BadFileError(
                folder, f"not a whole wavelens model ({error})", "Restore it, or train it again"
            ) from error
        if version > FORMAT_VERSION:
            raise BadFileError(folder, f"its format, {version}, is too new", "Upgrade wavelens")
        return cls(card, weights)
