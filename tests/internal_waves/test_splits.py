from collections import Counter

import numpy as np
import pytest
from PIL import Image
from sar_files import arcs, speckle, utm, write_tiff

from wavelens.cache import Cache
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.splits import side_of


def sea(seed):
    waves = arcs((128, 128), 50 * seed, [-20, 4 + seed, 30])
    return (speckle(waves.shape, seed=seed) * (1 + 0.4 * waves)).astype(np.uint16)


def index(folder):
    scenes, faults = SceneStore(folder, folder / "shards").index(75, Cache())
    assert faults == []
    return scenes.set_index("scene")


def names_on(side):
    return (name for n in range(999) if side_of(name := f"sea{n}x") == side)


def test_the_sides_have_their_shares():
    counts = Counter(side_of(f"scene_{number}") for number in range(4000))
    assert counts == pytest.approx({"train": 3000, "validation": 400, "test": 600}, rel=0.1)


def test_a_copy_under_a_test_scenes_name_stays_in_training(tmp_path):
    learnt, (copy, other, *_) = next(names_on("train")), names_on("test")
    write_tiff(tmp_path / f"no_waves/{learnt}.tif", sea(1))
    Image.fromarray((sea(1).T // 2).astype(np.uint8)).save(tmp_path / f"no_waves/{copy}.jpg")
    write_tiff(tmp_path / f"no_waves/{other}.tif", sea(2))
    assert index(tmp_path).split.to_dict() == {learnt: "train", copy: "train", other: "test"}


@pytest.mark.parametrize(
    "pattern", ["luzon_tile{}", "luzon_r1_c{}", "luzon_0_{}", "luzon ({})", "{}_20190323T114517"]
)
def test_tiles_of_one_acquisition_stay_together(pattern, tmp_path):
    for number in range(1, 9):
        write_tiff(tmp_path / f"no_waves/{pattern.format(number)}.tif", sea(number))
    write_tiff(tmp_path / "no_waves/lombok.tif", sea(0))
    assert sorted(index(tmp_path).acquisition.value_counts()) == [1, 8]


def test_tiles_that_adjoin_on_the_map_stay_together_whatever_their_names(tmp_path):
    for seed, (name, tiles_east) in enumerate({"a": 0, "b": 1, "c": 2, "far": 5}.items()):
        place = utm(75, east=600_000 + tiles_east * 128 * 75)
        write_tiff(tmp_path / f"no_waves/{name}.tif", sea(seed), **place)
    assert index(tmp_path).acquisition.tolist() == ["a", "a", "a", "far"]
