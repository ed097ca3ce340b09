"""What one retraining run leaves for the next."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from wavelens.cache import Cache, fingerprint
from wavelens.common.files import list_files, replacing
from wavelens.errors import BadFileError
from wavelens.project import VERSION_FILE, Project
from wavelens.unattended.inbox import waiting_files

FORMAT_VERSION = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class State:
    format_version: int = FORMAT_VERSION
    inputs: str = ""  # the digest of the raw data and the settings, as the last run left them
    due: list[str] = field(default_factory=list)  # the reasons for which the pipeline must run
    unpredicted: list[str] = field(default_factory=list)  # recordings' times
    arrivals: dict[str, str] = field(default_factory=dict)  # when each kind of data last came
    downloads: dict[str, str] = field(default_factory=dict)  # digests of URLs and their content
    drift: dict[str, Any] | None = None
    outcome: str = ""  # of the last run: running, done, waiting, paused or failed
    message: str = ""
    time: str = ""

    @classmethod
    def load(cls, project: Project) -> Self:
        path = project.state / "retrain.json"
        try:
            values = json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise BadFileError(path, "it is damaged", "Delete it; no data is kept there") from error
        if values.get("format_version", 0) > FORMAT_VERSION:
            raise BadFileError(path, "a newer wavelens wrote it", "Upgrade wavelens")
        return cls(**values)

    def save(self, project: Project) -> None:
        with replacing(project.state / "retrain.json") as scratch:
            scratch.write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")

    def require_run(self, reason: str) -> None:
        self.due = [*dict.fromkeys([*self.due, reason])]


def inputs_digest(project: Project) -> str:
    files = list_files([project.raw, project.params, project.root / VERSION_FILE], missing_ok=True)
    files = [file for file in files if file.exists()]
    names = [str(file).removeprefix(str(project.root)) for file in files]
    return fingerprint(names, Cache(project.cache).digest(files))


def is_idle(project: Project) -> bool:
    """Whether the last run ended well and nothing has happened since."""
    state = State.load(project)
    if state.outcome not in ("done", "waiting") or state.due or waiting_files(project):
        return False
    return inputs_digest(project) == state.inputs
