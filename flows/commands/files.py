"""Commands that turn the files named into one output, inside a project or outside."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from wavelens.common.files import list_files, write_csv
from wavelens.common.qartod import FAIL, SUSPECT
from wavelens.errors import WavelensError

if TYPE_CHECKING:
    from wavelens.api import Workspace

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
    time_column: Annotated[str | None, Option(help="Its name, if that is not known.")] = None,
    time_format: Annotated[str | None, Option(help="Such as '%d.%m.%Y %H:%M'.")] = None,
    height_column: Annotated[str | None, Option(help="Its name, if that is not known.")] = None,
    latitude: Annotated[float | None, Option(help="Where a wave model's grid is read.")] = None,
    longitude: float | None = None,
) -> None:
    """Turn buoy files into one clean table."""
    inputs = _inputs(files, out, ".csv")
    given = {
        "timezone": timezone,
        "station": station,
        "date_order": date_order,
        "time_column": time_column,
        "time_format": time_format,
        "height_column": height_column,
        "latitude": latitude,
        "longitude": longitude,
    }
    with _workspace({f"buoy.{name}": value for name, value in given.items()}) as workspace:
        table = workspace.labels(inputs)
    write_csv(table, out)
    print(f"Wrote {_counted(len(table), 'label')} to {out}{_flagged(table.quality)}.")


@app.command()
def points(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.parquet")],
    count: Annotated[
        int | None, Option(min=1, help="Points per sequence. By default, extract.points.")
    ] = None,
    gpu: Annotated[bool, Option("--gpu", help="Transform in batches on a GPU.")] = False,
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Extract the strongest spectral points of each sequence."""
    from wavelens.radar.tables import write_points

    inputs = _inputs(paths, out, ".parquet")
    with _workspace(_geometry(cell_size, rotation_time, axes)) as workspace:
        written = write_points(workspace.point_records(inputs, count, gpu), out)
    print(f"Wrote the points of {_counted(written, 'sequence')} to {out}.")


@app.command()
def predict(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.csv|F.nc")],
    model: Annotated[
        str | None,
        Option(
            metavar="URI",
            help="A folder, an MLflow URI or builtin. By default the champion, or else builtin.",
        ),
    ] = None,
    antenna_height: Annotated[
        float | None,
        Option(metavar="M", help="Above the sea. The built-in model gives no height without it."),
    ] = None,
    depth: Annotated[
        float | None, Option(metavar="M", help="Of the water. By default, from the waves.")
    ] = None,
    zone_at: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="M DEG",
            help="The range and bearing of the one zone to read, as of a cube or image frames.",
        ),
    ] = None,
    per_zone: Annotated[
        bool, Option("--per-zone", help="A row per zone, not per recording.")
    ] = False,
    spectrum: Annotated[
        bool, Option("--spectrum", help="Add the directional spectrum, to a .nc file.")
    ] = False,
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Estimate each recording's sea state: heights, periods, directions, current and depth."""
    from wavelens.wave_height.output import write_predictions

    inputs = _inputs(paths, out, *([".nc"] if spectrum else [".csv", ".nc"]))
    zones = {1: {"range_m": zone_at[0], "bearing_deg": zone_at[1]}} if zone_at else None
    site = {"site.antenna_height_m": antenna_height, "site.depth_m": depth, "radar.zones": zones}
    with _workspace(site | _geometry(cell_size, rotation_time, axes)) as workspace:
        table = workspace.predict(inputs, model, per_zone=per_zone, spectra=spectrum)
    write_predictions(table, out)
    for reason, count in table.reason[table.quality == FAIL].value_counts().head(3).items():
        print(f"No height for {count}: {reason}.", file=sys.stderr)
    for reason, count in table.reason[table.quality == SUSPECT].value_counts().head(1).items():
        print(f"{count} suspect: {reason}.", file=sys.stderr)
    mark = " Simulated data is behind them." if table.simulated.any() else ""
    print(f"Wrote {_counted(len(table), 'row')} to {out}{_flagged(table.quality)}.{mark}")


@app.command()
def segment(
    scenes: Annotated[list[Path], Argument(metavar="SCENE...", help="Scenes, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR")],
    model: Model = None,
    pixel_size: Annotated[float | None, Option(help="Of plain images, in metres.")] = None,
) -> None:
    """Find the internal waves in SAR scenes, and add them to a survey. Fails if any scene does."""
    failures: list[str] = []
    with _workspace({}, failures) as workspace:
        summary = workspace.segment(scenes, out, model, pixel_size_m=pixel_size)
    mark = " The model learnt from simulated scenes." if summary.simulated.any() else ""
    found = f"{_counted(summary.crests.sum(), 'crest')} of {_counted(len(summary), 'scene')}"
    failed = f" {len(failures)} failed." if failures else ""
    print(f"Wrote {found} to {out}; {out / 'survey.html'} shows them.{failed}{mark}")
    raise typer.Exit(1 if failures else 0)


@app.command()
def draw(
    paths: RadarPaths,
    out: Annotated[Path, Option(metavar="F.png")],
    cell_size: CellSize = None,
    rotation_time: RotationTime = None,
    axes: Axes = None,
) -> None:
    """Draw the first recording: a frame of each zone, its spectrum and its quality."""
    inputs = _inputs(paths, out, ".png")
    with _workspace(_geometry(cell_size, rotation_time, axes)) as workspace:
        workspace.draw(inputs, out)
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


@contextmanager
def _workspace(settings: dict[str, Any], told: list[str] | None = None) -> "Iterator[Workspace]":
    """What it has to tell is printed, and added to `told`."""
    from wavelens.api import Workspace

    from ..cluster import on_cluster

    def tell(message: str) -> None:
        print(message, file=sys.stderr)
        if told is not None:
            told.append(message)

    workspace = Workspace(settings=settings, notify=tell)
    with on_cluster(workspace.project, workspace.params.cluster.dask_address):
        yield workspace


def _flagged(quality: Iterable[int]) -> str:
    flags = list(quality)
    counts = {"suspect": flags.count(SUSPECT), "failed": flags.count(FAIL)}
    return "".join(f", {count} {word}" for word, count in counts.items() if count)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
