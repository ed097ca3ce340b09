"""Labelled records, and models fitted to them."""

from dataclasses import replace

from seas import ROUGH, SMALL, record_of, simulated

from wavelens.radar.settings import ExtractSettings
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.train import train

QUICK = replace(PRESETS["default"], epochs=4, pretrain_below=0)


def labelled(hs, number=99, zone=2, **changes):
    """Recording `number` starts that many hours after the epoch, and is a block of its own."""
    record = record_of(simulated(replace(ROUGH, hs=hs, **changes), zone, seed=number))
    split = "validation" if number % 5 == 2 else "train"
    label = {"hs": hs, "block": number, "split": split}
    return record | label | {"file": f"{number}_{zone}.nc", "time_ms": number * 3_600_000}


def fitted(records, settings):
    return HeightModel.of(train(records, settings, SMALL, ExtractSettings())[0])
