"""Internal waves in simulated scenes: masks, and the spacing and direction of packets."""

from argparse import Namespace

import numpy as np
import pandas as pd

from benchmarks.bold_scenes import bold_scenes
from wavelens.cache import Cache
from wavelens.internal_waves.builtin import FOLDER
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.evaluate import evaluate
from wavelens.internal_waves.settings import PIXEL_SIZE_M
from wavelens.internal_waves.splits import side_of
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import local_contrast
from wavelens.sar.crests import trace_crests
from wavelens.sar.packets import find_packets
from wavelens.sar.simulator.files import simulate_scenes


def packet_errors(mask, contrast, spacing_px, heading) -> dict[str, float]:
    """Of the largest packet; NaN where it has no value."""
    packets = find_packets(trace_crests(mask), contrast, PIXEL_SIZE_M)
    found = max(packets, key=lambda packet: len(packet.crests), default=None)
    spacing = direction = np.nan
    if found and found.spacing:
        spacing = 100 * abs(found.spacing / spacing_px - 1)
        if found.heading is not None:
            along = found.heading @ [np.sin(heading), -np.cos(heading)]
            direction = np.degrees(np.arccos(np.clip(along, -1, 1)))
    return {"spacing (%)": spacing, "direction (deg)": direction}


def report_packets(model: StoredModel, file) -> None:
    detector, errors = Detector.restore(model), {"true mask": [], "model's mask": []}
    for power, label, *truth in zip(*np.load(file).values(), strict=True):
        contrast = local_contrast(power, eight_bit=False)
        for rows, mask in zip(
            errors.values(), (label, detector.detect(contrast).mask), strict=True
        ):
            rows.append(packet_errors(mask, contrast, *truth))
    for source, rows in errors.items():
        print(f"\nFrom the {source}:\n{pd.DataFrame(rows).agg(['count', 'median']).round(1)}")


def main(options: Namespace) -> None:
    model = StoredModel.load(options.model or FOLDER)
    bold, own = bold_scenes(options.scratch), options.scratch / "own_scenes"
    if not own.exists():
        simulate_scenes(own, 240, seed=77)
    scores = {}
    for name, folder in {"0.1.1's simulator": bold, "the present one": own}.items():
        store = SceneStore(folder, folder / "shards")
        scenes, _ = store.update(PIXEL_SIZE_M, Cache())
        test = scenes[scenes.scene.map(side_of) == "test"]
        scores[name] = {"scenes": len(test)} | evaluate(model, test, store, folder)
    print(pd.DataFrame(scores).round(5))
    report_packets(model, bold / "packets.npz")
