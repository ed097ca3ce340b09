"""The `wave_height` section of params.yaml: a preset, and any changes to it."""

from dataclasses import dataclass, replace
from typing import Self

from wavelens.common.limits import require_at_least, require_positive
from wavelens.training.recipe import Recipe
from wavelens.wave_height.features import POINT_FEATURES, SEQUENCE_FEATURES

IMAGE_MODELS = ("swhformer1", "swhformer2", "3d-vgg")
CLASSICAL_MODELS = ("law", "trees", "snr")
MODELS = ("spt", *CLASSICAL_MODELS, "npt", "spct", *IMAGE_MODELS)
GREY_FEATURES = ("near_floor", "skewness")  # these change with the receiver


@dataclass(frozen=True, kw_only=True)
class Settings(Recipe):
    model: str = "spt"  # one of MODELS, or of the user's own_models
    # False is the paper's way: SPT alone and from scratch, from raw tokens straight to metres.
    calibrated: bool
    # In recordings. With as many or more, training does without the built-in model.
    pretrain_below: int | None = None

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
    raw_points: bool  # those of the images as recorded, not the reassigned ones of their ranks
    slow_points: bool  # raw ones, with those below extract.min_omega_rad_s
    across_zones: bool  # each zone also sees the others, and a batch counts recordings
    members: int = 1  # of the ensemble; each leaves out another fold of the blocks
    token_noise: float = 0.0
    power_jitter: float = 0.0

    # Of the models that take images.
    shrink: int = 1  # divides their widths
    backbone: str = "google/vit-base-patch16-384"  # in the model hub, for swhformer1
    pretrained_backbone: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "points", "heads", "blocks", "members", "shrink")
        require_at_least(self, 2, "width")
        require_at_least(self, 0, "pool", "dropout", "token_noise", "power_jitter")
        if self.pretrain_below is not None:
            require_at_least(self, 0, "pretrain_below")
        if self.model == "npt" and not {"power", "point_snr"} & set(self.features):
            raise ValueError("for npt, features needs power or point_snr")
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
        if self.model in ("law", "trees") and not self.sequence_features:
            raise ValueError(
                f"for {self.model}, features needs one of {', '.join(SEQUENCE_FEATURES)}"
            )

    @property
    def depends_on_seed(self) -> bool:
        return self.model not in ("law", "snr")

    def shrunk(self, factor: int) -> Self:
        heads = max(self.heads // factor, 1)
        width = heads * max(self.width // factor // heads, 8)
        points = max(self.points // factor, 8)
        return replace(self, points=points, heads=heads, width=width, shrink=factor)

    @property
    def point_kind(self) -> str:
        """Which points the model takes: "waves", "raw" or "all", as `ZoneView.of` explains."""
        return "all" if self.slow_points else "raw" if self.raw_points else "waves"

    @property
    def depends_on_grey_scale(self) -> bool:
        raw = self.takes_images or self.point_kind != "waves"
        return raw or any(name in GREY_FEATURES for name in self.features)

    @property
    def takes_images(self) -> bool:
        return self.model in IMAGE_MODELS

    @property
    def inputs(self) -> tuple[object, ...]:
        return self.features, self.point_kind

    @property
    def architecture(self) -> tuple[object, ...]:
        """Networks that agree in this can take each other's weights."""
        sizes = self.heads, self.width, self.blocks
        return *sizes, *self.inputs, self.attention, self.qk_norm

    @property
    def tokenisation(self) -> tuple[object, ...]:
        """Networks that agree in this can take each other's tokens."""
        return *self.inputs, self.pooled_points, self.across_zones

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
            *("relative_k", "look_cosine", "omega", "point_snr", "shell_distance"),
            *("geometry", "wave_moments", "alignment", "harmonic", "relative_bands"),
            *("shadows", "texture", "clipping"),
        ),
        calibrated=True,
        raw_points=False,
        slow_points=False,
        across_zones=True,
        members=4,
        epochs=20,
        batch_size=16,
        learning_rate=3e-4,
        weight_decay=0.05,
        warmup_share=0.05,
    ),
    "paper": Settings(
        preset="paper",
        points=512,
        heads=8,
        width=128,
        blocks=2,
        features=("zone", "kx", "ky", "omega", "power"),
        calibrated=False,
        raw_points=True,
        slow_points=True,
        across_zones=False,
        bfloat16=True,
        token_noise=0.01,
        power_jitter=0.05,
        epochs=300,
        batch_size=32,
        learning_rate=1e-3,
    ),
}
