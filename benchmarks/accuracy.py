"""Wave height on two simulated stations: the default preset beside its baselines."""

import json
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.stations import COAST, FRESH, SEASON, platform
from benchmarks.timing import compare, seconds_of
from benchmarks.trial import Trial, one_zone, rmse
from wavelens.evaluation.metrics import BANDS_M, banded_height_errors
from wavelens.wave_height.model import HIGHER, HeightModel
from wavelens.wave_height.records import zone_labels
from wavelens.wave_height.settings import PRESETS

STORED = Path(__file__).with_name("paper_recipe.json")
DEFAULT, PAPER = PRESETS["default"], PRESETS["paper"]
SMALLEST = replace(PAPER, points=256, heads=4, width=64, blocks=1)
SEEDS = (0, 1, 2)
FEW_RECORDINGS = 30


def errors(trial: Trial, heights: np.ndarray) -> dict[str, float]:
    """Of each zone's height, against the buoy."""
    banded = banded_height_errors(heights, zone_labels(trial.fresh))
    return {name: banded[name] for name in ("rmse", "high_rmse", "high_bias")}


def scored(trial: Trial, model: HeightModel) -> dict[str, float]:
    return errors(trial, model.estimate([each.zones for each in trial.fresh]).hs)


def paper_recipe(trial: Trial, retrain: bool) -> dict[str, float]:
    """Stored, as it takes many minutes. The labels' sum shows that the data is the same."""
    stored, name = json.loads(STORED.read_bytes()), trial.campaign.name
    seas = pd.concat([trial.campaign.seas("season", SEASON), trial.fresh_seas])
    data = round(float(seas.hs_buoy.sum()), 2)
    if retrain or stored.get(name, {}).get("labels_sum") != data:
        stored[name] = {"labels_sum": data, "errors": scored(trial, trial.fit(SMALLEST))}
        STORED.write_text(json.dumps(stored, indent=2) + "\n")
    return stored[name]["errors"]


def methods(trial: Trial, ours: list[HeightModel], options: Namespace) -> pd.DataFrame:
    few, mean = trial.season[:FEW_RECORDINGS], zone_labels(trial.season).mean()
    models = {
        **{name: trial.fit(replace(DEFAULT, model=name)) for name in ("snr", "trees", "law")},
        **{f"default, seed {model.card.settings.seed}": model for model in ours},
        "without the built-in model": trial.fit(replace(DEFAULT, pretrain_below=0)),
        f"the first {FEW_RECORDINGS} recordings": trial.fit(DEFAULT, few),
        "  without the built-in model": trial.fit(replace(DEFAULT, pretrain_below=0), few),
    }
    rows = {
        "the mean": errors(trial, np.full_like(zone_labels(trial.fresh), mean)),
        "paper's recipe at [256, 4, 64, 1]": paper_recipe(trial, options.retrain_paper),
    }
    return pd.DataFrame(rows | {name: scored(trial, model) for name, model in models.items()}).T


def checks(trial: Trial, model: HeightModel) -> pd.Series:
    whole, lone = trial.predictions(model), trial.predictions(model, one_zone(trial.fresh, 2))
    found = {
        "coverage, recordings": whole.inside.mean(),
        "coverage, one zone given": lone.inside.mean(),
        "RMSE, one zone given": rmse(lone.hs, lone.hs_buoy),
    }
    for name, band in BANDS_M.items():
        rows = whole[whole.hs_buoy.between(*band, "right")]
        found |= {f"recordings, {name}": len(rows), f"coverage, {name}": rows.inside.mean()}

    mild = trial.fit(DEFAULT, [each for each in trial.season if each.hs < 3])
    storm = trial.predictions(mild, [each for each in trial.fresh if 5 <= each.hs <= 8])
    warned = storm.inside | storm.reason.str.contains(HIGHER)
    found |= {"first storm: recordings": len(storm), "first storm: inside": storm.inside.mean()}
    return pd.Series(found | {"first storm: inside or flagged": warned.mean()})


def training_times(trial: Trial) -> None:
    """The paper's recipe is timed for a few epochs, and scaled to its 300."""
    ways = replace(SMALLEST, epochs=1), replace(SMALLEST, epochs=5), DEFAULT
    one, five, ours = (seconds_of(partial(trial.fit, each)) for each in ways)
    compare("Training, against the paper's recipe", one + (five - one) / 4 * 299, ours)


def main(options: Namespace) -> None:
    if not options.buoy_records:
        print("Without --buoy-records, the second station is left out.")
    for campaign in [COAST, *([platform(*options.buoy_records)] if options.buoy_records else [])]:
        trial = Trial(campaign, SEASON, FRESH, campaign.site.depth_m)
        ours = [trial.fit(replace(DEFAULT, seed=seed)) for seed in SEEDS]
        print(f"\n{campaign.name} (simulated): errors in metres per zone, on fresh recordings")
        print(methods(trial, ours, options).round(3).to_string())
        print(checks(trial, ours[0]).round(3).to_string())
        training_times(trial)
