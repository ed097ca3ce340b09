"""A model beside a Sato ridge filter, on the test scenes.

The filter gets the same local contrast as the model. Its scales, its threshold and the smallest
region that it keeps are those with the best wave IoU on the validation scenes.
"""

from collections import Counter
from itertools import product

import numpy as np
from skimage.filters import sato
from skimage.morphology import remove_small_objects

from wavelens.internal_waves.evaluate import evaluate
from wavelens.internal_waves.metrics import count_pixels, scores
from wavelens.models.storage import StoredModel

SCALES_PX = [(2,), (2, 3), (2, 4)]
THRESHOLDS = np.geomspace(0.1, 0.8, 10)
SPECKS_PX = [20, 100, 300]


def ridges(example, scales):
    return sato(np.nan_to_num(example.contrast), scales, black_ridges=False)


def marked(response, threshold, speck_px):
    return remove_small_objects(response > threshold, max_size=speck_px)


def tune(examples):
    ious = {}
    truth = np.array([example.waves for example in examples])
    for scales in SCALES_PX:
        responses = [ridges(example, scales) for example in examples]
        for rule in product(THRESHOLDS, SPECKS_PX):
            masks = np.array([marked(response, *rule) for response in responses])
            ious[scales, *rule] = (masks & truth).sum() / (masks | truth).sum()
    return max(ious, key=ious.get)


def report(store, index, model_folder):
    model = StoredModel.load(model_folder)
    scenes = dict(list(index.groupby("split")))
    validation, test = (
        list(store.examples(scenes[split], model.card["pixel_size_m"]))
        for split in ("validation", "test")
    )
    scales, *rule = tune(validation)
    counts = Counter()
    for example in test:
        mask = marked(ridges(example, scales), *rule)
        counts += count_pixels(mask, example.waves, np.isfinite(example.contrast))
    print(f"{len(test)} test scenes; the filter's scales are {scales}, its rule {rule}")
    baseline = scores(counts)
    print(f"{'':20}{'model':>10}{'filter':>10}")
    for name, value in evaluate(model, scenes["test"], store, None).items():
        print(f"{name:20}{value:10.5f}{baseline.get(name, np.nan):10.5f}")
