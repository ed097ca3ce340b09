"""How to train. Kept apart from the loop so that reading settings does not import torch."""

from dataclasses import dataclass
from typing import Self

from wavelens.common.limits import require_at_least, require_positive


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """AdamW under a cosine schedule. Each task's settings extend this."""

    preset: str = "default"  # the one that these settings start from
    epochs: int
    batch_size: int
    learning_rate: float
    final_learning_rate: float = 1e-5
    weight_decay: float = 1e-4
    warmup_share: float = 0.0
    gradient_clip: float = 0.0  # largest norm; 0 leaves gradients alone
    bfloat16: bool = False  # where the hardware has it; it pays only in wide networks
    cuda_graphs: bool = False
    seed: int = 0

    @property
    def depends_on_seed(self) -> bool:
        return True

    def shrunk(self, factor: int) -> Self:
        """These settings with a network about `factor` times narrower, for a trial."""
        return self

    def __post_init__(self) -> None:
        require_positive(self, "epochs", "batch_size", "learning_rate")
        require_at_least(self, 0, "final_learning_rate", "weight_decay", "gradient_clip", "seed")
        if not 0 <= self.warmup_share < 1:
            raise ValueError("warmup_share must be at least 0 and below 1")
