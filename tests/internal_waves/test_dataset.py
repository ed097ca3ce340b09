import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sar_files import write_tiff

from wavelens.internal_waves.dataset import index_scenes, split_of


def test_every_fault_is_listed_and_the_rest_is_kept(raw_sar, tmp_path):
    folder = shutil.copytree(raw_sar, tmp_path / "sar")
    (folder / "masks/scene_1.tif").unlink()
    (folder / "images/scene_2.tif").unlink()
    (folder / "images/scene_3.tif").write_bytes(b"")
    shutil.copy(folder / "images/scene_4.tif", folder / "images/scene_4.tiff")
    write_tiff(folder / "images/scene_5.tif", np.zeros((128, 128), np.uint8))
    for bystander in (".DS_Store", "README.md", "scene_6.tif.aux.xml"):
        (folder / "images" / bystander).touch()
    scenes, faults = index_scenes(folder)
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
    scenes, faults = index_scenes(tmp_path)
    assert scenes[scenes["simulated"] & (scenes["split"] == "test")].empty
    assert faults == []


def test_splits_have_their_shares():
    counts = Counter(split_of(f"scene_{number}") for number in range(4000))
    assert counts == pytest.approx({"train": 3000, "validation": 400, "test": 600}, rel=0.1)


def test_indexing_needs_no_torch():
    code = "import sys, wavelens.internal_waves.dataset; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
