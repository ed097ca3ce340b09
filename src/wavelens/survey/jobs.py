"""Segmenting one scene of a survey, in this process or in a worker."""

import io
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from wavelens.errors import BadFileError, Fault
from wavelens.internal_waves.pictures import ORANGE, paint
from wavelens.internal_waves.segment import OUTPUTS, Segmented, Segmenter, output_file
from wavelens.models.storage import StoredModel
from wavelens.sar.maps import footprint
from wavelens.survey.ledger import Entry
from wavelens.survey.occurrence import cells_of

THUMBNAIL_PX = 280
UNSURE = 0.2, 0.8  # probabilities of a pixel


@dataclass(frozen=True)
class Job:
    source: Path
    name: str
    digest: str | None


@dataclass(frozen=True)
class Worker:
    """Segments a job's scene. It holds only the model's folder, and so is cheap to send."""

    model: Path
    version: str
    recipe: str
    out: Path
    pixel_size_m: float | None

    def __call__(self, job: Job) -> tuple[Entry, Fault | None]:
        known = job.name, bytes(job.source.resolve()), job.digest
        row = {"scene": job.name, "model_version": self.version}
        try:
            found = _segmenter(self.model).segment(
                job.source, job.name, self.version, self.pixel_size_m
            )
        except BadFileError as error:
            for layer in OUTPUTS:  # or an earlier version's would pass for this one's
                output_file(self.out, job.name, layer).unlink(missing_ok=True)
            return Entry(
                *known, None, json.dumps(row | {"failure": error.fault.cause})
            ), error.fault
        found.write(self.out, job.name)

        summary, place, sea = found.summary(), found.scene.georeference, np.isfinite(found.contrast)
        leaders = [crest for f in found.features if (crest := f["properties"])["crest"] == 1]
        waves = found.detection.mask
        entry = Entry(
            *known,
            self.recipe,
            json.dumps(summary | row),
            doubt=_doubt(found, summary["wave_probability"] or 0),
            packets=json.dumps(leaders),
            footprint=shapely.to_wkb(footprint(place, sea.shape)) if place else None,
            cells=cells_of(place, sea, waves, found.scene.pixel_size_m) if place else None,
            thumbnail=_thumbnail(found) if sea.any() else None,
        )
        return entry, None


@lru_cache(1)
def _segmenter(model: Path) -> Segmenter:
    return Segmenter(StoredModel.load(model))


def _doubt(found: Segmented, wave_probability: float) -> float:
    """High where it is open whether there are waves at all, or where many pixels are."""
    probability = found.detection.probability
    possible, likely = (np.count_nonzero(probability > level) for level in UNSURE)
    return float(1 - abs(2 * wave_probability - 1) + 0.3 * (possible - likely) / (possible + 100))


def _thumbnail(found: Segmented) -> bytes:
    picture = paint(found.contrast, [(found.detection.mask, ORANGE)], THUMBNAIL_PX)
    picture.save(file := io.BytesIO(), "JPEG", quality=70)
    return file.getvalue()
