"""params.yaml, checked."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache, reduce
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from wavelens.buoy.matching import MatchSettings
from wavelens.buoy.settings import BuoySettings
from wavelens.errors import WavelensError
from wavelens.evaluation.settings import PromotionSettings
from wavelens.internal_waves import settings as internal_waves_settings
from wavelens.models.own import declare
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.settings.sections import (
    ClusterSettings,
    DataSettings,
    Labelling,
    RetrainSettings,
    TuneSettings,
)
from wavelens.settings.station import AlarmSettings, RetentionSettings, SeriesSettings
from wavelens.task import OWN, tasks
from wavelens.training.recipe import Recipe
from wavelens.training.splits import SplitSettings
from wavelens.wave_height import settings as wave_height_settings

Checked = TypeVar("Checked", bound=BaseModel)

# Settings that are a choice of words.
ANY_CASE = ("preset", "model", "attention", "test_by", "first_row", "date_order", "height_unit")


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
    internal_waves: internal_waves_settings.Settings = internal_waves_settings.PRESETS["default"]
    promotion: PromotionSettings = PromotionSettings()
    tune: TuneSettings = TuneSettings()
    retrain: RetrainSettings = RetrainSettings()
    series: SeriesSettings = SeriesSettings()
    alarms: AlarmSettings = AlarmSettings()
    retention: RetentionSettings = RetentionSettings()
    cluster: ClusterSettings = ClusterSettings()
    own_models: dict[str, str] = {}  # a name for `model`, and its file.py:Class or module:Class

    @property
    def station(self) -> Station:
        return Station(self.site, self.radar)

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.data, self.match, self.split)

    def of(self, task: str) -> Recipe:
        settings: Recipe = getattr(self, task)
        return settings

    @classmethod
    def load(cls, path: Path | None, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read and check params.yaml. `overrides` are by dotted key, and None means not given."""
        try:
            values = (YAML(typ="safe", pure=True).load(path) if path else None) or {}
        except YAMLError as error:
            raise WavelensError(f"{path} is not valid YAML: {error}") from error
        if not isinstance(values, dict):
            raise WavelensError(f"{path} must hold sections of settings, such as site.")
        values = {name: {} if section is None else section for name, section in values.items()}
        for key, value in (overrides or {}).items():
            if value is not None:
                *sections, name = key.split(".")
                reduce(_section, sections, values)[name] = value
        params = cls._checked(values)
        declare(params.own_models, path.parent if path else Path())
        return params

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers. With another package's task, its class is one made at run time."""
        return Params._checked, (dict(self),)

    def changed(self, task: str, settings: dict[str, Any]) -> Self:
        return self.replaced(task, asdict(self.of(task)) | settings)

    def replaced(self, task: str, section: dict[str, Any]) -> Self:
        return self._checked({**dict(self), task: section})

    @classmethod
    def _checked(cls, values: dict[str, Any]) -> Self:
        try:
            values = _in_lower_case(values)
            for name in values.keys() & tasks().keys():
                values[name] = _from_preset(name, values[name])
            checked: Self = _with_all_tasks(cls).model_validate(values)
            return checked
        except ValidationError as error:
            problems = "; ".join(map(_explain, error.errors()))
            raise WavelensError(f"In the settings, {problems}.") from error

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if self.wave_height.pooled_points > self.extract.points:
            raise ValueError("wave_height.points and pool must be at most extract.points")
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        own = [name.lower() for name in self.own_models]
        for task, model, known in (
            ("wave_height", self.wave_height.model, wave_height_settings.MODELS),
            ("internal_waves", self.internal_waves.model, internal_waves_settings.MODELS),
        ):
            if taken := set(own) & set(known):
                raise ValueError(f"own_models: {min(taken)} is the name of one of wavelens's")
            if model not in (*known, *own):
                choices = ", ".join([*known, *own])
                raise ValueError(f"{task}: model must be one of {choices}, not {model!r}")
        return self


@cache
def _with_all_tasks(params: type[Checked]) -> type[Checked]:
    """A task from another package adds its own section."""
    others = {name: t.presets["default"] for name, t in tasks().items() if name not in OWN}
    sections: dict[str, Any] = {name: (type(preset), preset) for name, preset in others.items()}
    return create_model("Params", __base__=params, **sections) if others else params


def _from_preset(task: str, section: Any) -> Any:
    """A setting that is null, or not given, takes the preset's value."""
    if not isinstance(section, dict):
        return section
    presets, name = tasks()[task].presets, str(section.get("preset") or "default")
    if name not in presets:
        choices = " or ".join(presets)
        raise WavelensError(f"In the settings, {task}: preset must be {choices}, not {name!r}.")
    preset = asdict(presets[name])
    return preset | {k: v for k, v in section.items() if v is not None or k not in preset}


def _in_lower_case(values: Any, key: object = None) -> Any:
    if isinstance(values, dict):
        return {name: _in_lower_case(value, name) for name, value in values.items()}
    return values.lower() if key in ANY_CASE and isinstance(values, str) else values


def _section(outer: dict[str, Any], name: str) -> dict[str, Any]:
    if outer.get(name) is None:
        outer[name] = {}
    if not isinstance(section := outer[name], dict):
        raise WavelensError(f"In the settings, {name} must be a section with keys of its own.")
    return section


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is not a setting"
    message = error["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
