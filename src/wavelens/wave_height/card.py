"""What a station's model says of itself, beside its weights."""

from dataclasses import dataclass, field

from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.wave_height.settings import Settings

SnrLines = dict[str, list[float]]  # a and b of Hs = a + b sqrt(SNR), by zone


@dataclass(frozen=True)
class IntervalWidths:
    """Half-widths in log height for a difficulty of 1, by the number of zones seen, from 1."""

    zone: list[float]
    recording: list[float]


@dataclass(frozen=True, kw_only=True)
class HeightCard:
    task: str = "wave_height"
    simulated: bool
    settings: Settings
    # Those of the built-in model that it started from, whose weights it keeps; or None.
    builtin_settings: Settings | None = None
    pretrained: bool

    # How its recordings were read.
    site: Site
    radar: RadarSettings
    extract: ExtractSettings
    antenna_height_m: float  # the site's or, where that is not given, what the labels suggest

    # What it learnt from.
    grids: list[Grid]
    hs_range: tuple[float, float]
    hs_mean: float
    watched_ranges: dict[str, tuple[float, float]]
    snr: SnrLines
    interval_widths: IntervalWidths

    # Which data that was, where the pipeline trained it. Times are ISO 8601.
    modelled_labels: bool = False  # whether any were a wave model's
    data_hash: str = ""
    data_until: str = ""
    seen_periods: list[tuple[str, str]] = field(default_factory=list)
    wavelens: str = ""
