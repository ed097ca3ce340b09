"""The `wave_height` section of params.yaml: a preset, and any changes to it."""

from dataclasses import dataclass

from wavelens.limits import require_at_least, require_positive
from wavelens.training.recipe import Recipe
from wavelens.wave_height.features import POINT_FEATURES, SEQUENCE_FEATURES


@dataclass(frozen=True, kw_only=True)
class Settings(Recipe):
    # The paper's [N, heads, d, blocks], and the other rows of its Table III.
    points: int
    heads: int
    width: int
    blocks: int
    features: tuple[str, ...]
    attention: str = "residual"
    qk_norm: bool = True
    dropout: float = 0.01
    cuda_graphs: bool = True

    pool: int = 0  # if above `points`, those are drawn by amplitude from this many of the strongest
    slow_points: bool  # rank those below extract.min_omega_rad_s too
    across_zones: bool  # each zone also sees the others, and a batch counts recordings
    linear_law: bool  # SPT learns, from standardised tokens, what a law for log height leaves
    pretrain_below: int = 0  # recordings; with fewer, the law may start from a simulated one
    members: int = 1  # of the ensemble; each leaves out another fold of the blocks
    token_noise: float = 0.0
    power_jitter: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "points", "heads", "blocks", "members")
        require_at_least(self, 2, "width")
        require_at_least(
            self, 0, "pool", "pretrain_below", "dropout", "token_noise", "power_jitter"
        )
        if self.dropout >= 1:
            raise ValueError("dropout must be below 1")
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.attention not in ("residual", "offset"):
            raise ValueError("attention must be residual or offset")
        known = [*POINT_FEATURES, *SEQUENCE_FEATURES]
        if unknown := [name for name in self.features if name not in known]:
            raise ValueError(f"features has no {unknown[0]!r}; choose from {', '.join(known)}")
        if not self.point_features:
            raise ValueError(f"features needs one of {', '.join(POINT_FEATURES)}")

    @property
    def pooled_points(self) -> int:
        return max(self.pool, self.points)

    @property
    def point_features(self) -> list[str]:
        return [name for name in self.features if name in POINT_FEATURES]

    @property
    def sequence_features(self) -> list[str]:
        return [name for name in self.features if name in SEQUENCE_FEATURES]


PRESETS = {
    "default": Settings(
        points=32,
        heads=2,
        width=32,
        blocks=1,
        features=(
            *("log_k", "look_cosine", "omega", "point_snr", "shell_distance"),
            *(name for name in SEQUENCE_FEATURES if name != "zone"),
        ),
        pool=256,
        slow_points=False,
        across_zones=True,
        linear_law=True,
        pretrain_below=200,
        members=4,
        epochs=20,
        batch_size=16,
        learning_rate=3e-3,
        weight_decay=0.05,
        warmup_share=0.05,
    ),
    "paper": Settings(
        points=512,
        heads=8,
        width=128,
        blocks=2,
        features=("zone", "kx", "ky", "omega", "power"),
        slow_points=True,
        across_zones=False,
        linear_law=False,
        bfloat16=True,
        token_noise=0.01,
        power_jitter=0.05,
        epochs=300,
        batch_size=32,
        learning_rate=1e-3,
    ),
}
