"""What `watch` keeps up with beside the inbox: the settings, the champion and the buoy."""

import sys
import threading
import time
from typing import Any

import pandas as pd

from wavelens.cache import file_stamp
from wavelens.common.files import list_files
from wavelens.errors import WavelensError
from wavelens.pipeline.models import champion_version
from wavelens.pipeline.raw_data import buoy_files, usable_labels
from wavelens.project import Project
from wavelens.series.models import TASK, StationModel
from wavelens.settings import Params
from wavelens.task import model_name
from wavelens.tracking.local import USERS_URI, noted_champions

BACKGROUND_INTERVAL_S = 5.0


class StationContext:
    """A fault in any of them leaves the last good one in use, and is listed in `problems`."""

    def __init__(self, project: Project, overrides: dict[str, Any]) -> None:
        self.project, self._overrides = project, overrides
        self.params = Params.load(project.params, overrides)
        self._params_stamp = file_stamp(project.params)
        self._remote_version = champion_version(project, TASK)
        self.model = StationModel.of(project, self.params, self._remote_version)
        self.buoy = pd.DataFrame({"time": pd.to_datetime([], utc=True), "hs": []})
        self._buoy_stamps: object = None
        self.problems: dict[str, str] = {}

    def refresh(self) -> None:
        """Load the settings and the champion again if they changed, before each recording."""
        try:
            stamp, params = file_stamp(self.project.params), self.params
            if stamp != self._params_stamp:
                params = Params.load(self.project.params, self._overrides)
            version = self._remote_version
            if not USERS_URI:
                version = noted_champions(self.project.home).get(model_name(TASK))
            if params != self.params or version != self.model.version:
                self.model = StationModel.of(self.project, params, version)
            self.params, self._params_stamp = params, stamp
            self.problems.pop("settings", None)
        except (WavelensError, OSError) as error:
            self._report("settings", "The new settings or model cannot be used", error)

    def follow_in_background(self) -> None:
        """Follow the registry and the buoy's files in a thread, since both take seconds to load."""
        threading.Thread(target=self._follow_for_ever, daemon=True).start()

    def _follow_for_ever(self) -> None:
        while True:
            try:
                self._read_buoy()
                # This also notes an alias that was moved in MLflow's own pages.
                self._remote_version = champion_version(self.project, TASK)
                self.problems.pop("registry", None)
            except Exception as error:  # a server that is down raises many kinds
                self._report("registry", "The buoy's files or the registry cannot be read", error)
            time.sleep(BACKGROUND_INTERVAL_S)

    def _read_buoy(self) -> None:
        files = buoy_files(self.project.raw)
        files += list_files([self.project.inbox / "buoy"], missing_ok=True)
        stamps = self.params.buoy, [file_stamp(file) for file in files]
        if stamps != self._buoy_stamps:
            self.buoy = usable_labels(files, self.params.buoy)[0][["time", "hs"]]
            self._buoy_stamps = stamps

    def _report(self, kind: str, problem: str, error: Exception) -> None:
        """The page gets the problem, and only the log its cause, which may name a server."""
        if kind not in self.problems:
            print(f"{problem}: {error}", file=sys.stderr, flush=True)
        self.problems[kind] = f"{problem}. The station's log says why."
