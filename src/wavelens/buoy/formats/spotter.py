"""Sofar Spotter's JSON: a list of waves, and one of winds, under `data`."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from wavelens.buoy.names import parse_heading
from wavelens.buoy.record import BuoyRecord, ContentError
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.measures import to_record
from wavelens.buoy.text.table import Table, useful_positions
from wavelens.buoy.text.time_columns import tells_time


def read_spotter(content: bytes, settings: BuoySettings) -> BuoyRecord:
    """Read the waves, each with the wind of the same timestamp."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ContentError(f"its JSON is broken ({error})", "Download it again") from error
    data = document.get("data", document) if isinstance(document, dict) else document
    data = data if isinstance(data, dict) else {"waves": data}
    waves = _as_text(data.get("waves"))
    winds = _as_text(data.get("wind"))
    if "timestamp" in waves and {"timestamp", "speed", "direction"} <= set(winds):
        winds = winds.drop_duplicates("timestamp").set_index("timestamp")
        for name in ("speed", "direction"):
            waves[f"wind {name}"] = waves["timestamp"].map(winds[name]).fillna("").astype("str")
    if data.get("spotterId"):
        waves["spotterId"] = str(data["spotterId"])

    headings = [parse_heading(name) for name in waves]
    if not tells_time(headings) or not any(heading.quantity == "hs" for heading in headings):
        raise ContentError(
            "its JSON has no data.waves entries with a timestamp and a significantWaveHeight",
            "Give a response of Spotter's wave-data API for a period that has data, or a CSV",
        )
    cells = waves.set_axis(range(len(headings)), axis="columns")[useful_positions(headings)]
    table = Table(headings, cells, pd.Series(False, index=cells.index), row_word="entry")
    return to_record(table, replace(settings, height_unit="m"))


def _as_text(entries: Any) -> pd.DataFrame:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return pd.DataFrame()
    frame = pd.DataFrame(entries, index=range(1, len(entries) + 1), dtype=object)
    return frame.astype("str").fillna("").apply(lambda cells: cells.str.strip())
