"""Spreadsheet workbooks, as the text of their sheets."""

import io
import zipfile

import pandas as pd

from wavelens.buoy.files import require_within_limit

OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    """Any other zip has been unpacked by now."""
    return content.startswith((b"PK\x03\x04", OLD_EXCEL_MAGIC))


def sheets_of(content: bytes) -> dict[str, bytes]:
    """Each sheet as tab-separated text, by its name."""
    if not content.startswith(OLD_EXCEL_MAGIC):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require_within_limit(sum(member.file_size for member in archive.infolist()))
    sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, engine="calamine")
    return {
        name: sheet.to_csv(sep="\t", header=False, index=False).encode()
        for name, sheet in sheets.items()
    }
