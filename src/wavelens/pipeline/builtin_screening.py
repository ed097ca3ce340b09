"""Screen every file of labels against the built-in model, before anything is trained on it."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.matching import MatchSettings, match_labels
from wavelens.errors import Fault
from wavelens.pipeline import screening
from wavelens.pipeline.raw_data import is_accepted
from wavelens.radar.dispersion import GRAVITY_M_S2
from wavelens.radar.record import Record
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.settings.sections import Labelling
from wavelens.wave_height.records import recordings_of

MOST_RECORDINGS = 500
FEWEST_RECORDINGS = 5  # a file with fewer is judged together with the other such files
WIDEST_SCALE = 2.3  # feet are 3.3 times metres, and an uncalibrated height may be half out
STEEPEST_MEDIAN = 0.055  # Hs over the wavelength at the peak; few seas ever pass 0.06
ANY_ANTENNA_HEIGHT_M = 30.0  # for heights that need only rise and fall with the sea
AGREEING, TURNED_DEG = 0.6, 30.0

TRUST = "if the labels are right, name the file in data.trusted_labels"
UNIT = f"Set buoy.height_unit, or check site.antenna_height_m; {TRUST}"
CLOCK = "Correct buoy.timezone or, if it is the radar's clock, set radar.clock_ahead_h"


def screen_labels(
    sequences: pd.DataFrame,
    labels: pd.DataFrame,
    records_of: Callable[[pd.DataFrame], Iterable[Record]],
    antenna_height_m: float | None,
    labelling: Labelling,
) -> tuple[pd.DataFrame, list[Fault]]:
    """The labels without the files that the radar contradicts, and what is wrong."""
    reach = MatchSettings(tolerance_min=60 * max(screening.LAGS_H))
    times = sequences.time.drop_duplicates().sort_values()
    times = times[np.isfinite(_at(pd.DatetimeIndex(times), labels, labels.hs, reach))]
    if times.empty:
        return labels, []
    chosen = sequences[sequences.time.isin(times[:: math.ceil(len(times) / MOST_RECORDINGS)])]
    seen, faults = _seen(records_of(chosen), antenna_height_m or ANY_ANTENNA_HEIGHT_M), []
    for batch in _batches(labels, seen, labelling):
        if trouble := _trouble(batch, seen, antenna_height_m is not None, labelling.match):
            faults += [Fault(file, *trouble) for file in batch.file.unique()]
    labels = labels[~labels.file.isin([fault.file for fault in faults])]
    return labels, faults + _misorientation(
        labels.dropna(subset="direction"), seen, labelling.match
    )


def _seen(records: Iterable[Record], antenna_height_m: float) -> pd.DataFrame:
    """By time, the built-in model's `hs`, `tp` and `direction`."""
    from wavelens.wave_height.builtin import load_builtin  # PyTorch is slow to load
    from wavelens.wave_height.uncalibrated import UncalibratedModel

    model, recordings = (
        UncalibratedModel(load_builtin(), antenna_height_m),
        list(recordings_of(records)),
    )
    by_zone = pd.to_datetime(
        [z.time_ms for zones in recordings for z in zones], unit="ms", utc=True
    )
    seen = pd.DataFrame({"hs": model.estimate(recordings).hs}).groupby(by_zone).mean()
    seen[["tp", "direction"]] = [
        WaveSpectrum(each).peak() for each in model.wave_shares(recordings)
    ]
    return seen.dropna()


def _batches(labels: pd.DataFrame, seen: pd.DataFrame, labelling: Labelling) -> list[pd.DataFrame]:
    large: list[pd.DataFrame] = []
    small: list[pd.DataFrame] = []
    for file, rows in labels.groupby("file"):
        if not (is_accepted(Path(file)) or Path(file).name in labelling.data.trusted_labels):
            count = np.isfinite(_at(seen.index, rows, rows.hs, labelling.match)).sum()
            (large if count >= FEWEST_RECORDINGS else small if count else []).append(rows)
    return large + ([pd.concat(small).sort_values("time")] if small else [])


def _trouble(
    batch: pd.DataFrame, seen: pd.DataFrame, in_metres: bool, match: MatchSettings
) -> tuple[str, str] | None:
    """A cause and its remedy."""
    hs = _at(seen.index, batch, batch.hs, match)
    if np.isfinite(hs).sum() < FEWEST_RECORDINGS:
        return None
    scale = float((hs / seen.hs).median())
    if in_metres and not 1 / WIDEST_SCALE < scale < WIDEST_SCALE:
        return f"its heights are {scale:.2g} times what the radar sees, as in another unit", UNIT
    if (steepness := (2 * np.pi * hs / (GRAVITY_M_S2 * seen.tp**2)).median()) > STEEPEST_MEDIAN:
        cause = f"its heights are 1/{1 / steepness:.0f} of the radar's wavelengths, too steep"
        return f"{cause} for a sea unless they are in feet", UNIT
    if lag_h := screening.best_lag_h(batch, np.log(seen.hs), match):
        cause = f"{screening.describe_lag(lag_h)}, which radar.clock_ahead_h: {-lag_h} would mend"
        return cause, f"{CLOCK}; {TRUST}"
    return None


def _misorientation(labels: pd.DataFrame, seen: pd.DataFrame, match: MatchSettings) -> list[Fault]:
    """Heights do not suffer from it, so the labels are kept."""
    angles = np.radians(labels.direction)
    buoy = _at(seen.index, labels, np.cos(angles), match)
    buoy = buoy + 1j * _at(seen.index, labels, np.sin(angles), match)
    known = np.isfinite(buoy)
    if known.sum() < screening.FEWEST_FOR_SHAPE:
        return []
    buoy = np.exp(1j * np.angle(buoy[known]))
    radar = np.exp(1j * np.radians(seen.direction[known].to_numpy()))
    turned, mirrored = np.mean(buoy / radar), np.mean(buoy * radar)
    turn_deg = np.angle(turned, deg=True)
    if abs(mirrored) > max(AGREEING, abs(turned) + 0.15):
        cause = "its wave directions are the mirror image of the buoy's"
        remedy = "Correct radar.arrays.first_row or axes, or the sense of the files' coordinates"
    elif abs(turned) > AGREEING and abs(turn_deg) > TURNED_DEG:
        cause = f"its wave directions are turned by {-turn_deg:.0f} degrees from the buoy's"
        remedy = f"If the buoy is right, add {turn_deg:.0f} to radar.bearing_offset_deg"
    else:
        return []
    return [Fault("data/raw/radar", cause, remedy)]


def _at(
    times: pd.DatetimeIndex, labels: pd.DataFrame, values: pd.Series, match: MatchSettings
) -> np.ndarray:
    known = labels.time.to_numpy("M8[ms]")
    return match_labels(times.to_numpy("M8[ms]"), known, values.to_numpy(), match)
