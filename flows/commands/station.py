"""Commands that run a station: the live page, and the upkeep of its series and its disk."""

import signal
from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from wavelens.common.locks import locked
from wavelens.common.times import milliseconds, period_end, period_start
from wavelens.errors import WavelensError
from wavelens.project import BUSY, Project

app = typer.Typer()


@app.command()
def watch(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8600,
    host: Annotated[str, Option(help="0.0.0.0 opens the page to the network.")] = "127.0.0.1",
    antenna_height: Annotated[
        float | None, Option(help="In metres, for the built-in model.")
    ] = None,
) -> None:
    """Follow data/inbox/radar, and serve the sea state as a page and as feeds."""
    project = Project.require()
    with locked(project.watch_lock, wait=False) as lock:
        if lock is None:
            raise WavelensError("`wavelens watch` is already running for this project.")
        from wavelens.live.context import StationContext
        from wavelens.live.feeds import Feeds
        from wavelens.live.server import serve
        from wavelens.live.watcher import Watcher
        from wavelens.series.store import Series
        from wavelens.unattended.notices import require_valid

        context = StationContext(project, {"site.antenna_height_m": antenna_height})
        require_valid(context.params.alarms.urls)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with Series(project, context.params.series.running_mean_min) as series:
            watcher = Watcher(context, series)
            address = serve(Feeds(watcher), host, port)
            print(f"Watching data/inbox/radar. The page is at {address}", flush=True)
            context.follow_in_background()
            with suppress(KeyboardInterrupt):  # the way to stop it
                watcher.run()


@app.command()
def recompute(
    start: Annotated[str | None, Option(help="Such as 2024-01-31 or 2024-01-31T06:00Z.")] = None,
    end: Annotated[str | None, Option(help="A bare date includes that day.")] = None,
) -> None:
    """Make a period of the series again, with the present champion."""
    from wavelens.series.store import EARLIEST_MS, LATEST_MS
    from wavelens.settings import Params
    from wavelens.unattended import publishing
    from wavelens.unattended.radar_site import RadarSite

    project = Project.require()
    try:
        first_ms = milliseconds(period_start(start)) if start else EARLIEST_MS
        last_ms = milliseconds(period_end(end)) if end else LATEST_MS
    except ValueError as error:
        raise WavelensError(f"{error}.") from error
    with locked(project.run_lock, note=BUSY):
        count = publishing.recompute(
            RadarSite(project, Params.load(project.params)), first_ms, last_ms
        )
    print(f"Made {count} rows of {project.series.relative_to(project.root)} again.")


@app.command()
def prune(
    days: Annotated[float | None, Option(min=0, help="By default, retention.days.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Remove old raw recordings that have no label. Their rows and records stay."""
    from wavelens.settings import Params
    from wavelens.unattended import retention
    from wavelens.unattended.radar_site import RadarSite

    project = Project.require()
    params = Params.load(project.params, {"retention.days": days})
    if params.retention.days is None:
        raise WavelensError("Retention is off. Set retention.days in params.yaml, or give --days.")
    with locked(project.run_lock, note=BUSY):
        pruning = retention.prune(RadarSite(project, params), params.retention.days, dry_run)
    for file in pruning.files if dry_run else ():
        print(file.relative_to(project.root))
    print(pruning.describe(done=not dry_run))
