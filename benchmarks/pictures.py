"""Internal waves in real pictures that are labelled as a whole, and how like ours they are.

sources.csv gives each `file` in waves/ or no_waves/, its `pixel_m` and the origin of its `label`.
"""

import shutil
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage, stats
from sklearn.metrics import roc_auc_score

from wavelens.cache import Cache
from wavelens.internal_waves.builtin import FOLDER
from wavelens.internal_waves.crops import simulated_crop
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.segment import Segmenter
from wavelens.internal_waves.settings import PIXEL_SIZE_M, Settings
from wavelens.internal_waves.train import train
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import local_contrast
from wavelens.sar.scene import read_scene

FOUND_SHARE = 0.005
SIDE_PX = 128  # of the crops that are compared
SCALES_PX = (1, 2, 4, 8, 16)


def listed(folder: Path) -> pd.DataFrame:
    """Every third wave-free picture is `unseen`: nothing was developed or trained on it."""
    pictures = pd.read_csv(folder / "sources.csv").sort_values("file", ignore_index=True)
    waves = pictures.file.str.startswith("waves/")
    unseen = (~waves).cumsum() % 3 == 0
    group = np.select([waves, unseen], ["waves", "no waves, unseen"], "no waves, seen")
    pixel_m = pictures.pixel_m.fillna(PIXEL_SIZE_M)
    return pictures.assign(path=[folder / f for f in pictures.file], group=group, pixel_m=pixel_m)


def report(model: StoredModel, pictures: pd.DataFrame) -> None:
    segmenter = Segmenter(model)
    rows = [segmenter.segment(p.path, "", "", p.pixel_m).summary() for p in pictures.itertuples()]
    found = pictures.join(pd.DataFrame(rows, pictures.index).fillna(0))  # a few are all black
    counts = found.groupby("group").wave_share.agg(
        pictures="size",
        any_mark=np.count_nonzero,
        over_half_a_percent=lambda share: (share > FOUND_SHARE).sum(),
        mean_percent=lambda share: 100 * share.mean(),
    )
    area = roc_auc_score(found.group == "waves", found.wave_probability)
    print(f"{counts.round(4)}\nwave_probability: area under the ROC curve {area:.3f}")


def traits(contrast: np.ndarray) -> dict[str, float]:
    """The spread in each octave of the spectrum, and the shape of the histogram."""
    levels = [contrast, *(ndimage.gaussian_filter(contrast, scale) for scale in SCALES_PX)]
    octaves = zip(SCALES_PX, levels, levels[1:], strict=False)
    shape = {"skewness": stats.skew(levels[1], None), "kurtosis": stats.kurtosis(levels[1], None)}
    return {f"{scale} px": (fine - coarse).std() for scale, fine, coarse in octaves} | shape


def report_likeness(pictures: pd.DataFrame, sheet: Path) -> None:
    """The sheet's rows are real and simulated in turn."""
    scenes = (read_scene(p.path, PIXEL_SIZE_M, p.pixel_m) for p in pictures.itertuples())
    whole = (np.nan_to_num(local_contrast(scene.pixels, scene.eight_bit)) for scene in scenes)
    real = [each[:SIDE_PX, :SIDE_PX] for each in whole if min(each.shape) >= SIDE_PX]
    drawn = (simulated_crop(np.random.default_rng([5, n]), 256) for n in range(200))
    simulated = [crop.contrast[:SIDE_PX, :SIDE_PX].astype(np.float32) for crop in drawn]
    tables = {
        name: pd.DataFrame(map(traits, crops)).quantile([0.1, 0.5, 0.9])
        for name, crops in {"real": real, "simulated": simulated}.items()
    }
    print(pd.concat(tables).round(3))
    order = np.random.default_rng(0).permutation(len(real))[:48].reshape(4, 12)
    rows = [np.hstack([crops[n] for n in row]) for row in order for crops in (real, simulated)]
    Image.fromarray(np.uint8(np.clip(128 + 70 * np.vstack(rows), 0, 255))).save(sheet)


def with_negatives(model: StoredModel, negatives: pd.DataFrame, folder: Path) -> StoredModel:
    """Trained on with these pictures in no_waves/, at the model's pixel size."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "no_waves").mkdir(parents=True)
    for picture in negatives.itertuples():
        with Image.open(picture.path) as image:
            size = np.rint(np.multiply(image.size, min(picture.pixel_m / PIXEL_SIZE_M, 2)))
            resized = image.resize(size.astype(int).tolist(), Image.Resampling.BILINEAR)
            resized.save(folder / "no_waves" / picture.path.name)
    store = SceneStore(folder, folder / "shards")
    trained, _ = train(store.update(PIXEL_SIZE_M, Cache())[0], store, Settings(), model)
    print(f"It moved {trained.card['moved_share']:.0%} of the way")
    return trained


def main(options: Namespace) -> None:
    if not options.pictures:
        print("Without --pictures, this is left out.")
        return
    pictures, model = listed(options.pictures), StoredModel.load(options.model or FOLDER)
    options.scratch.mkdir(parents=True, exist_ok=True)
    print(pd.crosstab(pictures.group, pictures.label))
    report(model, pictures)
    report_likeness(pictures, options.scratch / "likeness.png")
    print("\nAfter training on the wave-free pictures that were seen:")
    seen = pictures[pictures.group == "no waves, seen"]
    report(with_negatives(model, seen, options.scratch / "negatives"), pictures)
