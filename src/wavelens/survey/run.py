"""Add scenes to a survey. Those that it already holds are skipped, so a killed run resumes."""

import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd
import xxhash

from wavelens import __version__
from wavelens.cache import Cache, fingerprint
from wavelens.common.files import write_csv
from wavelens.common.locks import locked
from wavelens.common.parallel import parallel_map
from wavelens.errors import BadFileError, Fault, WavelensError
from wavelens.internal_waves.segment import OUTPUTS, output_file
from wavelens.models.storage import StoredModel
from wavelens.sar.scene import files_of, scene_name
from wavelens.survey.jobs import Job, Worker
from wavelens.survey.layers import update_layers
from wavelens.survey.ledger import FOLDER, SUMMARY, Entry, Ledger
from wavelens.survey.occurrence import Occurrence
from wavelens.survey.page import write_page

LAYERS, OCCURRENCE, PAGE = "survey.gpkg", "occurrence.tif", "survey.html"
# A larger scene gets all the cores to itself, because two at once would double the memory.
SMALL_SCENE_BYTES = 8e6


@dataclass(frozen=True)
class Outcome:
    rows: pd.DataFrame  # of the scenes that were asked for and did not fail
    faults: list[Fault]


def add_to_survey(
    scenes: Sequence[Path],
    model: StoredModel,
    out: Path,
    pixel_size_m: float | None = None,
    version: str | None = None,
) -> Outcome:
    """Segment the scenes that the survey lacks, and write its summary, maps and page again.

    Args:
        scenes: Files or products.
        model: Of internal waves.
        out: The survey's folder.
        pixel_size_m: Of images that are not georeferenced.
        version: What the outputs call the model.
    """
    if pixel_size_m is not None and not 0 < pixel_size_m < math.inf:
        raise WavelensError("The pixel size must be a number of metres above 0.")
    _prepare_folder(out)
    identity = _identity(model)
    version = version or ("builtin" if model.card.get("builtin") else identity[:8])
    recipe, copy = fingerprint(identity, pixel_size_m, __version__), out / FOLDER / identity
    with locked(out / FOLDER / "lock", note=f"Waiting for another run on {out}."):
        ledger = Ledger(out)
        with closing(ledger.database):
            jobs = list(_jobs(scenes, ledger))
            new, faults = [job for job in jobs if not _is_done(job, recipe, ledger)], list[Fault]()
            if new:
                model.save(copy)
                worker = Worker(copy, version, recipe, out, pixel_size_m)
                for entry, fault in _in_parallel(worker, new):
                    ledger.put(entry)
                    faults += filter(None, [fault])
                shutil.rmtree(copy)
            summary = _write_products(ledger)
    rows = summary.set_index("scene", drop=False).loc[[job.name for job in jobs]]
    rows = rows[rows.failure.isna()].drop(columns="failure").reset_index(drop=True)
    plain = {"georeferenced": bool, "simulated": bool, "packets": int, "crests": int}
    return Outcome(rows.astype(plain), faults)


def own_files(out: Path) -> set[Path]:
    """What a survey has written, which a search for scenes must pass over."""
    if not (out / FOLDER / "scenes.db").exists():
        return set()
    with closing((ledger := Ledger(out)).database):
        names = [name for (name,) in ledger.select("SELECT name FROM scenes")]
    top = out.resolve()
    return {top / OCCURRENCE} | {output_file(top, n, layer) for n in names for layer in OUTPUTS}


def _prepare_folder(out: Path) -> None:
    try:
        (out / FOLDER).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"not a usable folder ({error.strerror})"
        raise BadFileError(out, cause, "Choose another") from error


def _identity(model: StoredModel) -> str:
    digest = xxhash.xxh3_128(repr((model.format_version, model.card.get("settings"))).encode())
    for name in sorted(model.weights):
        digest.update(model.weights[name].float().cpu().numpy().tobytes())
    return digest.hexdigest()


def _jobs(scenes: Sequence[Path], ledger: Ledger) -> Iterator[Job]:
    """A scene keeps its name. Another one of the same stem gets its folder's name in front."""
    cache, taken = Cache(ledger.out / FOLDER / "digests.db"), set[str]()
    sources = {path.resolve(): path for path in scenes}
    for place, path in sources.items():
        digest = None
        with suppress(OSError):  # reading it will say what is wrong
            digest = cache.digest(files_of(path))
        earlier = ledger.select("SELECT name FROM scenes WHERE source = ?", bytes(place))
        known = [name for (name,) in earlier if name.casefold() not in taken]
        free = (
            n for n in _names(path) if n.casefold() not in taken and _may_take(n, digest, ledger)
        )
        name = known[0] if known else next(free)
        taken.add(name.casefold())
        for layer in OUTPUTS:
            if (output := output_file(ledger.out, name, layer).resolve()) in sources:
                raise BadFileError(
                    output, "an output would replace it", "Choose another output folder"
                )
        yield Job(path, name, digest)


def _names(path: Path) -> Iterator[str]:
    stem, folder = (
        name.encode(errors="backslashreplace").decode()
        for name in (scene_name(path), path.absolute().parent.name)
    )
    yield from (stem, f"{folder}_{stem}")
    yield from (f"{folder}_{stem}_{number}" for number in count(2))


def _may_take(name: str, digest: str | None, ledger: Ledger) -> bool:
    """It is free, or the same scene's in another place, or that of one which gave no outputs."""
    query = "SELECT 1 FROM scenes WHERE name = ? AND recipe NOT NULL AND digest IS NOT ?"
    return not list(ledger.select(query, name, digest))


def _is_done(job: Job, recipe: str, ledger: Ledger) -> bool:
    """If so, the ledger follows it to its present place."""
    statement = """UPDATE scenes SET source = ?
                   WHERE name = ? COLLATE BINARY AND digest = ? AND recipe = ? RETURNING 1"""
    return all(output_file(ledger.out, job.name, layer).exists() for layer in OUTPUTS) and bool(
        list(ledger.select(statement, bytes(job.source.resolve()), job.name, job.digest, recipe))
    )


def _in_parallel(worker: Worker, jobs: list[Job]) -> Iterator[tuple[Entry, Fault | None]]:
    def is_small(job: Job) -> bool:
        return sum(file.stat().st_size for file in files_of(job.source)) < SMALL_SCENE_BYTES

    for small in (True, False):
        own = [job for job in jobs if (job.digest is None or is_small(job)) == small]
        yield from parallel_map(worker, own, "Scenes", uses_all_cores=not small)


def _write_products(ledger: Ledger) -> pd.DataFrame:
    summary, occurrence, out = ledger.summary(), Occurrence.of(ledger), ledger.out
    write_csv(summary, out / SUMMARY)
    occurrence.write(out / OCCURRENCE, bool(summary.simulated.any()))
    write_page(ledger, summary, occurrence, out / PAGE)
    update_layers(ledger, out / LAYERS)
    return summary
