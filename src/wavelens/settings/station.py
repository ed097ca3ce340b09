"""The sections of params.yaml that concern a running station."""

from dataclasses import dataclass

from wavelens.common.limits import require_at_least, require_positive


def _given(settings: object, *names: str) -> list[str]:
    return [name for name in names if getattr(settings, name) is not None]


@dataclass(frozen=True, kw_only=True)
class SeriesSettings:
    station_name: str | None = None  # by default, the project folder's
    running_mean_min: float = 30.0

    def __post_init__(self) -> None:
        require_positive(self, "running_mean_min")


@dataclass(frozen=True, kw_only=True)
class AlarmSettings:
    urls: tuple[str, ...] = ()  # Apprise's; $NAME is taken from the environment
    hs_m: float | None = None
    hysteresis: float = 0.1  # the share of a limit by which a value must come back
    no_recording_min: float | None = None  # by default 30, or three of the usual intervals

    def __post_init__(self) -> None:
        require_positive(self, *_given(self, "hs_m", "no_recording_min"))
        if not 0 <= self.hysteresis < 1:
            raise ValueError("hysteresis must be at least 0 and below 1")


@dataclass(frozen=True, kw_only=True)
class RetentionSettings:
    days: float | None = None  # None keeps everything
    storm_hs_m: float | None = None  # by default, the height that 2% of the series passes

    def __post_init__(self) -> None:
        require_at_least(self, 0, *_given(self, "days", "storm_hs_m"))
