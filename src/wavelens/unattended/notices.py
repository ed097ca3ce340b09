"""Sending alarms through Apprise: python -m wavelens.unattended.notices PROJECT.

That process outlives the one that starts it. So a kill cannot fall between a notice being sent
and being struck off, and a slow server holds up no recording.
"""

import os
import subprocess
import sys
from pathlib import Path

from wavelens.cache import fingerprint
from wavelens.common.locks import locked
from wavelens.errors import WavelensError
from wavelens.project import Project
from wavelens.series.store import Series
from wavelens.settings import Params

UNSENT = "unsent"  # the note of whether the last try failed


def target_of(url: str) -> str:
    """A name for it in the store, where its secrets must not be."""
    return fingerprint(url)


def station_name(project: Project, params: Params) -> str:
    return params.series.station_name or project.root.name


def require_valid(urls: tuple[str, ...]) -> None:
    """Stop unless Apprise knows every URL. The message does not quote one: it may be secret."""
    for number, url in enumerate(urls, start=1):
        import apprise

        if not apprise.Apprise().add(os.path.expandvars(url)):
            raise WavelensError(
                f"In the settings, entry {number} of alarms.urls is not one that Apprise knows, "
                "or names a variable that is not set."
            )


def start_sending(series: Series) -> "subprocess.Popen[bytes] | None":
    if not series.value("SELECT 1 FROM outbox"):
        return None
    command = [sys.executable, "-P", "-m", __name__, str(series.project.root)]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )


def send_outbox(project: Project) -> None:
    """Send the waiting notices in order. After a failure, that address waits for the next try."""
    import apprise

    params = Params.load(project.params)
    urls = {target_of(url): os.path.expandvars(url) for url in params.alarms.urls}
    query = """SELECT id, target, name, raised, text FROM outbox JOIN notices ON notice = id
               ORDER BY id"""
    with locked(project.state / "notices.lock"), Series(project) as series:
        failing = set()
        for notice, target, name, raised, text in series.run(query):
            title = f"{'ALARM' if raised else 'Cleared'}: {name.replace('_', ' ')}"
            kind = apprise.NotifyType.WARNING if raised else apprise.NotifyType.SUCCESS
            if target in urls and (
                target in failing
                or not apprise.Apprise([urls[target]]).notify(
                    body=text,
                    title=f"{station_name(project, params)}. {title}",
                    notify_type=kind,
                    body_format=apprise.NotifyFormat.TEXT,
                )
            ):
                failing.add(target)
            else:
                series.run("DELETE FROM outbox WHERE notice = ? AND target = ?", notice, target)
        series.set_note(UNSENT, bool(failing))


if __name__ == "__main__":
    send_outbox(Project(Path(sys.argv[1])))
