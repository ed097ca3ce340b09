import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from sar_files import write_tiff

from wavelens.cache import Cache
from wavelens.internal_waves import dataset
from wavelens.internal_waves.dataset import SceneStore


def test_every_fault_is_listed_and_the_rest_is_kept(raw_sar, tmp_path):
    folder = shutil.copytree(raw_sar, tmp_path / "sar")
    (folder / "masks/scene_1.tif").unlink()
    (folder / "images/scene_2.tif").unlink()
    (folder / "images/scene_3.tif").write_bytes(b"")
    shutil.copy(folder / "images/scene_4.tif", folder / "images/scene_4.tiff")
    write_tiff(folder / "images/scene_5.tif", np.zeros((128, 128), np.uint8))
    for bystander in (".DS_Store", "README.md", "scene_6.tif.aux.xml"):
        (folder / "images" / bystander).touch()
    scenes, faults = SceneStore(folder, tmp_path / "shards").index(75, Cache())
    assert {Path(fault.file).stem: fault.cause for fault in faults} == {
        "scene_1": "it has no mask",
        "scene_2": "it has no image",
        "scene_3": "the file is empty",
        "scene_4": "scene_4.tiff has the same stem",
        "scene_5": "it is blank or all no-data",
    }
    assert len(scenes) == 19
    assert scenes.iloc[0][["image", "simulated"]].tolist() == ["images/scene_0.tif", False]


def test_no_data_gives_an_empty_index(tmp_path):
    scenes, faults = SceneStore(tmp_path, tmp_path).index(75, Cache())
    assert scenes[scenes["simulated"] & (scenes["split"] == "test")].empty
    assert faults == []


def test_only_a_changed_scene_is_decoded_and_the_shards_do_without_the_files(
    raw_sar, tmp_path, monkeypatch
):
    store = SceneStore(shutil.copytree(raw_sar, tmp_path / "sar"), tmp_path / "shards")
    store.update(75, Cache())
    decoded, read_pair = [], dataset.read_pair
    monkeypatch.setattr(dataset, "read_pair", lambda *a: decoded.append(a[0].stem) or read_pair(*a))
    write_tiff(store.raw / "masks/scene_7.tif", np.zeros((128, 128), np.uint8))
    scenes, _ = store.update(75, Cache())
    assert (decoded, len(list(store.shards.iterdir()))) == (["scene_7"], 24)

    from_files = list(SceneStore(store.raw, tmp_path).examples(scenes, 75))
    shutil.rmtree(store.raw)
    np.testing.assert_equal(
        list(map(vars, store.examples(scenes, 75))), list(map(vars, from_files))
    )


def test_a_scene_without_waves_needs_no_mask(raw_sar, tmp_path):
    shutil.copytree(raw_sar / "images", tmp_path / "no_waves")
    scenes, faults = SceneStore(tmp_path, tmp_path / "shards").index(75, Cache())
    assert (len(scenes), scenes.wave_share.max(), faults) == (24, 0, [])


def test_indexing_needs_no_torch():
    code = "import sys, wavelens.internal_waves.dataset; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
