"""The `promotion` section of params.yaml."""

from dataclasses import dataclass

from wavelens.common.limits import require_at_least, require_positive


@dataclass(frozen=True, kw_only=True)
class PromotionSettings:
    baseline_margin: float = 0.2
    confidence: float = 0.8
    guarded_margin: float = 0.05
    fewest_guarded_blocks: int = 3

    def __post_init__(self) -> None:
        require_at_least(self, 0, "baseline_margin", "confidence", "guarded_margin")
        require_positive(self, "fewest_guarded_blocks")
        if self.baseline_margin >= 1 or self.confidence > 1:
            raise ValueError("baseline_margin and confidence are shares, so at most 1")
