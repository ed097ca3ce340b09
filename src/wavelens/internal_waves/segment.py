"""One scene to its mask, probability, overlay and crest lines."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from wavelens.common.arrays import Array, Floats
from wavelens.common.files import replacing
from wavelens.errors import BadFileError, Fault
from wavelens.internal_waves.columns import SERVED_COLUMNS
from wavelens.internal_waves.decision import presence
from wavelens.internal_waves.detector import Detection, Detector
from wavelens.internal_waves.geojson import crest_features, iso_time
from wavelens.internal_waves.pictures import write_overlay
from wavelens.models.storage import StoredModel
from wavelens.sar.land import sea_contrast
from wavelens.sar.maps import on_a_map
from wavelens.sar.rasters import write_geotiff
from wavelens.sar.scene import Scene, read_scene, scene_name

OUTPUTS = {"mask": "tif", "probability": "tif", "overlay": "png", "crests": "geojson"}
UNSEEN = 255  # in a mask, until it is written


def output_file(out: Path, name: str, layer: str) -> Path:
    return out / f"{name}_{layer}.{OUTPUTS[layer]}"


@dataclass(frozen=True)
class Segmented:
    scene: Scene
    contrast: Floats
    detection: Detection
    features: list[dict[str, Any]]  # in GeoJSON, one for each crest
    simulated: bool  # whether the model learnt its waves from simulated scenes

    def summary(self) -> dict[str, Any]:
        scene, crests = self.scene, [feature["properties"] for feature in self.features]
        sea_px, size = int(np.isfinite(self.contrast).sum()), self.contrast.size
        no_data_px = int(np.isnan(scene.pixels).sum())
        return {
            "time": iso_time(scene),
            "georeferenced": scene.georeference is not None,
            "sea_km2": round(sea_px * (scene.pixel_size_m / 1000) ** 2, 1),
            "sea_share": round(sea_px / size, 4),
            "land_share": round(1 - (no_data_px + sea_px) / size, 4)
            if scene.georeference
            else None,
            "no_data_share": round(no_data_px / size, 4),
            "wave_share": round(int(self.detection.mask.sum()) / sea_px, 6) if sea_px else None,
            "packets": len({crest["packet"] for crest in crests}),
            "crests": len(crests),
            "crest_length_km": round(sum(crest["length_m"] for crest in crests) / 1000, 1),
            "simulated": self.simulated,
            "wave_probability": round(presence(self.detection.probability), 4) if sea_px else None,
        }

    def geojson(self) -> str:
        on_map = self.scene.georeference is not None
        collection = {
            "type": "FeatureCollection",
            "coordinates_are": "longitude, latitude" if on_map else "pixels right, down",
            "simulated": self.simulated,
            "features": self.features,
        }
        return json.dumps(collection) + "\n"

    def write(self, out: Path, name: str) -> None:
        unseen, found = np.isnan(self.contrast), self.detection
        mask, profile = self._placed(np.where(unseen, UNSEEN, found.mask).astype(np.uint8), UNSEEN)
        # GDAL's own mask tells where no sea was seen, so that the values stay 0 and 1.
        seen, waves = mask != UNSEEN, (mask == 1).view(np.uint8)
        write_geotiff(
            output_file(out, name, "mask"), waves, profile, simulated=self.simulated, seen=seen
        )
        probability = np.where(unseen, np.float32("nan"), found.probability.round(3))
        probability, profile = self._placed(probability, np.nan)
        profile = profile | {"nodata": np.nan}
        write_geotiff(
            output_file(out, name, "probability"), probability, profile, simulated=self.simulated
        )
        write_overlay(
            output_file(out, name, "overlay"), self.contrast, found.mask, simulated=self.simulated
        )
        self.write_crests(out, name)

    def write_crests(self, out: Path, name: str) -> None:
        with replacing(output_file(out, name, "crests")) as scratch:
            scratch.write_text(self.geojson(), encoding="utf-8")

    def _placed(self, pixels: Array, fill: float) -> tuple[Array, dict[str, Any]]:
        """A plain image has only its shape to be matched by, so keeps it."""
        scene = self.scene
        if scene.georeference:
            return on_a_map(scene.georeference, pixels, scene.pixel_size_m, fill)
        size = scene.file_shape[::-1]
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST)), {}


class Segmenter:
    def __init__(self, model: StoredModel) -> None:
        self.card, self.detector = model.card, Detector.restore(model)

    def segment(
        self, path: Path, name: str, version: str = "", pixel_size_m: float | None = None
    ) -> Segmented:
        """Find the waves in a scene, and trace their crests.

        Args:
            path: The scene's file or product.
            name: What its crests call the scene.
            version: What they call the model.
            pixel_size_m: Of an image that is not georeferenced.
        """
        scene = read_scene(path, self.card["pixel_size_m"], pixel_size_m)
        contrast = sea_contrast(scene)
        found = self.detector.detect(contrast)
        features = crest_features(scene, contrast, found.probability, found.mask)
        for feature in features:
            crest = feature["properties"]
            crest |= {"scene": name, "id": f"{name}/{crest['packet']}/{crest['crest']}"}
            crest |= {"model_version": version} if version else {}
        return Segmented(scene, contrast, found, features, bool(self.card.get("simulated")))


def segment(
    scenes: Sequence[Path], model: StoredModel, out: Path | None = None
) -> tuple[pd.DataFrame, list[Fault]]:
    """For serving: each scene's summary and `crests_geojson`, which is also written to `out`."""
    segmenter, rows, faults = Segmenter(model), [], []
    for path in scenes:
        try:
            found = segmenter.segment(path, name := scene_name(path))
        except BadFileError as error:
            faults.append(error.fault)
            continue
        rows.append(found.summary() | {"scene": name, "crests_geojson": found.geojson()})
        if out:
            found.write_crests(out, name)
    return pd.DataFrame(rows, columns=list(SERVED_COLUMNS)), faults
