"""What is wrong with a station's series, in words, beyond its alarms."""

from pathlib import PurePath

from wavelens.radar.quality import WRONG_CLOCK
from wavelens.series.present import now_ms
from wavelens.series.store import HOUR_MS, Series
from wavelens.unattended.notices import UNSENT

FILES_NAMED = 3


def series_problems(series: Series, every: bool = False) -> list[str]:
    """The problems that need a person. `every` adds those that only deserve a look."""
    problems = []
    for row in series.last_rows().itertuples():
        if row.unreadable:
            problems.append(f"The latest recording gave no values: {row.reason}.")
        if every and (ahead_h := (row.time_ms - now_ms()) / HOUR_MS) > 0.25:
            problems.append(
                f"The latest recording is dated {ahead_h:.1f} hours ahead of this clock."
            )
    if series.note(UNSENT):
        problems.append("An alarm could not be sent. Check alarms.urls; it is tried again.")
    if every:
        if series.value("SELECT misdated FROM rows ORDER BY time_ms DESC LIMIT 1"):
            problems.append(f"A recording is left out, because {WRONG_CLOCK}.")
        query = "SELECT file, cause FROM faults WHERE time_ms IS NULL LIMIT ?"
        for file, cause in series.run(query, FILES_NAMED):
            problems.append(f"{PurePath(file).name} cannot be used: {cause}.")
    return problems
