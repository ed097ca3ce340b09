"""params.yaml, checked."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from wavelens.buoy.matching import MatchSettings
from wavelens.buoy.settings import BuoySettings
from wavelens.errors import WavelensError
from wavelens.evaluation.settings import PromotionSettings
from wavelens.limits import require_positive
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.training.splits import SplitSettings
from wavelens.wave_height import settings as wave_height_settings

PRESETS: dict[str, dict[str, Any]] = {"wave_height": wave_height_settings.PRESETS}


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    fewest_recordings: int = 20
    allow_mixed: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "fewest_recordings")

    def require_one_origin(self, simulated: Iterable[bool], where: str) -> None:
        if len(set(simulated)) > 1 and not self.allow_mixed:
            raise WavelensError(
                f"Simulated and real data are mixed in {where}. "
                "Move one kind out, or set data.allow_mixed to true if the mix is meant."
            )


class Params(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    site: Site = Site()
    data: DataSettings = DataSettings()
    radar: RadarSettings = RadarSettings()
    buoy: BuoySettings = BuoySettings()
    extract: ExtractSettings = ExtractSettings()
    match: MatchSettings = MatchSettings()
    split: SplitSettings = SplitSettings()
    wave_height: wave_height_settings.Settings = wave_height_settings.PRESETS["default"]
    promotion: PromotionSettings = PromotionSettings()

    @property
    def station(self) -> Station:
        return Station(self.site, self.radar)

    @classmethod
    def load(cls, path: Path | None, overrides: dict[str, Any] | None = None) -> Self:
        """`overrides` are the command line's, by dotted key; None among them means not given."""
        try:
            values = (YAML(typ="safe", pure=True).load(path) if path else None) or {}
        except YAMLError as error:
            raise WavelensError(f"{path} is not valid YAML: {error}") from error
        if not isinstance(values, dict):
            raise WavelensError(f"{path} must hold sections of settings, such as site.")
        for key, value in (overrides or {}).items():
            if value is not None:
                *sections, name = key.split(".")
                reduce(lambda outer, inner: outer.setdefault(inner, {}), sections, values)[name] = (
                    value
                )
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(map(_explain, error.errors()))
            raise WavelensError(f"{path.name if path else 'Settings'}: {problems}.") from error

    @field_validator(*PRESETS, mode="before")
    @classmethod
    def _start_from_preset(cls, section: Any, info: ValidationInfo) -> Any:
        if not isinstance(section, dict):
            return section
        presets = PRESETS[str(info.field_name)]
        name = str(section.get("preset", "default"))
        if name not in presets:
            raise ValueError(f"preset must be {' or '.join(presets)}, not {name!r}")
        preset = asdict(presets[name])
        changes = {
            k: v for k, v in section.items() if k != "preset" and (v is not None or k not in preset)
        }
        return preset | changes

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if self.wave_height.points > self.extract.points:
            raise ValueError("wave_height.points must be at most extract.points")
        return self


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is not a setting"
    message = error["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
