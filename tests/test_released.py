"""What each release stored still opens, and gives the answers that it gave then.

A folder of tests/released holds that release's params.yaml and retraining state, two tiny models
and a recording, all of simulated data, and its own `answers`. Add one whenever a format changes.
"""

import json
import shutil
from pathlib import Path

import pytest
from sar_files import arcs, speckle, write_tiff

from wavelens.api import Workspace
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.unattended.state import State

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def answers(release, folder):
    waves = arcs((200, 240), 0, [0, 24, 44])
    write_tiff(folder / "scene.tif", (speckle(waves.shape) * (1 + 0.6 * waves)).astype("u2"))

    workspace = Workspace(folder)
    sea = workspace.predict(release / "sea.nc", release / "wave_height")
    scene = workspace.segment(folder / "scene.tif", folder / "out", release / "internal_waves")
    return {
        "sea": sea.loc[0, ["hs", "hs_low", "hs_high", "tp", "direction"]].to_dict(),
        "scene": scene.loc[0, ["wave_share", "crests", "crest_length_km"]].to_dict(),
    }


def test_models_give_the_same_answers(release, tmp_path):
    then, now = json.loads((release / "answers.json").read_text()), answers(release, tmp_path)
    assert now["sea"] == pytest.approx(then["sea"], rel=0.003)
    assert now["scene"] == pytest.approx(then["scene"], rel=0.03)  # bfloat16 on some CPUs only


def test_settings_and_state_open_whole(release, tmp_path):
    assert Params.load(release / "params.yaml").retrain.new_recordings == 50
    (project := Project(tmp_path)).state.mkdir()
    shutil.copy(release / "retrain.json", project.state)
    stored = json.loads((release / "retrain.json").read_text())
    assert vars(State.load(project)) == stored
