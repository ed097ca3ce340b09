"""Whole scenes to masks, probabilities, crest lines and a summary."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from wavelens.arrays import Flags, Floats
from wavelens.errors import BadFileError, Fault, WavelensError, split_faults
from wavelens.files import write_csv
from wavelens.internal_waves.decision import presence
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.geojson import crest_features, iso_time
from wavelens.internal_waves.pictures import write_overlay
from wavelens.models.storage import StoredModel
from wavelens.parallel import parallel_map
from wavelens.sar.land import sea_contrast
from wavelens.sar.rasters import write_geotiff
from wavelens.sar.scene import Scene, read_scene, scene_name

OUTPUTS = {"mask": "tif", "probability": "tif", "overlay": "png", "crests": "geojson"}
SUMMARY_COLUMNS = (
    *("scene", "time", "georeferenced", "sea_km2", "sea_share", "land_share", "no_data_share"),
    *("wave_share", "packets", "crests", "crest_length_km", "simulated"),
    "wave_probability",
)


def segment(
    scenes: Sequence[Path], model: StoredModel, out: Path, pixel_size_m: float | None = None
) -> tuple[pd.DataFrame, list[Fault]]:
    """Write each scene's files and summary.csv. `pixel_size_m` is that of plain images."""
    if pixel_size_m is not None and not 0 < pixel_size_m < math.inf:
        raise WavelensError("The pixel size must be a number of metres above 0.")
    segmenter = _Segmenter(model, out, pixel_size_m)
    _prepare_folder(out, scenes)

    namesakes = defaultdict(list)  # by stem, whose case some file systems ignore
    for path in dict.fromkeys(scenes):
        namesakes[scene_name(path).casefold()].append(path)
    groups = list(namesakes.values())
    results = chain.from_iterable(parallel_map(segmenter, groups, "Scenes", uses_all_cores=True))
    rows, faults = split_faults(results)
    summary = pd.DataFrame(rows, columns=SUMMARY_COLUMNS)
    if rows:
        write_csv(summary, out / "summary.csv")
    return summary, faults


def output_file(out: Path, name: str, layer: str) -> Path:
    return out / f"{name}_{layer}.{OUTPUTS[layer]}"


def _prepare_folder(out: Path, scenes: Sequence[Path]) -> None:
    outputs = {output_file(out, scene_name(s), n).resolve() for s in scenes for n in OUTPUTS}
    for scene in scenes:
        if scene.resolve() in outputs:
            raise BadFileError(scene, "an output would replace it", "Choose another output folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"not a usable folder ({error.strerror})"
        raise BadFileError(out, cause, "Choose another") from error


class _Segmenter:
    def __init__(self, model: StoredModel, out: Path, pixel_size_m: float | None) -> None:
        self.model, self.out, self.pixel_size_m = model, out, pixel_size_m
        self.detector = Detector.restore(model)

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker builds its own detector, on its own device."""
        return type(self), (self.model, self.out, self.pixel_size_m)

    def __call__(self, namesakes: list[Path]) -> Iterable[dict[str, Any] | Fault]:
        """The first that can be read gets the files of their stem."""
        results: list[dict[str, Any] | Fault] = []
        for done, path in enumerate(namesakes, start=1):
            try:
                scene = read_scene(path, self.model.card["pixel_size_m"], self.pixel_size_m)
            except BadFileError as error:
                results.append(error.fault)
                continue
            results.append(
                _segment_scene(
                    scene,
                    self.detector,
                    self.out,
                    scene_name(path),
                    bool(self.model.card.get("simulated")),
                )
            )
            cause = f"its outputs would overwrite those of {path}"
            remedy = "Rename it, or give it another output folder"
            return results + [Fault(str(other), cause, remedy) for other in namesakes[done:]]
        return results


def _segment_scene(
    scene: Scene, detector: Detector, out: Path, name: str, simulated: bool
) -> dict[str, Any]:
    no_data_share = float(np.isnan(scene.pixels).mean())
    contrast = sea_contrast(scene)
    found = detector.detect(contrast)
    probability, mask = found.probability, found.mask
    features = crest_features(scene, contrast, probability, mask)

    sea = np.isfinite(contrast)
    _write_rasters(out, name, scene, mask, np.where(sea, probability, np.nan), simulated)
    write_overlay(output_file(out, name, "overlay"), contrast, mask, simulated=simulated)
    collection = {
        "type": "FeatureCollection",
        "coordinates_are": "longitude, latitude" if scene.georeference else "pixels right, down",
        "simulated": simulated,
        "features": features,
    }
    output_file(out, name, "crests").write_text(json.dumps(collection) + "\n", encoding="utf-8")

    crests, sea_px = [feature["properties"] for feature in features], int(sea.sum())
    land_share = round(abs(1 - no_data_share - sea_px / sea.size), 4)
    return {
        "scene": name,
        "time": iso_time(scene),
        "georeferenced": scene.georeference is not None,
        "sea_km2": round(sea_px * (scene.pixel_size_m / 1000) ** 2, 1),
        "sea_share": round(sea_px / sea.size, 4),
        "land_share": land_share if scene.georeference else None,
        "no_data_share": round(no_data_share, 4),
        "wave_share": round(int(mask.sum()) / sea_px, 6) if sea_px else None,
        "packets": len({crest["packet"] for crest in crests}),
        "crests": len(crests),
        "crest_length_km": round(sum(crest["length_m"] for crest in crests) / 1000, 1),
        "simulated": simulated,
        "wave_probability": round(presence(probability), 4) if sea_px else None,
    }


def _write_rasters(
    out: Path, name: str, scene: Scene, mask: Flags, probability: Floats, simulated: bool
) -> None:
    """On the model's grid; but a plain image has only its shape to be matched by, so keeps it."""
    profile = scene.georeference.profile if scene.georeference else {}
    layers = {"mask": mask.astype(np.uint8), "probability": probability.round(3)}
    for layer, pixels in layers.items():
        if not scene.georeference:
            size = scene.file_shape[::-1]
            pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST))
        no_data = {"nodata": np.nan} if layer == "probability" else {}
        write_geotiff(output_file(out, name, layer), pixels, profile | no_data, simulated=simulated)
