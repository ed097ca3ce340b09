"""Labelled recordings, and models fitted to them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from seas import ROUGH, SMALL, record_of, simulated

from wavelens.common.qartod import FAIL
from wavelens.radar.quality import judge
from wavelens.radar.settings import ExtractSettings, RadarSettings, Zone
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.scattering import Scattering
from wavelens.radar.simulator.stations import SimulatedStation
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.records import Labelled
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.train import train

FIRST_MS = 1_600_000_000_000
QUICK = replace(PRESETS["default"], epochs=4)


@dataclass(frozen=True, kw_only=True)
class Saturating(Scattering):
    def reflectivity(self, tilt, depth_in_shadow_m):
        return np.log1p(2 * np.maximum(tilt, 0)) * (depth_in_shadow_m <= 0) + self.shadow_leak


@dataclass(frozen=True, kw_only=True)
class Gamma(Receiver):
    def response(self, power):
        return np.maximum(super().response(power), 0) ** 1.4


# Neither its scattering law nor its receiver is of a kind that the built-in model has met.
STRANGER = SimulatedStation(
    32,
    20,
    RadarSettings(
        zones={1: Zone(range_m=1200, bearing_deg=60), 2: Zone(range_m=1200, bearing_deg=150)},
        cells=64,
        frames=32,
    ),
    1.8,
    Imaging(
        scattering=Saturating(shadow_leak=0.04, crest_gain=3, texture_db=2),
        receiver=Gamma(pulses=3, clutter_db=14, floor_db=-14),
    ),
)


def as_labelled(records, hs, number):
    """Recording `number` starts that many hours after FIRST_MS, and is a block of its own."""
    zones = [
        replace(r, file=f"{number}_{r.zone}.nc", time_ms=FIRST_MS + number * 3_600_000)
        for r in records
    ]
    return Labelled(zones, hs, number, "validation" if number % 5 == 2 else "train")


def labelled(hs, number=99, zones=(2,), **changes):
    sea = replace(ROUGH, hs=hs, **changes)
    return as_labelled([record_of(simulated(sea, z, seed=number)) for z in zones], hs, number)


def strangers_sequences(count, seed, station=STRANGER):
    """Each of `count` seas of the simulator's climate, with its zones' sequences."""
    times = pd.date_range("2020-01-01", periods=count, freq="19h")
    for number, row in enumerate(sea_states(times, np.random.default_rng(seed)).itertuples()):
        sea = SeaState.of(row._asdict())
        recording = station.recording(times[0].to_datetime64(), sea, (seed, number))
        yield sea, [recording.sequence(zone) for zone in station.radar.zones]


def usable(seas_and_sequences):
    recordings = []
    for number, (sea, sequences) in enumerate(seas_and_sequences):
        records = [record_of(sequence, STRANGER.depth_m) for sequence in sequences]
        if kept := [record for record in records if judge(record).quality != FAIL]:
            recordings.append(as_labelled(kept, sea.hs, number))
    return recordings


def fitted(recordings, settings=QUICK, station=SMALL):
    """Through its stored form, as every model that is used has been."""
    return HeightModel.of(train(recordings, settings, station, ExtractSettings())[0].stored())


def heights(model, recordings):
    """Of every zone."""
    return model.estimate([each.zones for each in recordings]).hs


def rows(model, recordings, **options):
    """As `predict` gives them, for a station's model or the built-in one."""
    predictor = Predictor(SMALL, ExtractSettings(), model)
    return predictor.estimate([zone for each in recordings for zone in each.zones], [], **options)


def relative_error(model, recordings):
    """The RMSE over the mean height."""
    truth = np.array([each.hs for each in recordings])
    return np.sqrt(np.mean((rows(model, recordings).hs - truth) ** 2)) / truth.mean()


def coverage(model, recordings):
    table, truth = rows(model, recordings), [each.hs for each in recordings]
    return ((table.hs_low < truth) & (table.hs_high > truth)).mean()
