import pandas as pd
import pytest

from wavelens.common.files import list_files, replacing, write_csv


def test_times_are_iso_and_text_is_never_a_formula(tmp_path):
    times = pd.to_datetime(["2024-01-10 00:00:00.0", "2024-01-10 10:00:00.25", None], utc=True)
    table = pd.DataFrame({"time": times, "file": ["=1+1.nc", "a-b", "c"], "bias": [-1.0, 2.0, 3.0]})
    write_csv(table.set_axis([7, 7, 2]), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[1:] == [
        "2024-01-10T00:00:00Z,'=1+1.nc,-1.0",
        "2024-01-10T10:00:00.250Z,a-b,2.0",
        ",c,3.0",
    ]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "a") as scratch:
            scratch.write_text("half")
            raise OSError

    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError):  # noqa: PT011
        write_half()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


def test_folders_are_listed_by_name_without_their_bystanders(tmp_path):
    for name in ("b.nc", "a/z.nc", ".DS_Store", "README.md", "a/._z.nc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_files([tmp_path, tmp_path / "b.nc"]) == [tmp_path / "a/z.nc", tmp_path / "b.nc"]
