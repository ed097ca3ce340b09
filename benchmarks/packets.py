"""Crest spacing and direction, from the image, on simulated packets of 3 crests or more."""

import numpy as np

from wavelens.internal_waves.detector import Detector, wave_mask
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import local_contrast
from wavelens.sar.crests import trace_crests
from wavelens.sar.packets import find_packets
from wavelens.sar.simulator.canvas import PIXEL_SIZE_M, Canvas
from wavelens.sar.simulator.sea import Sea, observe
from wavelens.sar.simulator.solitons import draw_packet

COUNT = 100


def errors(truth, mask, contrast):
    """Of the largest packet: spacing (%) and direction (degrees); NaN where none is given."""
    packets = find_packets(trace_crests(mask), contrast, PIXEL_SIZE_M)
    found = max(packets, key=lambda packet: len(packet.crests), default=None)
    spacing = direction = np.nan
    if found and found.spacing:
        spacing = 100 * abs(found.spacing / truth.gaps.mean() - 1)
        if found.heading is not None:
            along = found.heading @ [np.sin(truth.heading), -np.cos(truth.heading)]
            direction = np.degrees(np.arccos(np.clip(along, -1, 1)))
    return spacing, direction


def report(model_folder):
    detector = Detector.restore(StoredModel.load(model_folder))
    canvas = Canvas(512, np.random.default_rng(2024))
    results = {"true mask": [], "model's mask": []}
    while len(results["true mask"]) < COUNT:
        sea = Sea.draw(canvas)
        truth = draw_packet(canvas, sea.clutter_db)
        if truth.crests >= 3:
            power, label = observe(canvas, sea, [truth])
            contrast = local_contrast(power, eight_bit=False)
            masks = label, wave_mask(detector.probability(contrast))
            for rows, mask in zip(results.values(), masks, strict=True):
                rows.append(errors(truth, mask, contrast))
    for source, rows in results.items():
        for name, error in zip(("spacing (%)", "direction (deg)"), np.transpose(rows), strict=True):
            given = error[np.isfinite(error)]
            print(
                f"{source}, {name}: given for {len(given)} of {COUNT}, median error "
                f"{np.median(given):.1f}, within 10 for {np.sum(given <= 10)}, "
                f"over 90 for {np.sum(given > 90)}"
            )
