"""Snapshots of the data and the settings on a git branch of their own.

They keep every version of the raw data reachable, and every model rebuildable, without anybody
committing. The user's branch, index and files are never touched.
"""

import os
import re
import tempfile
from pathlib import Path

from wavelens.common.files import replacing
from wavelens.common.locks import locked
from wavelens.project import GIT_IDENTITY, VERSION_FILE, Project, vault

BRANCH = "wavelens-history"
FILES = (
    *("data/raw.dvc", "dvc.lock", "dvc.yaml", "params.yaml", VERSION_FILE),
    *(".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore"),
)


def snapshot(project: Project, message: str) -> str:
    """The commit that holds the project as it is now: a new one, or the last if nothing changed."""
    reference = f"refs/heads/{BRANCH}"
    with locked(project.state / "history.lock"), tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"GIT_INDEX_FILE": str(Path(scratch, "index"))}

        def git(*arguments: str) -> str:
            return project.run("git", *GIT_IDENTITY, *arguments, environment=environment)

        git("add", "--force", *(name for name in FILES if (project.root / name).exists()))
        tree = git("write-tree")
        tip = git("for-each-ref", "--format=%(objectname) %(tree)", reference)
        last, _, last_tree = tip.partition(" ")
        if tree != last_tree:
            last = git("commit-tree", tree, "-m", message, *(("-p", last) if last else ()))
            # Nobody else writes this branch, so its lock file can only be that of a killed run.
            lock = project.root / git("rev-parse", "--git-path", f"{reference}.lock")
            lock.unlink(missing_ok=True)
            git("update-ref", reference, last)
        keep_raw_data(project)
        return last


def keep_raw_data(project: Project) -> None:
    """Put every version of the raw data that the branch names out of `dvc gc`'s reach."""
    _link_cache(project)
    changes = project.run("git", "log", "--format=", "--patch", BRANCH, "--", "data/raw.dvc")
    vault.keep(project.dvc_cache, re.findall(r"^\+.*md5: (\w+\.dir)$", changes, re.MULTILINE))


def raw_hashes(project: Project) -> dict[Path, str]:
    """The MD5 by which DVC knows each file of the raw data, as it was last versioned."""
    _link_cache(project)
    pointer = (project.root / "data/raw.dvc").read_text(encoding="utf-8")
    (listing,) = re.findall(r"md5: (\w+\.dir)", pointer)
    hashes = vault.files_of(project.dvc_cache, listing)
    return {project.raw / name: md5 for name, md5 in hashes.items()}


def _link_cache(project: Project) -> None:
    from dvc.config import Config

    folder = project.root / ".dvc"
    cache = Config(str(folder))["cache"].get("dir") or folder / "cache"
    with replacing(project.dvc_cache) as scratch:
        scratch.symlink_to(os.path.relpath(cache, project.state))


def last_saved(project: Project, name: str) -> str | None:
    """A file's text in the last snapshot, if it is there."""
    if not project.run("git", "for-each-ref", f"refs/heads/{BRANCH}"):
        return None
    if not project.run("git", "ls-tree", BRANCH, name):
        return None
    return project.run("git", "show", f"{BRANCH}:./{name}") + "\n"
