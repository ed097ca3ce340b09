"""The `internal_waves` section of params.yaml."""

import math
from dataclasses import dataclass, replace
from typing import Self

from wavelens.common.limits import require_at_least, require_positive
from wavelens.training.recipe import Recipe

DEMO_SCENES = 120
FINE_TUNING_CROPS, NEW_NETWORK_CROPS = 192, 1920  # in an epoch
PIXEL_SIZE_M = 75.0  # ENVISAT's wide swath, as in the paper

DECODERS = {  # of the paper's Table 1, and their names in segmentation-models-pytorch
    "deeplabv3": "DeepLabV3",
    "fpn": "FPN",
    "linknet": "Linknet",
    "manet": "MAnet",
    "pspnet": "PSPNet",
    "unet": "Unet",
    "unet++": "UnetPlusPlus",
    "upernet": "UPerNet",
}
MODELS = ("smla", "ridge", "mtu2net", *DECODERS)

# The keywords of `models.smla.SMLA`.
ARCHITECTURE = (
    *("width", "depths", "heads", "state", "expansion"),
    *("aligned_width", "decoder_widths", "dense", "skips", "fas", "ssm_la"),
)


@dataclass(frozen=True, kw_only=True)
class Settings(Recipe):
    """The default network is the built-in model's, which training then starts from."""

    model: str = "smla"  # one of MODELS, or of the user's own_models
    backbone: str = "resnet18"  # of the DECODERS
    pretrained_backbone: bool = True  # from the model hub
    shrink: int = 1  # divides the widths of mtu2net

    epochs: int = 6
    batch_size: int = 8
    learning_rate: float = 3e-3
    weight_decay: float = 0.02
    warmup_share: float = 0.05
    gradient_clip: float = 1.0
    cuda_graphs: bool = True
    muon: bool = True  # or else AdamW

    width: int = 24  # of the first stage; it doubles at each of the next three, as do the heads
    depths: tuple[int, ...] = (0, 2, 3, 1)  # SSM-LA blocks in each stage
    heads: int = 1
    state: int = 16
    expansion: int = 2
    aligned_width: int = 24
    decoder_widths: tuple[int, ...] = (32, 16)
    dense: bool = True  # full 3 x 3 convolutions, where the paper's size calls for depthwise ones
    skips: bool = True  # fine features reach the decoder directly; not in the paper
    fas: bool = True  # the two switches of the paper's Table 2
    ssm_la: bool = True

    pixel_size_m: float = PIXEL_SIZE_M
    crop_px: int = 160
    crops_per_epoch: int | None = None  # None takes more for a new network than for a trained one
    wave_crop_share: float = 0.5  # of a project's crops, that are made to hold a wave
    simulated_share: float = 0.3  # of crops, which keep a model from forgetting other seas
    skeleton_weight: float = 0.2
    test_scenes: tuple[str, ...] = ()  # by name, in place of those that chance picks
    pretrained: bool = True  # false trains the built-in model's network from nothing
    start_from: str | None = None  # a model URI; its architecture and pixel size are kept
    fine_tuning_rate: float = 1.0  # times learning_rate, for a network that is already trained

    def epoch_crops(self, fine_tuning: bool) -> int:
        return self.crops_per_epoch or (FINE_TUNING_CROPS if fine_tuning else NEW_NETWORK_CROPS)

    @property
    def depends_on_seed(self) -> bool:
        return self.model != "ridge"

    def shrunk(self, factor: int) -> Self:
        def even(width: int) -> int:
            return max(width // factor // 2, 2) * 2

        return replace(
            self,
            backbone="resnet18",
            shrink=factor,
            width=even(self.width),
            heads=1,
            depths=tuple(math.ceil(depth / factor) for depth in self.depths),
            state=even(self.state),
            aligned_width=even(self.aligned_width),
            decoder_widths=tuple(map(even, self.decoder_widths)),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "width", "heads", "state", "expansion", "aligned_width", "shrink")
        require_positive(self, "pixel_size_m", "fine_tuning_rate")
        if self.crops_per_epoch is not None:
            require_positive(self, "crops_per_epoch")
        require_at_least(self, 0, "skeleton_weight")
        if self.width % 2 or self.width % self.heads:
            raise ValueError("width must be a multiple of 2 and of heads")
        if len(self.depths) != 4 or min(self.depths) < 0:
            raise ValueError("depths must be four counts, one for each stage")
        widths = self.decoder_widths
        if len(widths) not in (1, 2, 3) or any(width < 2 or width % 2 for width in widths):
            raise ValueError("decoder_widths must be one to three even numbers above 0")
        if self.crop_px not in range(64, 513, 32):
            raise ValueError("crop_px must be a multiple of 32, from 64 to 512")
        for name in ("wave_crop_share", "simulated_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1")


PRESETS = {
    "default": Settings(),
    # The paper gives the epochs, the batch size and Adam; the rest of the recipe is ours.
    "paper": Settings(
        preset="paper",
        pretrained=False,
        epochs=100,
        batch_size=32,
        learning_rate=5e-4,
        weight_decay=0,
        muon=False,
        bfloat16=True,
        dense=False,
        width=64,
        depths=(2, 4, 12, 4),
        heads=2,
        state=64,
        expansion=4,
        aligned_width=192,
        decoder_widths=(64, 32, 16),
        skips=False,
        simulated_share=0,
        crops_per_epoch=4200,
        crop_px=256,
    ),
}
