"""Take in SAR images and masks."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import BadFileError, Fault
from wavelens.internal_waves.dataset import (
    NO_WAVES,
    SceneStore,
    files_by_scene,
    labelled_name,
    labels_by_scene,
    read_pair,
)
from wavelens.internal_waves.settings import PIXEL_SIZE_M
from wavelens.project import Project
from wavelens.sar.scene import files_of, read_scene
from wavelens.settings import Params
from wavelens.tracking.registry import Registry
from wavelens.unattended.inbox import MIXED, Delivery
from wavelens.unattended.state import State

KINDS = ("images", "masks", NO_WAVES)
DELIVER_BOTH = "Deliver the image and its mask again, together"


def take_scenes(delivery: Delivery, params: Params) -> None:
    """A scene's files are taken or rejected together. They may also come in different runs.

    A file replaces one of the same name.
    """
    inbox, raw = delivery.project.inbox / "sar", delivery.project.raw / "sar"
    arrived, stored = ({kind: files_by_scene(top / kind) for kind in KINDS} for top in (inbox, raw))
    images = [paths[0] for kind in ("images", NO_WAVES) for paths in stored[kind].values()]
    origin = None if params.data.allow_mixed else _origin(images)
    names = arrived["images"].keys() | stored["images"].keys()
    arrived["masks"], unreadable = labels_by_scene(inbox / "masks", names)
    stored["masks"], _ = labels_by_scene(raw / "masks", names)

    by_scene = defaultdict(list)
    for file in delivery.files(*(f"sar/{kind}" for kind in KINDS)):
        entry = inbox.joinpath(*file.relative_to(inbox).parts[:2])  # the file, or its product
        by_scene[labelled_name(entry.with_name(entry.name.removesuffix(".aux.xml")), names)].append(
            file
        )
    for name, files in by_scene.items():
        image, mask, calm = (next(iter(arrived[k][name] + stored[k][name]), None) for k in KINDS)
        own = (fault for fault in unreadable if Path(fault.file) in files)
        fault = next(own, None) or _fault(image or calm, mask, origin)
        if not fault and mask in files:
            _remove_superseded(stored["masks"][name], name, names)
        for file in files:
            if not fault:
                delivery.keep(file, raw / file.relative_to(inbox), "SAR files")
            elif file.is_relative_to(fault.file):
                delivery.set_aside(file, "rejected", fault)
            else:
                cause = f"it belongs with {Path(fault.file).name}, and {fault.cause}"
                delivery.set_aside(file, "rejected", Fault(str(file), cause, DELIVER_BOTH))


def _remove_superseded(earlier: list[Path], name: str, images: Collection[str]) -> None:
    """A scene's new label may be in another format than its last one, which history keeps."""
    for label in earlier:
        if labelled_name(label, images) == name:
            for file in files_of(label):
                file.unlink()


def review_new_scenes(store: SceneStore, project: Project, params: Params, state: State) -> None:
    """Call for a run if enough scenes are newly labelled since the pipeline last ran."""
    last = project.table("internal_waves")
    known = set(pd.read_parquet(last).digest) if last.exists() else set()
    scenes, _ = store.index(params.internal_waves.pixel_size_m, Cache(project.cache))
    count = len(set(scenes.digest) - known)
    if count >= params.retrain.new_scenes:
        state.require_run("enough scenes are newly labelled")
    elif count and not Registry(project.home, "internal_waves").aliases()["champion"]:
        state.require_run("there is no internal-waves model yet")


def _origin(images: list[Path]) -> bool | None:
    """Whether the project's scenes are simulated, if it has any."""
    for image in images:
        try:
            return read_scene(image, PIXEL_SIZE_M).simulated
        except BadFileError:
            continue
    return None


def _fault(image: Path | None, mask: Path | None, origin: bool | None) -> Fault | None:
    if image is None:
        return None
    try:
        scene = read_pair(image, mask, PIXEL_SIZE_M)[0] if mask else read_scene(image, PIXEL_SIZE_M)
    except BadFileError as error:
        return error.fault
    return Fault(str(image), *MIXED) if origin not in (None, scene.simulated) else None
