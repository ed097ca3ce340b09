from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from seas import record_of, simulated

from wavelens.errors import WavelensError
from wavelens.pipeline.shards import Shards
from wavelens.wave_height.records import header_row

DAY_MS = 86_400_000


@pytest.fixture(scope="module")
def records():
    """Two on each of three days."""
    kinds = record_of(simulated(), None), record_of(simulated(zone=1, fault="rain"), None)
    return [
        replace(kinds[n % 2], time_ms=n * DAY_MS // 2, digest=str(n), file=f"{n}.nc")
        for n in range(6)
    ]


def update(folder, records, recipe=b"a"):
    """Returns the digests that had to be extracted."""
    extracted = []

    def extract(rows):
        extracted.extend(rows.digest)
        return (record for record in records if record.digest in extracted)

    Shards(folder).update(pd.DataFrame(map(header_row, records)), recipe, extract)
    return extracted


def test_records_come_back_as_they_were(records, tmp_path):
    update(tmp_path, records)
    sequences = Shards(tmp_path).sequences()
    assert sequences.quality.tolist() == [1, 4] * 3
    read = Shards(tmp_path).records(sequences[1:])
    np.testing.assert_equal(list(map(asdict, read)), list(map(asdict, records[1:])))
    points = pd.read_parquet(tmp_path / "1970-01-02.parquet").points[0]
    assert np.stack(points).tolist() == records[0].points.tolist()


def test_only_what_is_new_is_extracted_and_only_its_day_is_written(records, tmp_path):
    def written():
        return {file.stem[-2:]: file.stat().st_mtime_ns for file in tmp_path.iterdir()}

    assert update(tmp_path, records[:5]) == list("01234")
    before = written()
    assert update(tmp_path, records) == ["5"]
    assert [day for day in before if written()[day] != before[day]] == ["03"]

    assert update(tmp_path, records[3:]) == []
    assert (sorted(written()), Shards(tmp_path).sequences().digest.tolist()) == (
        ["02", "03"],
        list("345"),
    )
    (tmp_path / "1970-01-02.parquet").write_bytes(b"PAR1")
    assert update(tmp_path, records[3:]) == ["3"]
    assert update(tmp_path, records[3:], recipe=b"b") == list("345")


def test_points_that_are_not_finite_are_never_stored(records, tmp_path):
    with pytest.raises(WavelensError, match="table of points"):
        update(tmp_path, [replace(records[0], points=records[0].points + np.inf)])
    assert not list(tmp_path.iterdir())
