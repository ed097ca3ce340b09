"""The sea state at stations whose imaging played no part in making the built-in model.

Errors of height are the RMSE against the simulated sea's true height, over its mean.
"""

from argparse import Namespace
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.stations import Campaign, usable_records
from benchmarks.trial import Trial, rmse
from benchmarks.unseen_stations import UNSEEN
from wavelens.common.parallel import parallel_map
from wavelens.common.qartod import PASS
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.pretraining.spectra import true_shares
from wavelens.wave_height.records import Labelled
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.uncalibrated import UncalibratedModel

SEASON, FRESH, REGREYED = 240, 300, 40
LABELS = (30, 90, 120)
DEFAULT = PRESETS["default"]
METHODS = {
    "spt": DEFAULT,
    "spt, without the built-in model": replace(DEFAULT, pretrain_below=0),
    **{name: replace(DEFAULT, model=name) for name in ("law", "trees", "snr")},
}
GREY_SCALES = {"+27": (27, 1), "-14": (-14, 1), "x1.25": (0, 1.25)}
CLEAR_PEAK = 1.5


def relative_error(trial: Trial, model: HeightModel | UncalibratedModel) -> float:
    recordings = [each.zones for each in trial.fresh]
    times = pd.to_datetime([z.time_ms for zones in recordings for z in zones], unit="ms", utc=True)
    hs = pd.Series(model.estimate(recordings).hs).groupby(times).mean()
    truth = trial.fresh_seas.hs[hs.index]
    return rmse(hs, truth) / truth.mean()


def chance_error(trial: Trial) -> float:
    """That of knowing the simulated patches' own heights exactly. Each holds only some waves."""

    def patch_hs(recording: Recording, zone: int) -> float:
        patch = recording.draw_patch(zone, np.random.default_rng([*recording.seed, zone]))
        return 4 * np.linalg.norm(patch.amplitude) / np.sqrt(2)

    seas, zones = trial.fresh_seas, trial.campaign.site.radar.zones
    recordings = [trial.campaign.recording(*row) for row in seas.to_dict("index").items()]
    drawn = [np.mean([patch_hs(recording, zone) for zone in zones]) for recording in recordings]
    return rmse(drawn, seas.hs) / seas.hs.mean()


def spread_over(season: list[Labelled], count: int) -> list[Labelled]:
    assert len(season) >= count, f"only {len(season)} recordings are usable"
    return [season[n] for n in np.linspace(0, len(season) - 1, count).round().astype(int)]


def without_transformer(model: HeightModel) -> HeightModel:
    """What SPT makes of the points is zeroed, and the rest of each network is left."""
    zeroed = deepcopy(model)
    for network in zeroed.estimator.anchor.network, *zeroed.estimator.members:
        network.spt.head[-1].weight.data.zero_()
    return zeroed


def heights(trial: Trial, builtin: UncalibratedModel) -> dict[str, float]:
    figures = {
        "the patches' own heights": chance_error(trial),
        "no labels": relative_error(trial, builtin),
    }
    figures["no labels: inside the interval"] = trial.predictions(builtin).inside.mean()
    for count in LABELS:
        models = {n: trial.fit(s, spread_over(trial.season, count)) for n, s in METHODS.items()}
        models["spt, transformer zeroed"] = without_transformer(models["spt"])
        figures |= {f"{count}: {name}": relative_error(trial, m) for name, m in models.items()}
        figures[f"{count}: inside the interval"] = trial.predictions(models["spt"]).inside.mean()
    return figures | grey_scales(trial, models["spt"])


def _regreyed(campaign: Campaign, row: tuple) -> list[list]:
    """One recording's usable zones under each of GREY_SCALES."""

    def changed(sequence, offset, stretch):
        counts = np.rint(sequence.load() * float(stretch) + offset).clip(0, 255).astype(np.uint8)
        return replace(sequence, load=lambda: counts)

    sequences = campaign.sequences(*row)
    return [
        usable_records([changed(each, *change) for each in sequences], None)
        for change in GREY_SCALES.values()
    ]


def grey_scales(trial: Trial, model: HeightModel) -> dict[str, float]:
    """The greatest change among the heights that keep quality 1, and how many do."""
    rows = list(trial.fresh_seas[:: FRESH // REGREYED].to_dict("index").items())
    regreyed = parallel_map(partial(_regreyed, trial.campaign), rows, "Changing grey scales")
    usual, figures = trial.predictions(model).set_index("time").hs, {}
    for name, recordings in zip(GREY_SCALES, zip(*regreyed, strict=True), strict=True):
        table = trial.predictions(model, [Labelled(zones, 0) for zones in recordings if zones])
        passed = table[table.quality == PASS].set_index("time").hs
        figures[f"grey {name}: greatest change"] = (passed / usual - 1).abs().max()
        figures[f"grey {name}: at quality 1"] = len(passed) / len(table)
    return figures


def sea_state(trial: Trial, builtin: UncalibratedModel) -> dict[str, float]:
    """Shares of the recordings. A value that is left empty counts as a miss."""
    table, site = trial.predictions(builtin).set_index("time"), trial.campaign.site
    seas = trial.fresh_seas.loc[table.index]
    spectra = [
        WaveSpectrum(true_shares(SeaState.of(sea), site.imaging.surface))
        for sea in seas.to_dict("records")
    ]
    # The two systems have one shape, so a peak's density goes as its variance times its period.
    ratio = (1 - seas.second_share) * seas.tp / (seas.second_share * seas.second_tp)
    clear = np.maximum(ratio, 1 / ratio) >= CLEAR_PEAK
    tp = seas.tp.where(ratio > 1, seas.second_tp)
    turned = (table.direction - seas.direction.where(ratio > 1, seas.second_direction) + 180) % 360
    heading, true_heading = (np.exp(1j * np.radians(t.current_direction)) for t in (table, seas))
    current_error = np.abs(table.current_speed * heading - seas.current_speed * true_heading)
    depth_error = (table.depth / (site.depth_m + seas.tide_m) - 1).abs()
    return {
        "Tp within 1 s": ((table.tp - tp).abs() < 1)[clear].mean(),
        "direction within 15 degrees": ((turned - 180).abs() < 15)[clear].mean(),
        "Tm02 within 8%": ((table.tm02 / [s.tm02() for s in spectra] - 1).abs() < 0.08).mean(),
        "current within 0.1 m/s": (current_error < 0.1).mean(),
        "depth given": table.depth.notna().mean(),
        "depth within 10%, where given": (depth_error.dropna() < 0.1).mean(),
        "recordings": len(table),
    }


def main(_options: Namespace) -> None:
    figures = {}
    for campaign in UNSEEN:
        trial = Trial(campaign, SEASON, FRESH, depth_m=None)
        builtin = UncalibratedModel(load_builtin(), campaign.site.antenna_height_m)
        figures[campaign.name] = heights(trial, builtin) | sea_state(trial, builtin)
    print(pd.DataFrame(figures).round(3).to_string())
