"""One buoy file of any format to a record."""

import codecs
import re
from itertools import islice
from pathlib import Path

from wavelens.buoy.files import read_content
from wavelens.buoy.formats.datawell import read_datawell
from wavelens.buoy.formats.delimited import read_delimited
from wavelens.buoy.formats.instruments import instrument_reader, read_instrument
from wavelens.buoy.formats.spotter import read_spotter
from wavelens.buoy.formats.workbook import is_workbook, sheets_of
from wavelens.buoy.record import BuoyRecord, ContentError, excerpt
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.cells import lines_of

# A header is looked for only this far in, so that a wrong file is refused at once.
_HEAD_LINES, _HEAD_BYTES = 200, 100_000
_NETCDF_MAGIC = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def read_record(path: Path, settings: BuoySettings) -> BuoyRecord:
    """Tell a buoy file's format by its content, and read it."""
    content = read_content(path)
    if content.startswith(_NETCDF_MAGIC):
        from wavelens.buoy.formats.netcdf import read_netcdf  # xarray is slow to import

        return read_netcdf(content, settings)

    if is_workbook(content):
        return _read_workbook(content, path, settings)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    return _read_text(content, path, settings)


def _read_workbook(content: bytes, path: Path, settings: BuoySettings) -> BuoyRecord:
    records, troubles = {}, []
    for name, sheet in sheets_of(content).items():
        try:
            records[name] = _read_text(sheet, path, settings)
        except ContentError as error:
            troubles.append((len(sheet), error))
    if len(records) > 1:
        cause = f"several of its sheets hold heights: {excerpt(', '.join(records))}"
        raise ContentError(cause, "Save each that you want as a file of its own")
    if not records:
        raise max(troubles, key=lambda trouble: trouble[0])[1]
    return records.popitem()[1]


def _read_text(content: bytes, path: Path, settings: BuoySettings) -> BuoyRecord:
    head = list(islice(lines_of(content[:_HEAD_BYTES]), _HEAD_LINES))
    start = "".join(head).lstrip()
    if not start:
        raise ContentError("it is empty", "Fetch it again, or remove it")
    if "\0" in start[:1000]:
        raise ContentError(
            "it is neither netCDF nor UTF-8 text", "Give a buoy file; save a table as CSV UTF-8"
        )
    if start.startswith("<"):
        raise ContentError(
            "it is a web page (HTML or XML), as a failed download leaves", "Download it again"
        )
    if re.match(r"\{|\[\s*[{\]]", start):
        return read_spotter(content, settings)
    if reader := instrument_reader(path.name, start):
        return read_instrument(reader, content, path.name, settings)
    if ".his" in map(str.lower, path.suffixes):
        return read_datawell(content, head, settings)
    return read_delimited(content, head, path.name, settings)
