"""Commands that turn the files named into one output, inside a project or outside."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from wavelens.errors import Fault, WavelensError
from wavelens.files import list_files
from wavelens.project import Project
from wavelens.qartod import FAIL, SUSPECT

if TYPE_CHECKING:
    from wavelens.cache import Cache
    from wavelens.settings import Params

app = typer.Typer()

RadarPaths = Annotated[list[Path], Argument(metavar="PATH...", help="Radar files or folders.")]
CellSize = Annotated[float | None, Option(help="Of cubes and image frames, in metres.")]
RotationTime = Annotated[float | None, Option(help="Of cubes and image frames, in seconds.")]
Axes = Annotated[str | None, Option(help="The order of a cube's axes, such as x,y,time.")]
Model = Annotated[
    str | None, Option(metavar="URI", help="A folder or MLflow URI. By default, the champion.")
]


@app.command()
def labels(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Where they overlap, the later wins.")
    ],
    out: Annotated[Path, Option(metavar="F.csv")],
    timezone: Annotated[str | None, Option(help="Of times that carry none, such as UTC.")] = None,
    station: Annotated[str | None, Option(help="Which one, of files that hold several.")] = None,
    date_order: Annotated[str | None, Option(help="day-first or month-first.")] = None,
) -> None:
    """Turn buoy files into one clean table."""
    from wavelens.buoy.labels import read_labels
    from wavelens.files import write_csv

    inputs = _inputs(files, out, ".csv")
    params = _params(
        {"buoy.timezone": timezone, "buoy.station": station, "buoy.date_order": date_order}
    )
    table, faults = read_labels(inputs, params.buoy)
    _report(faults, len(table), "labels")
    write_csv(table, out)
    print(f"Wrote {len(table)} labels to {out}{_flagged(table.quality)}.")


@app.command()
def points(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.parquet")],
    count: Annotated[
        int | None, Option(min=1, help="Points per sequence. By default, extract.points.")
    ] = None,
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Extract the strongest spectral points of each sequence."""
    from wavelens.radar.archive import Archive
    from wavelens.radar.tables import write_points

    params = _params(_geometry(cell_size, rotation_time, axes))
    settings = replace(params.extract, points=count or params.extract.points)
    archive = Archive(params.station, _cache())
    sources = archive.sources(_inputs(paths, out, ".parquet"))
    written = write_points((record for _, record in archive.extract(sources, settings)), out)
    _report(archive.faults, written, "sequences")
    print(f"Wrote the points of {written} sequences to {out}.")


@app.command()
def predict(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.csv|F.nc")],
    model: Model = None,
    per_zone: Annotated[
        bool, Option("--per-zone", help="A row per zone, not per recording.")
    ] = False,
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Estimate the wave height of each recording."""
    from wavelens.pipeline.models import find_model
    from wavelens.wave_height import predict as prediction
    from wavelens.wave_height.model import HeightModel
    from wavelens.wave_height.output import write_predictions

    inputs = _inputs(paths, out, ".csv", ".nc")
    params = _params(_geometry(cell_size, rotation_time, axes))
    estimator = HeightModel.of(find_model(Project.find(), "wave_height", model))
    table, faults = prediction.predict(
        inputs, estimator.reading(params.radar.arrays), _cache(), per_zone
    )
    _report(faults, len(table), "recordings")
    write_predictions(table, out)
    for reason, count in table.reason[table.hs.isna()].value_counts().head(3).items():
        print(f"No height for {count}: {reason}.", file=sys.stderr)
    mark = " Simulated data is behind them." if table.simulated.any() else ""
    print(f"Wrote {len(table)} rows to {out}{_flagged(table.quality)}.{mark}")


@app.command()
def segment(
    scenes: Annotated[list[Path], Argument(metavar="SCENE...", help="Scenes, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR")],
    model: Model = None,
    pixel_size: Annotated[float | None, Option(help="Of plain images, in metres.")] = None,
) -> None:
    """Find the internal waves in SAR scenes: masks, probabilities, crest lines and overlays."""
    from wavelens.internal_waves import segment as segmentation
    from wavelens.pipeline.models import find_model
    from wavelens.sar.scene import list_scenes

    detector = find_model(Project.find(), "internal_waves", model)
    summary, faults = segmentation.segment(list_scenes(scenes), detector, out, pixel_size)
    _report(faults, len(summary), "scenes")
    mark = " The model learnt from simulated scenes." if summary.simulated.any() else ""
    print(f"Wrote {summary.crests.sum()} crests of {len(summary)} scenes to {out}.{mark}")


@app.command()
def draw(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.png")],
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Draw the first recording: a frame of each zone, its spectrum and its quality."""
    from wavelens.radar import picture
    from wavelens.radar.archive import Archive

    params = _params(_geometry(cell_size, rotation_time, axes))
    archive = Archive(params.station, _cache())
    sources = archive.sources(_inputs(paths, out, ".png"))
    _report(archive.faults, len(sources), "recordings")
    picture.draw(sources, params.station, params.extract, out)
    print(f"Wrote {out}.")


def _inputs(paths: list[Path], out: Path, *endings: str) -> list[Path]:
    if out.suffix.lower() not in endings:
        raise WavelensError(f"--out must end in {' or '.join(endings)}.")
    files = list_files(paths)
    if out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise WavelensError(f"{out} is among the inputs. Give --out another place.")
    return files


def _geometry(
    cell_size: float | None, rotation_time: float | None, axes: str | None
) -> dict[str, Any]:
    given = {"cell_size_m": cell_size, "rotation_time_s": rotation_time, "axes": axes}
    return {f"radar.arrays.{name}": value for name, value in given.items()}


def _params(overrides: dict[str, Any]) -> "Params":
    from wavelens.settings import Params

    project = Project.find()
    return Params.load(project.params if project else None, overrides)


def _cache() -> "Cache":
    from wavelens.cache import Cache

    project = Project.find()
    return Cache(project.cache if project else None)


def _report(faults: list[Fault], results: int, what: str) -> None:
    """Bad files do not stop the good ones, but with no result at all the command fails."""
    for fault in faults:
        print(fault, file=sys.stderr)
    if not results:
        if not faults:
            raise WavelensError(f"Found no {what}.")
        raise typer.Exit(1)


def _flagged(quality: Iterable[int]) -> str:
    flags = list(quality)
    counts = {"suspect": flags.count(SUSPECT), "failed": flags.count(FAIL)}
    return "".join(f", {count} {word}" for word, count in counts.items() if count)
