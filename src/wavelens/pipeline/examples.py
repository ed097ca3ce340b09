"""From extracted records and labels to the examples that a model learns from."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np
import pandas as pd

from wavelens.buoy.matching import match_labels
from wavelens.common.arrays import Array
from wavelens.common.qartod import FAIL
from wavelens.errors import Fault, TooLittleDataError
from wavelens.radar.quality import judge
from wavelens.radar.record import Record
from wavelens.radar.sequence import Grid
from wavelens.settings.sections import Labelling
from wavelens.training.splits import split_by_time, split_by_zone
from wavelens.wave_height.records import header_row, record_table

EXAMPLE_COLUMNS = ["time", "zone", "digest", "hs", "wind_speed", "block", "split", "simulated"]
# Of the index: where a sequence's raw data is, for a model that must have it read another way.
SOURCE_COLUMNS = ["digest", "zone", "time_ms", "file", "format", "files", "span_ms"]


def quality_table(records: Iterable[Record]) -> pd.DataFrame:
    """A row per sequence, with its `quality` and `reason`."""
    return record_table(header_row(record) | vars(judge(record)) for record in records)


def usable_sequences(sequences: pd.DataFrame) -> tuple[pd.DataFrame, list[Fault]]:
    """The sequences that pass the checks and have their zone's usual cells; the rest as faults."""
    failed = sequences.quality == FAIL
    faults = [
        Fault(row.file, f"zone {row.zone}: {row.reason}", "Look at it with `wavelens draw`")
        for row in sequences[failed].itertuples()
    ]
    passed = sequences[~failed]
    usual = {zone: _usual_grid(rows) for zone, rows in passed.groupby("zone")}
    kept = []
    for row in passed.itertuples():
        grid = _grid_of(row)
        if grid.has_cells_like(usual[row.zone]):
            kept.append(row.Index)
        else:
            cause = f"it has {grid}, where most have {usual[row.zone]}"
            faults.append(Fault(row.file, cause, "Give each radar setting its own project"))
    return sequences.loc[kept], faults


def _usual_grid(sequences: pd.DataFrame) -> Grid:
    """The commonest shape, at its median rotation time."""
    shapes = sequences.groupby(["ny", "nx", sequences.dx_m.round(2)])
    commonest = max((rows for _, rows in shapes), key=len)
    return _grid_of(commonest.sort_values("rotation_time_s").iloc[len(commonest) // 2])


def _grid_of(row: object) -> Grid:
    return Grid(**{field.name: getattr(row, field.name) for field in fields(Grid)})


def label_and_split(
    sequences: pd.DataFrame, labels: pd.DataFrame, labelling: Labelling
) -> pd.DataFrame:
    """The sequences that have a label, with `hs`, `wind_speed`, `block` and `split`."""
    times = sequences.time.to_numpy("M8[ms]")

    def matched(name: str) -> Array:
        known = labels.dropna(subset=name)
        return match_labels(
            times, known.time.to_numpy("M8[ms]"), known[name].to_numpy(), labelling.match
        )

    block, split = split_by_time(times, labelling.split)
    if labelling.split.test_by == "zone":
        split = split_by_zone(times, sequences.zone.to_numpy(), split)
    # A model is no more real than the least real thing that it learnt from.
    simulated = sequences.simulated | labels.simulated.any()
    examples = sequences.assign(
        hs=matched("hs"),
        wind_speed=matched("wind_speed"),
        block=block,
        split=split,
        simulated=simulated,
    )
    return examples.dropna(subset="hs")[EXAMPLE_COLUMNS]


def favouring_repaired(examples: pd.DataFrame, labelling: Labelling) -> pd.DataFrame:
    """Thinned before a repair, so that the radar as it now is makes most of training, and judges.

    The earlier recordings that stay are spread evenly over their heights.
    """
    repaired = labelling.data.repaired
    if repaired is None or not (examples.time >= repaired).any():
        return examples
    before, after = examples[examples.time < repaired], examples[examples.time >= repaired]
    before = before[~before.split.isin({"test", "validation"} & set(after.split))]
    heights = before[before.split == "train"].groupby("time").hs.first().sort_values()
    count = after.time.nunique()
    wanted = min(max(count // 2, 2 * labelling.data.fewest_recordings - count, 1), len(heights))
    kept = heights.index[np.linspace(len(heights) - 1, 0, wanted).round().astype(int)]
    return pd.concat([before[(before.split != "train") | before.time.isin(kept)], after])


def require_overlap(recordings: pd.DataFrame, labels: pd.DataFrame, labelling: Labelling) -> None:
    """Stop, before any costly work, if the raw data cannot make a dataset."""
    if recordings.empty:
        raise TooLittleDataError("No file in data/raw/radar is usable. Run `wavelens check`.")
    if labels.empty:
        raise TooLittleDataError("There are no usable labels. Put buoy files in data/raw/buoy.")
    marks = pd.concat([recordings.simulated, labels.simulated])
    # Simulated radar under real labels is a replayed record, and is meant.
    replayed = recordings.simulated.all() and not labels.simulated.any()
    if not replayed:
        labelling.data.require_one_origin(marks, "data/raw/radar and data/raw/buoy")
    examples = label_and_split(recordings, labels, labelling)
    if examples.time.nunique() < labelling.data.fewest_recordings <= recordings.time.nunique():
        raise TooLittleDataError(
            f"Only {examples.time.nunique()} recordings have a label within "
            f"{labelling.match.tolerance_min:g} minutes; training needs "
            f"{labelling.data.fewest_recordings}. "
            f"The radar covers {period(recordings)} and the buoy {period(labels)}."
        )
    require_enough(examples, labelling)


def require_enough(examples: pd.DataFrame, labelling: Labelling) -> None:
    """Stop unless there are enough labelled recordings, and some on each side of the split."""
    count = examples.time.nunique()
    if count < labelling.data.fewest_recordings:
        raise TooLittleDataError(
            f"Too little usable data: {count} labelled recordings, where training needs "
            f"{labelling.data.fewest_recordings} (data.fewest_recordings). "
            "Add more, or run `wavelens check` to see what was left out."
        )
    if empty := {"train", "validation", "test"} - set(examples.split):
        raise TooLittleDataError(
            f"Too little usable data: {period(examples)} holds no {min(empty)} block. "
            "Add recordings from more days, or lower split.block_hours."
        )


def period(table: pd.DataFrame) -> str:
    return f"{table.time.min():%Y-%m-%d %H:%M} to {table.time.max():%Y-%m-%d %H:%M} UTC"
