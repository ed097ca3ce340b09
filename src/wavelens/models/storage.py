"""A trained model on disk: a JSON card that rebuilds it, and plain weights. Nothing is pickled."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from wavelens.errors import BadFileError, WavelensError

if TYPE_CHECKING:
    from torch import Tensor

Card = TypeVar("Card")

FORMAT_VERSION = 2
CARD = "card.json"
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class StoredModel:
    """A model's weights and card. The card holds `task`, `simulated`, `settings` and more."""

    card: dict[str, Any]
    weights: "dict[str, Tensor]"
    format_version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        from safetensors.torch import save_file  # late, so that training needs only PyTorch

        folder.mkdir(parents=True, exist_ok=True)
        card = {"format_version": self.format_version, **self.card}
        (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")
        # Copied, because safetensors refuses tensors that share their memory.
        tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in self.weights.items()}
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
        return cls(card, weights, version)


def read_card(folder: Path) -> dict[str, Any]:
    """A stored model's card, read without loading PyTorch."""
    return dict(json.loads((folder / CARD).read_bytes()))


def typed_card(card: dict[str, Any], kind: type[Card]) -> Card:
    """The dataclass that a card's plain values stand for."""
    import msgspec  # late, so that training needs only PyTorch

    try:
        return msgspec.convert(card, kind, str_keys=True)
    except msgspec.ValidationError as error:
        raise WavelensError(f"That model's card is damaged: {error}. Train it again.") from error


def prefixed(prefix: str, weights: "dict[str, Tensor]") -> "dict[str, Tensor]":
    """The weights of one part of a model, under names that set them apart from the rest."""
    return {f"{prefix}.{name}": tensor for name, tensor in weights.items()}


def part(prefix: str, weights: "dict[str, Tensor]") -> "dict[str, Tensor]":
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {n.removeprefix(start): tensor for n, tensor in weights.items() if n.startswith(start)}
