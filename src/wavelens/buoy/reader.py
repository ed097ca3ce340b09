"""One buoy file of any format to a record."""

import re
from itertools import islice
from pathlib import Path

from wavelens.buoy.files import read_content
from wavelens.buoy.formats.datawell import read_datawell
from wavelens.buoy.formats.delimited import read_delimited
from wavelens.buoy.formats.spotter import read_spotter
from wavelens.buoy.record import ContentError, Record
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.cells import lines_of

# A header is looked for only this far in, so that a wrong file is refused at once.
_HEAD_LINES, _HEAD_BYTES = 200, 100_000
_NETCDF_MAGIC = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def read_record(path: Path, settings: BuoySettings) -> Record:
    content = read_content(path)
    if content.startswith(_NETCDF_MAGIC):
        from wavelens.buoy.formats.netcdf import read_netcdf  # xarray is slow to import

        return read_netcdf(content, settings)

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
    if ".his" in map(str.lower, path.suffixes):
        return read_datawell(content, head, settings)
    return read_delimited(content, head, settings)
