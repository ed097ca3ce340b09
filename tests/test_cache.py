import sqlite3
from contextlib import closing

from wavelens.cache import Cache


def test_large_results_make_way_for_newer_ones_and_small_ones_stay(tmp_path):
    cache = Cache(tmp_path / "cache.db", budget_bytes=1e6)
    cache["header"] = [1]
    for number in range(3000):
        cache[f"record {number}"] = [bytes(10_000)]
    assert ("header" in cache, "record 0" in cache, "record 2950" in cache) == (True, False, True)
    del cache
    assert (tmp_path / "cache.db").stat().st_size < 5e6


def test_files_that_come_and_go_leave_no_growing_trace(tmp_path):
    cache = Cache(tmp_path / "cache.db")
    for number in range(4000):
        (file := tmp_path / str(number)).write_text(str(number))
        cache[cache.digest([file])] = [number]
        file.unlink()
    with closing(sqlite3.connect(tmp_path / "cache.db")) as database:
        for table in ("digests", "results"):
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] < 1500
