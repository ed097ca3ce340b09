"""Commands that fill a project with simulated raw data."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from wavelens.errors import WavelensError
from wavelens.internal_waves.settings import DEMO_SCENES
from wavelens.project import Project

app = typer.Typer(help="Write simulated raw data into this project.", no_args_is_help=True)

Seed = Annotated[int, Option(min=0, help="Another seed gives other data.")]
Inbox = Annotated[bool, Option("--inbox", help="Deliver to data/inbox instead of data/raw.")]


@app.command()
def radar(
    recordings: Annotated[int, Option(min=1, help="How many, each of every zone.")] = 360,
    every_hours: Annotated[float, Option(min=0.05, help="Time between recordings.")] = 4.0,
    start: Annotated[
        datetime | None, Option(help="UTC. By default, after earlier simulations.")
    ] = None,
    sea_states: Annotated[
        Path | None,
        Option(dir_okay=False, help="A buoy file to replay; it becomes the labels."),
    ] = None,
    rotation_time: Annotated[float, Option(min=0.1, max=10, help="Seconds a turn.")] = 2.5,
    gain_db: Annotated[float, Option(help="Added to the receiver's gain.")] = 0.0,
    faults: Annotated[float, Option(min=0, max=1, help="Share of recordings with a fault.")] = 0.0,
    polar: Annotated[bool, Option("--polar", help="Write polar scans, not zones.")] = False,
    live: Annotated[
        bool, Option("--live", help="Deliver a recording of now to the inbox every few seconds.")
    ] = False,
    seed: Seed = 0,
    inbox: Inbox = False,
) -> None:
    """Radar recordings, buoy labels, and the truth behind them."""
    import pandas as pd

    from wavelens.pipeline.simulated_site import Campaign, feed_station, simulate_site
    from wavelens.settings import Params

    project = Project.require()
    campaign = Campaign(
        recordings=recordings,
        every_hours=every_hours,
        start=pd.Timestamp(start, tz="UTC") if start else None,
        sea_states=sea_states,
        rotation_time_s=rotation_time,
        gain_db=gain_db,
        fault_share=faults,
        polar=polar,
        seed=seed,
    )
    if live:
        _require_no_real_radar(project)
        for time, hs in feed_station(campaign, Params.load(project.params), project.inbox):
            print(f"{time:%Y-%m-%d %H:%M:%S} UTC: a simulated sea of {hs:.2f} m.", flush=True)
        return
    data = project.inbox if inbox else project.raw
    truth = simulate_site(campaign, Params.load(project.params), data, project.truth)
    project.version_raw_data()
    print(
        f"Simulated {len(truth)} recordings from {truth.index[0]:%Y-%m-%d} to "
        f"{truth.index[-1]:%Y-%m-%d}, with Hs from {truth.hs.min():.1f} to {truth.hs.max():.1f} m, "
        f"in {data.relative_to(project.root)}."
    )


def _require_no_real_radar(project: Project) -> None:
    """A simulated sea would pass for the present one, and could raise alarms."""
    from wavelens.cache import Cache
    from wavelens.common.files import list_files
    from wavelens.radar.archive import Archive
    from wavelens.settings import Params

    archive = Archive(Params.load(project.params).station, Cache())
    for folder in (project.raw / "radar", project.inbox / "radar", project.aside("unlabelled")):
        whole, streamed = archive.group(list_files([folder], missing_ok=True)[-20:])
        if streamed or not all(header.simulated for _, header in archive.describe(whole)):
            raise WavelensError("This project has a real radar. Simulate in another one.")


@app.command()
def sar(
    scenes: Annotated[int, Option(min=1, help="How many; a quarter hold no wave.")] = DEMO_SCENES,
    seed: Seed = 0,
    inbox: Inbox = False,
) -> None:
    """SAR scenes with masks of their internal waves."""
    from wavelens.sar.simulator.files import simulate_scenes

    project = Project.require()
    folder = (project.inbox if inbox else project.raw) / "sar"
    simulate_scenes(folder, scenes, seed)
    project.version_raw_data()
    print(f"Simulated {scenes} scenes in {folder.relative_to(project.root)}.")
