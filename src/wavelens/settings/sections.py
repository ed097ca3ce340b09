"""The sections of params.yaml that concern the whole project."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError

from wavelens.buoy.matching import MatchSettings
from wavelens.common.limits import require_at_least, require_positive
from wavelens.errors import WavelensError
from wavelens.training.splits import SplitSettings


@dataclass(frozen=True)
class Range:
    """A range for a study to search. It is of whole numbers if both ends are."""

    low: int | float
    high: int | float
    log: bool = False

    def __post_init__(self) -> None:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError("a range needs low under high and, with log, above 0")


Space = dict[str, list[Any] | Range]  # by a setting, or several joined by commas


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    fewest_recordings: int = 20
    allow_mixed: bool = False
    trusted_labels: tuple[str, ...] = ()  # names of buoy files that are not screened
    repaired: datetime | None = None  # when the radar last changed; UTC unless it has a zone

    def __post_init__(self) -> None:
        require_positive(self, "fewest_recordings")
        if self.repaired and not self.repaired.tzinfo:
            object.__setattr__(self, "repaired", self.repaired.replace(tzinfo=UTC))

    def require_one_origin(self, simulated: Iterable[bool], where: str) -> None:
        if len(set(simulated)) > 1 and not self.allow_mixed:
            raise WavelensError(
                f"Simulated and real data are mixed in {where}. "
                "Move one kind out, or set data.allow_mixed to true if the mix is meant."
            )


@dataclass(frozen=True)
class Labelling:
    """The settings that make examples of sequences."""

    data: DataSettings
    match: MatchSettings
    split: SplitSettings


@dataclass(frozen=True, kw_only=True)
class Spaces:
    cpu: Space
    gpu: Space


@dataclass(frozen=True, kw_only=True)
class TuneSettings:
    trials: int = 30
    minutes: float | None = None
    workers: int | None = None  # by default one a core, or one in all on a GPU
    prune: bool = True
    confirming_seeds: int = 3
    wave_height: Spaces = field(
        default_factory=lambda: Spaces(
            cpu={
                "points": [16, 32, 64, 128],
                "heads": [1, 2, 4],
                "width": [16, 32, 48],
                "blocks": [1, 2],
                "learning_rate": Range(1e-4, 3e-3, log=True),
            },
            gpu={
                "points, heads, width, blocks": [
                    [32, 2, 32, 1],
                    [256, 4, 64, 1],
                    [512, 8, 128, 2],
                    [1024, 16, 256, 4],
                ]
            },
        )
    )
    internal_waves: Spaces = field(
        default_factory=lambda: Spaces(
            cpu={
                "fine_tuning_rate": Range(0.03, 2.0, log=True),
                "simulated_share": [0.1, 0.3, 0.5],
            },
            gpu={"fine_tuning_rate": Range(0.03, 2.0, log=True), "epochs": [6, 24, 96]},
        )
    )
    others: dict[str, Spaces] = field(default_factory=dict)  # of tasks from other packages

    def spaces(self, task: str) -> Spaces:
        spaces: Spaces = vars(self).get(task) or self.others.get(task) or Spaces(cpu={}, gpu={})
        return spaces

    def __post_init__(self) -> None:
        given = [name for name in ("minutes", "workers") if vars(self)[name] is not None]
        require_positive(self, "trials", *given)
        require_at_least(self, 2, "confirming_seeds")


@dataclass(frozen=True, kw_only=True)
class RetrainSettings:
    cron: str = "0 * * * *"
    new_recordings: int = 50
    new_scenes: int = 5
    label_urls: tuple[str, ...] = ()
    label_wait_days: float = 30.0
    settle_s: float = 5.0
    drift_ratio: float = 1.5
    free_disk_gb: float = 2.0
    timeout_min: float = 360.0
    stale_radar_hours: float = 24.0
    stale_buoy_hours: float = 168.0
    has_buoy: bool = True  # false once it has gone for good

    def __post_init__(self) -> None:
        require_positive(self, "new_recordings", "new_scenes", "drift_ratio", "timeout_min")
        require_positive(self, "stale_radar_hours", "stale_buoy_hours")
        require_at_least(self, 0, "label_wait_days", "settle_s", "free_disk_gb")
        if any(urlsplit(url).scheme not in ("http", "https") for url in self.label_urls):
            raise ValueError("label_urls must each begin with http:// or https://")
        try:
            if len(self.cron.split()) != 5:
                raise CronSimError("it needs five fields")
            self.next_run()
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"cron {self.cron!r} names no time ({error})") from error

    @property
    def urls_in_use(self) -> tuple[str, ...]:
        return self.label_urls if self.has_buoy else ()

    def next_run(self) -> datetime:
        return next(CronSim(self.cron, datetime.now(UTC)))


@dataclass(frozen=True, kw_only=True)
class ClusterSettings:
    dask_address: str | None = None

    def __post_init__(self) -> None:
        if "@" in (self.dask_address or ""):
            raise ValueError("dask_address must hold no password")
