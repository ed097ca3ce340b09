"""Instruments' own files, through wavespectra."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from wavelens.buoy.record import BuoyRecord, ContentError, tidy_rows
from wavelens.buoy.settings import BuoySettings, fixed_zone
from wavelens.buoy.text.times import to_utc

# From a file's text and name: rows with a clock's `time`, and the zone that the file states.
Reader = Callable[[str, str], tuple[pd.DataFrame, str]]


def instrument_reader(name: str, start: str) -> Reader | None:
    if re.match(r"TRIAXYS BUOY (DATA )?REPORT", start) and "SPECTRUM" in start:
        return _triaxys
    if re.search(r"^\$PNOR", start, re.MULTILINE):
        return _nortek
    if re.match(r"#?YY(YY)? +MM +DD +hh +(mm +)?(0?\.\d|Sep_Freq)", start):
        return _ndbc_spectra
    return _datawell if ".spt" in name.lower() else None


def read_instrument(
    reader: Reader, content: bytes, name: str, settings: BuoySettings
) -> BuoyRecord:
    found, stated = reader(content.decode("utf-8-sig", errors="replace"), name)
    unsaid = pd.Series(pd.NaT, found.index, "m8[us]")
    times = to_utc(found["time"].dt.as_unit("us"), unsaid, fixed_zone(stated) or settings.zone)
    return BuoyRecord(tidy_rows(found.assign(time=times)))


def _triaxys(text: str, _name: str) -> tuple[pd.DataFrame, str]:
    from wavespectra import read_triaxys

    if "FREQUENCY SPACING" not in text:  # which wavespectra needs, though the rows say it too
        first, second = map(float, re.findall(r"^\s*(\d\.\d+)\s", text, re.MULTILINE)[:2])
        spacing = f"INITIAL FREQUENCY = {first}\nFREQUENCY SPACING = {second - first - 1e-12}\n"
        text = spacing + text
    zone = re.search(r"DATE.*\((.*)\)", text)
    return _parameters(_from_file(text, read_triaxys)), zone[1] if zone else ""


def _datawell(text: str, name: str) -> tuple[pd.DataFrame, str]:
    from wavespectra import read_datawell

    stamp = re.search(r"(\d{4}-\d\d-\d\dT\d\d)[h:_-]?(\d\d)(Z?)", name)
    if not stamp:
        remedy = "Name it as Datawell does, like buoy}2024-01-31T06h00Z.spt"
        raise ContentError("a Datawell spectrum has its time only in its name", remedy)
    spectra = _from_file(text, read_datawell, f"buoy}}{stamp[1]}h{stamp[2]}Z.spt")
    # The buoy's own height is from more than the bands that it sends.
    return _parameters(spectra).assign(hs=spectra["hs"].item()), stamp[3]


def _nortek(text: str, _name: str) -> tuple[pd.DataFrame, str]:
    from wavespectra.input.awac import parse_awac_nmnea_wave_parameters

    # A logger's file may end within a sentence, and Nortek marks a failed burst by its last field.
    whole = re.findall(r"\$PNORW(?:,[^,*\n]*){20},0+\*", text)
    if not whole:
        raise ContentError("it holds no good $PNORW sentence", "Export its wave parameters too")
    waves = pd.DataFrame(parse_awac_nmnea_wave_parameters(whole))
    found = waves.rename(columns={"Hm0": "hs", "Tp": "tp", "Tm02": "tz", "DirTp": "direction"})
    return found.assign(time=pd.to_datetime(waves["timestamp"], format="%m%d%y%H%M%S")), ""


def _ndbc_spectra(text: str, _name: str) -> tuple[pd.DataFrame, str]:
    from wavespectra import read_ndbc_ascii

    spectra = _from_file(text, read_ndbc_ascii)
    return _parameters(spectra.where(spectra["efth"].max(["freq", "dir"]) < 999, drop=True)), "UTC"


def _from_file(text: str, read: Callable[[str], Any], name: str = "spectra") -> Any:
    """wavespectra opens only paths, and unpacks nothing."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, name)).write_text(text, encoding="ascii", errors="replace")
        return read(str(file))


def _parameters(spectra: Any) -> pd.DataFrame:
    spec = spectra["efth"].spec
    found = {"hs": spec.hs(tail=False), "tp": spec.tp(smooth=False), "tz": spec.tm02()}
    if spectra.sizes.get("dir", 1) > 1:
        found["direction"] = spec.dpm()
    columns = {name: each.to_numpy().ravel().round(4) for name, each in found.items()}
    return pd.DataFrame({"time": pd.to_datetime(spectra["time"].to_numpy()), **columns})
