"""Clear away what a run leaves when it is killed or runs out of space."""

import re
from contextlib import suppress
from pathlib import Path

import psutil
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from wavelens.common.files import SCRATCH_PREFIX
from wavelens.common.locks import is_locked
from wavelens.pipeline.history import last_saved
from wavelens.project import Project


def recover(project: Project) -> None:
    """Remove unfinished files and mend DVC's own. The caller holds the project's run lock."""
    # A running `watch` has its own unfinished files beside the series.
    series = [] if is_locked(project.watch_lock) else [project.series.parent]
    for folder in (project.root / "data", *series, project.state):
        for scratch in folder.rglob(f"{SCRATCH_PREFIX}*"):
            scratch.unlink()
    users = project.root / ".dvc" / "tmp" / "rwlock"
    if users.exists() and not _names_a_live_dvc(users.read_text(errors="replace")):
        users.unlink()
    # DVC writes these in place.
    for name in ("data/raw.dvc", "dvc.lock"):
        path = project.root / name
        if path.exists() and not _is_whole(path.read_text(encoding="utf-8", errors="replace")):
            path.unlink()
            if saved := last_saved(project, name):
                path.write_text(saved, encoding="utf-8")


def _names_a_live_dvc(table: str) -> bool:
    """In DVC's table of readers and writers. After a restart, its numbers are other programs'."""
    for pid in re.findall(r'"pid": (\d+)', table):
        with suppress(psutil.Error):
            if any("dvc" in Path(word).name for word in psutil.Process(int(pid)).cmdline()):
                return True
    return False


def _is_whole(text: str) -> bool:
    """DVC writes each of these files in a single call, so a cut shows at the end."""
    try:
        return text.endswith("\n") and isinstance(YAML(typ="safe").load(text), dict)
    except YAMLError:
        return False
