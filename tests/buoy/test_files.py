import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest

from wavelens.buoy import files
from wavelens.buoy.text import cells

TABLE = b"time,hs\n2024-01-31T00:00Z,1.5\n"


def zipped(content, names=("buoy.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


each_packer = pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zstd, zipped]
)


@each_packer
def test_compressed_file_is_read_whatever_its_name(read, pack):
    assert read.labels(pack(TABLE))["hs"].tolist() == [1.5]


@each_packer
def test_archive_cut_short_is_refused(read, pack):
    assert "cut short" in read.refusal(pack(TABLE)[:-6])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd, zipped])
def test_size_is_bounded_after_unpacking(read, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    assert "more than 1 MiB" in read.refusal(pack(TABLE + b" " * 2**20))


def test_lines_are_bounded(read, monkeypatch):
    monkeypatch.setattr(cells, "MAX_LINES", 10)
    assert "more than 10 lines" in read.refusal(TABLE + b"\n" * 10)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither netCDF nor UTF-8"),
        (b"Service unavailable", "starts 'Service unavailable'"),
        (zipped(TABLE, ["xl/workbook.xml", "xl/styles.xml"]), "cannot be read"),
        (zipped(TABLE, ["a.csv", "b.csv"]), "holds 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_kind_of_file_gets_one_line(read, content, words):
    assert words in read.refusal(content)
