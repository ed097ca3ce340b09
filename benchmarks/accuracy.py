"""Wave height on two simulated stations: the default preset beside its baselines."""

import json
from argparse import Namespace
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.stations import COAST, FRESH, SEASON, SimulatedStation, platform
from benchmarks.timing import compare, side_by_side
from wavelens.evaluation.metrics import BANDS_M, banded_height_errors
from wavelens.qartod import FAIL
from wavelens.radar.extraction import Record
from wavelens.radar.quality import judge
from wavelens.radar.settings import ExtractSettings
from wavelens.training.splits import SplitSettings, split_by_time
from wavelens.wave_height.model import HIGHER, HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.settings import PRESETS, Settings
from wavelens.wave_height.snr import calibrate_snr, snr_heights
from wavelens.wave_height.tokens import Tokens
from wavelens.wave_height.train import train

STORED = Path(__file__).with_name("paper_recipe.json")
DEFAULT, PAPER = PRESETS["default"], PRESETS["paper"]
SMALLEST = replace(PAPER, points=256, heads=4, width=64, blocks=1)
TABLE_III = {
    "paper, full size": PAPER,
    "  features omega, power": replace(PAPER, features=("omega", "power")),
    "  features kx, ky, omega": replace(PAPER, features=("kx", "ky", "omega")),
    "  offset attention": replace(PAPER, attention="offset"),
    "  no QK norm": replace(PAPER, qk_norm=False),
    "  [1024, 16, 256, 4]": replace(PAPER, points=1024, heads=16, width=256, blocks=4),
}
ONE_EPOCH = replace(DEFAULT, epochs=1)
SEEDS = (0, 1, 2)
FEW_RECORDINGS = 30
GAIN_RECORDINGS = 250


def usable(records: list[Record]) -> list[Record]:
    return [record for record in records if judge(record).quality != FAIL]


def labels_of(records: list[Record]) -> np.ndarray:
    return np.array([record["hs"] for record in records])


@dataclass
class Trial:
    site: SimulatedStation

    @property
    def depth_m(self) -> float:
        return self.site.station.site.depth_m

    @cached_property
    def season(self) -> list[Record]:
        """Its training and validation blocks, as the pipeline would hand them to any method."""
        records = usable(self.site.records(self.site.seas("season", SEASON)))
        times = np.array([record["time_ms"] for record in records], "M8[ms]")
        return [
            record | {"block": block, "split": split}
            for record, block, split in zip(
                records, *split_by_time(times, SplitSettings()), strict=True
            )
            if split in ("train", "validation")
        ]

    @cached_property
    def fresh(self) -> list[Record]:
        return usable(self.site.records(self.site.seas("fresh", FRESH)))

    def fit(self, settings: Settings, records: list[Record] | None = None) -> HeightModel:
        stored, _ = train(records or self.season, settings, self.site.station, ExtractSettings())
        return HeightModel.of(stored)

    def errors(self, heights: np.ndarray) -> dict[str, float]:
        measured = labels_of(self.fresh)
        errors = banded_height_errors(heights, measured)
        times = [record["time_ms"] for record in self.fresh]
        averaged = pd.Series(heights - measured).groupby(times).mean()
        kept = {name: errors[name] for name in ("rmse", "high_rmse", "high_bias")}
        return kept | {"zones_averaged": float(np.sqrt(np.mean(averaged**2)))}

    def scored(self, settings: Settings, records: list[Record] | None = None) -> dict[str, float]:
        return self.errors(self.fit(settings, records).heights(self.fresh))

    @cached_property
    def ours(self) -> dict[int, HeightModel]:
        return {seed: self.fit(replace(DEFAULT, seed=seed)) for seed in SEEDS}

    def paper_recipe(self, retrain: bool) -> dict[str, float]:
        """Stored, as it takes many minutes. The labels' sum shows that the data is the same."""
        stored = json.loads(STORED.read_bytes()) if STORED.exists() else {}
        seas = pd.concat([self.site.seas("season", SEASON), self.site.seas("fresh", FRESH)])
        data = round(float(seas.hs_buoy.sum()), 2)
        if retrain or stored.get(self.site.name, {}).get("labels_sum") != data:
            stored[self.site.name] = {"labels_sum": data, "errors": self.scored(SMALLEST)}
            STORED.write_text(json.dumps(stored, indent=2) + "\n")
        return stored[self.site.name]["errors"]

    def training_times(self) -> None:
        """The paper's recipe is timed for a few epochs, and scaled to its 300."""
        ways = [replace(SMALLEST, epochs=1), replace(SMALLEST, epochs=5), DEFAULT, ONE_EPOCH]
        one, five, ours, first = side_by_side(*(partial(self.fit, each) for each in ways), rounds=1)
        paper = one + (five - one) / 4 * (SMALLEST.epochs - 1)
        compare("Training, against the paper's recipe", paper, ours)
        compare("The same, with the default's first epoch alone", paper, first)

    def boosted_trees(self) -> dict[str, float]:
        """scikit-learn on the default's own summary features."""
        known, fresh = (
            Tokens.of(records, DEFAULT, self.depth_m).context
            for records in (self.season, self.fresh)
        )
        trees = HistGradientBoostingRegressor(min_samples_leaf=5, random_state=0)
        return self.errors(np.exp(trees.fit(known, np.log(labels_of(self.season))).predict(fresh)))

    def methods(self, retrain_paper: bool, table_iii: bool) -> pd.DataFrame:
        calibration = calibrate_snr(self.season, self.depth_m)
        starts = sorted({record["time_ms"] for record in self.season})
        quarter, few = (
            [record for record in self.season if record["time_ms"] < starts[count]]
            for count in (len(starts) // 4, FEW_RECORDINGS)
        )
        rows = {
            "the mean": self.errors(np.full(len(self.fresh), labels_of(self.season).mean())),
            "SNR method": self.errors(snr_heights(self.fresh, calibration, self.depth_m)),
            "boosted trees": self.boosted_trees(),
            "paper's recipe": self.paper_recipe(retrain_paper),
            **{name: self.scored(each) for name, each in TABLE_III.items() if table_iii},
            **{
                f"default, seed {s}": self.errors(m.heights(self.fresh))
                for s, m in self.ours.items()
            },
            "default, one epoch": self.scored(ONE_EPOCH),
            **{
                f"the first quarter of the labels, seed {s}": self.scored(
                    replace(DEFAULT, seed=s), quarter
                )
                for s in SEEDS
            },
            f"the first {FEW_RECORDINGS} recordings": self.scored(DEFAULT, few),
            "  not pretrained": self.scored(replace(DEFAULT, pretrain_below=0), few),
        }
        return pd.DataFrame(rows).T

    def predictions(
        self, model: HeightModel, records: list[Record], per_zone: bool
    ) -> pd.DataFrame:
        """Beside the truth, whose columns end in _true, and `hs_buoy`."""
        table = Predictor.of(model).estimate(records, [], per_zone)
        truth = pd.DataFrame({r["time_ms"]: r["sea"] for r in records}.values())
        table = table.join(truth.set_axis(table.time.unique()), "time", rsuffix="_true")
        return table.assign(inside=table.hs_buoy.between(table.hs_low, table.hs_high))

    def checks(self, seed: int) -> dict[str, float]:
        settings = replace(DEFAULT, seed=seed)
        model = self.ours[seed]
        zones, whole = (self.predictions(model, self.fresh, per_zone) for per_zone in (True, False))
        lone = self.predictions(model, [r for r in self.fresh if r["zone"] == 2], False)
        checks = {
            "coverage, recordings": whole.inside.mean(),
            "coverage, zones": zones.inside.mean(),
            "coverage, one zone given": lone.inside.mean(),
            "RMSE, one zone given": _rmse(lone),
        }
        for name, band in BANDS_M.items():
            rows = whole[whole.hs_buoy.between(*band, "right")]
            checks |= {f"recordings, {name}": len(rows), f"coverage, {name}": rows.inside.mean()}

        mild = self.fit(settings, [record for record in self.season if record["hs"] < 3])
        storm = self.predictions(mild, [r for r in self.fresh if 5 <= r["hs"] <= 8], False)
        checks["first storm: recordings"] = len(storm)
        checks["first storm: inside"] = storm.inside.mean()
        warned = storm.inside | storm.reason.str.contains(HIGHER)
        checks["first storm: inside or flagged"] = warned.mean()

        usual, *changed = (_rmse(self.predictions(model, r, True)) for r in self.regained)
        checks["RMSE ratio, -3 dB"], checks["RMSE ratio, +3 dB"] = np.divide(changed, usual)
        for name, table in {"": whole, ", per zone": zones}.items():
            checks |= {key + name: value for key, value in _sea_state_errors(table).items()}
        return checks

    @cached_property
    def regained(self) -> list[list[Record]]:
        """Some of the fresh recordings: as they were, and with 3 dB less and more gain."""
        seas = self.site.seas("fresh", FRESH).iloc[:: FRESH // GAIN_RECORDINGS]
        times = set(seas.index.as_unit("ms").asi8)
        changed = [self.site.records(seas.assign(gain_db=seas.gain_db + db)) for db in (-3, 3)]
        return [[r for r in self.fresh if r["time_ms"] in times], *map(usable, changed)]


def _rmse(table: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((table.hs - table.hs_buoy) ** 2)))


def _sea_state_errors(table: pd.DataFrame) -> dict[str, float]:
    """Above 1 m. A value that is left empty counts as the worst error."""
    table = table[table.hs_true > 1]

    def current(suffix: str) -> np.ndarray:
        heading = np.exp(1j * np.radians(table[f"current_direction{suffix}"].to_numpy()))
        return table[f"current_speed{suffix}"].to_numpy() * heading

    errors = {
        "period (s)": np.abs(table.tp - table.tp_true),
        "direction (deg)": np.abs((table.direction - table.direction_true + 180) % 360 - 180),
        "current (m/s)": np.abs(current("") - current("_true")),
    }
    return {
        f"{label} error, {name}": np.quantile(np.nan_to_num(error, nan=1e3), share)
        for name, error in errors.items()
        for label, share in {"median": 0.5, "90%": 0.9}.items()
    }


def report(trial: Trial, retrain_paper: bool = False, table_iii: bool = False) -> None:
    methods = trial.methods(retrain_paper, table_iii)
    ours = methods.filter(like="default, seed", axis=0).mean()
    print(f"\n{trial.site.name} (simulated): errors in metres per zone, on fresh recordings")
    print(methods.round(3).to_string())
    print("The default's errors, over the baselines':")
    ratios = ours / methods.loc[["SNR method", "paper's recipe"]]
    print(ratios[["rmse", "high_rmse"]].round(3).to_string())
    print(pd.DataFrame({f"seed {s}": trial.checks(s) for s in SEEDS}).round(3).to_string())


def main(options: Namespace) -> None:
    if not options.buoy_records:
        print("Without --buoy-records, the second station is left out.")
    for site in [COAST, *([platform(*options.buoy_records)] if options.buoy_records else [])]:
        report(trial := Trial(site), options.retrain_paper, options.table_iii)
        trial.training_times()
