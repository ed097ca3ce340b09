"""The Python interface, for notebooks and scripts. The commands that read files are built on it.

Each method imports what it needs, so that a command which does not need PyTorch starts at once.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.errors import Fault, NoChampionError, WavelensError
from wavelens.models.storage import StoredModel
from wavelens.pipeline.models import BUILTIN, champion_version, find_model
from wavelens.project import Project
from wavelens.settings import Params

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from wavelens.radar.archive import Archive
    from wavelens.radar.formats.source import Source
    from wavelens.radar.record import PointRecord
    from wavelens.wave_height.predict import Predictor

Place = str | PathLike[str]
Places = Place | Iterable[Place]  # files or folders


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


class Workspace:
    """The settings, cache and registry of the project around `folder`, or the defaults outside one.

    `settings` overrides params.yaml by dotted key, as in {"site.depth_m": 20}. A bad file is left
    out and described to `notify`; when nothing is left, a WavelensError is raised.
    """

    def __init__(
        self,
        folder: Place = ".",
        settings: Mapping[str, Any] | None = None,
        notify: Callable[[str], None] = _warn,
    ) -> None:
        if not Path(folder).expanduser().is_dir():
            raise WavelensError(f"{folder}: no such folder.")
        self.project = Project.find(Path(folder).expanduser())
        self.params = Params.load(self.project.params if self.project else None, settings)
        self._notify = notify
        self._given = {key for key, value in (settings or {}).items() if value is not None}
        self._restored: tuple[StoredModel, Predictor] | None = None

    def labels(self, files: Places) -> "pd.DataFrame":
        """Read buoy files into one checked table. Where they overlap, the later wins.

        Args:
            files: Buoy files, or folders of them.

        Returns:
            A row for each time, with `time` (UTC), `hs` (m), `tp` and `tz` (s), `direction`
            (degrees, from), the wind, and a `quality` flag with its `reason`.
        """
        from wavelens.buoy.labels import read_labels

        table, faults = read_labels(list_files(_paths(files)), self.params.buoy)
        self._report(faults, len(table), "labels")
        return table

    def read(self, paths: Places) -> "list[xr.DataArray]":
        """Read radar files into memory.

        Args:
            paths: Radar files, or folders of them.

        Returns:
            The (time, y, x) images of each zone, with y and x in metres from the antenna.
        """
        archive = self._archive()
        zones = [
            sequence.to_xarray() for sequence in archive.sequences(self._sources(archive, paths))
        ]
        self._report(archive.faults, len(zones), "sequences")
        return zones

    def points(self, paths: Places, count: int | None = None) -> "pd.DataFrame":
        """Find the strongest points in each sequence's 3-D spectrum.

        Args:
            paths: Radar files, or folders of them.
            count: Points for each sequence. By default, the setting extract.points.

        Returns:
            A row for each point, strongest first: `time`, `zone`, `kx` and `ky` (rad/m), `omega`
            (rad/s) and `power`.
        """
        from wavelens.radar.tables import points_table

        return points_table(list(self.point_records(paths, count))).to_pandas()

    def point_records(
        self, paths: Places, count: int | None = None, gpu: bool = False
    ) -> "Iterator[PointRecord]":
        """Like `points`, but one sequence at a time, for more than memory holds.

        With `gpu`, the sequences are transformed in batches on a CUDA device.
        """
        archive, done = self._archive(), 0
        sources = self._sources(archive, paths)
        settings = replace(self.params.extract, points=count or self.params.extract.points)
        if gpu:
            from wavelens.radar.gpu import batched_points
            from wavelens.training.devices import require_gpu

            records = batched_points(archive.sequences(sources), settings, require_gpu())
        else:
            records = archive.points(sources, settings)
        for record in records:
            done += 1
            yield record
        self._report(archive.faults, done, "sequences")

    def load_model(self, task: str, uri: Place | None = None) -> StoredModel:
        """Load a model, to look at its `card` or to use it for many calls.

        Args:
            task: "wave_height" or "internal_waves".
            uri: A model's folder, an MLflow URI or "builtin". By default, the champion.
        """
        return self._model(task, uri)

    def predict(
        self,
        paths: Places,
        model: StoredModel | Place | None = None,
        *,
        per_zone: bool = False,
        spectra: bool = False,
    ) -> "pd.DataFrame":
        """Estimate the sea state.

        Args:
            paths: Radar files, or folders of them.
            model: What `load_model` takes or gives. By default the champion, or else the built-in
                model, which gives no height without site.antenna_height_m.
            per_zone: Give a row for each zone, not for each recording.
            spectra: Add the column `spectrum`, by frequency and direction.

        Returns:
            A row for each recording: heights and depth in m, periods in s, directions in degrees,
            the current in m/s, and a `quality` flag with its `reason`.
        """
        files = list_files(_paths(paths))
        table, faults = self._predictor(model).predict(files, self._cache, per_zone, spectra)
        self._report(faults, len(table), "recordings")
        return table

    def segment(
        self,
        scenes: Places,
        out: Place,
        model: StoredModel | Place | None = None,
        *,
        pixel_size_m: float | None = None,
    ) -> "pd.DataFrame":
        """Find the internal waves in SAR scenes, and add them to a survey.

        Args:
            scenes: Scenes, or folders that are searched in depth.
            out: The survey's folder. Each scene gets a mask, a probability, crests and an overlay.
            model: What `load_model` takes or gives. By default the champion, or else the built-in
                model.
            pixel_size_m: Of images that are not georeferenced.

        Returns:
            The rows of summary.csv for those of the scenes that could be read.
        """
        from wavelens.sar.scene import list_scenes
        from wavelens.survey.run import add_to_survey, own_files

        folder, given = Path(out).expanduser(), _paths(scenes)
        written, named = own_files(folder), set(given)
        found = [
            path for path in list_scenes(given) if path in named or path.resolve() not in written
        ]
        self._report([], len(found), "scenes")
        stored, version = self._model_or_builtin("internal_waves", model), None
        if model is None and self.project:
            version = champion_version(self.project, "internal_waves")
        outcome = add_to_survey(
            found, stored, folder, pixel_size_m, str(version) if version else None
        )
        self._report(outcome.faults, len(outcome.rows), "scenes")
        return outcome.rows

    def draw(self, paths: Places, out: Place) -> None:
        """Write a picture of the first recording: each zone's frame, spectrum and quality."""
        from wavelens.radar import picture

        archive = self._archive()
        sources = self._sources(archive, paths)
        self._report(archive.faults, len(sources), "recordings")
        picture.draw(sources, self.params.station, self.params.extract, Path(out).expanduser())

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self.project.cache if self.project else None)

    def _archive(self) -> "Archive":
        from wavelens.radar.archive import Archive

        return Archive(self.params.station, self._cache)

    @staticmethod
    def _sources(archive: "Archive", paths: Places) -> "list[Source]":
        return archive.sources(list_files(_paths(paths)))

    def _model(self, task: str, model: StoredModel | Place | None) -> StoredModel:
        if isinstance(model, str | PathLike | None):
            return find_model(self.project, task, None if model is None else str(model))
        return model

    def _model_or_builtin(self, task: str, model: StoredModel | Place | None) -> StoredModel:
        try:
            return self._model(task, model)
        except NoChampionError:
            return self._model(task, BUILTIN)

    def _predictor(self, model: StoredModel | Place | None) -> "Predictor":
        from wavelens.wave_height.builtin import Builtin
        from wavelens.wave_height.predict import Predictor
        from wavelens.wave_height.uncalibrated import NO_ANTENNA_HEIGHT

        stored, params = self._model_or_builtin("wave_height", model), self.params
        if stored.card.get(BUILTIN) and stored.card["task"] == "wave_height":
            if params.site.antenna_height_m is None:
                self._notify(f"There is {NO_ANTENNA_HEIGHT}. Until then hs is left empty.")
            return Predictor.uncalibrated(Builtin.of(stored), params.station, params.extract)
        # Building the networks takes as long as a sequence does, so a loaded model keeps its own.
        if self._restored is None or self._restored[0] is not stored:
            site = vars(params.site)
            given = {name: site[name] for name in site if f"site.{name}" in self._given}
            self._restored = stored, Predictor.restore(stored, **given)
        said = [key.removeprefix("radar.arrays.") for key in self._given]
        predictor = self._restored[1].with_geometry(params.radar.arrays, said)
        return predictor.with_zones(params.radar.zones) if "radar.zones" in said else predictor

    def _report(self, faults: list[Fault], results: int, what: str) -> None:
        if not results:
            raise WavelensError("\n".join(map(str, faults)) or f"Found no {what}.")
        for fault in faults:
            self._notify(str(fault))


def _paths(places: Places) -> list[Path]:
    several = [places] if isinstance(places, str | PathLike) else places
    return [Path(place).expanduser() for place in several]
