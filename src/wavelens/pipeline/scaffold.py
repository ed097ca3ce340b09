"""A new site project: its folders, its templates, git and DVC."""

import sys
from pathlib import Path

from wavelens.common.locks import locked
from wavelens.pipeline.recovery import recover
from wavelens.project import BUSY, GIT_IDENTITY, VERSION_FILE, Project
from wavelens.project.layout import TEMPLATE

UNVERSIONED = (
    *("/.wavelens/", "/mlartifacts/", "/mlflow.db*", "/optuna.journal*", "/dvc_plots/", "/series/"),
    *("/data/inbox/", "/data/held/", "/data/rejected/", "/data/unlabelled/"),
)
DVC_CONFIG = """\
[core]
    analytics = false
    check_update = false
[cache]
    type = "hardlink,copy"
"""


def create_project(root: Path) -> Project:
    """Make a project, or complete one: files that exist are kept."""
    project = Project(root.absolute())
    root.mkdir(parents=True, exist_ok=True)
    for name in ("dvc.yaml", "params.yaml"):
        if not (root / name).exists():
            (root / name).write_bytes((TEMPLATE / name).read_bytes())
    project.bring_up_to_date()
    _ignore_unversioned(root / ".gitignore")

    new_repository = not (root / ".git").exists()
    if new_repository:
        project.run("git", "init", "--quiet", "--initial-branch=main")
    if not (root / ".dvc").exists():
        project.run(sys.executable, "-m", "dvc", "init")
        (root / ".dvc" / "config").write_text(DVC_CONFIG, encoding="utf-8")
    with locked(project.run_lock, note=BUSY):
        recover(project)  # a container runs this at each start, also after a kill
        project.make_data_folders()
        if not (root / "data/raw.dvc").exists():
            project.version_raw_data()
    if new_repository:
        # DVC's experiments need a commit to start from.
        own = (".dvc", ".dvcignore", ".gitignore", VERSION_FILE, "dvc.yaml", "params.yaml")
        project.run("git", "add", *own, "data/raw.dvc", "data/.gitignore")
        project.run("git", *GIT_IDENTITY, "commit", "--quiet", "-m", "Start a wavelens project")
    return project


def _ignore_unversioned(gitignore: Path) -> None:
    with gitignore.open("a+", encoding="utf-8") as ignored:
        ignored.seek(0)
        present = ignored.read()
        ignored.write("\n" if present[-1:].strip() else "")
        ignored.writelines(f"{line}\n" for line in UNVERSIONED if line not in present.splitlines())
