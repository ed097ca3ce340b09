"""What each release stored still opens, and gives the answers that it gave then.

A folder of tests/released holds what that release stored anew, all of simulated data: its
params.yaml, retraining state and tiny models, with their `answers`. Add one when a format changes.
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
from wavelens.wave_height.settings import PRESETS

RELEASED = Path(__file__).with_name("released")


def each(pattern):
    paths = sorted(RELEASED.glob(f"*/{pattern}"))
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.name}"
    )


def answers_then(model):
    return json.loads(model.with_name("answers.json").read_text())[model.name]


@each("wave_height*")
def test_a_wave_height_model_gives_the_same_answers(path, tmp_path):
    then, now = answers_then(path), Workspace(tmp_path).predict(RELEASED / "sea.nc", path)
    assert now.loc[0, list(then)].to_dict() == pytest.approx(then, rel=0.003)


@each("internal_waves")
def test_an_internal_waves_model_gives_the_same_answers(path, tmp_path):
    waves = arcs((200, 240), 0, [0, 24, 44])
    write_tiff(tmp_path / "scene.tif", (speckle(waves.shape) * (1 + 0.6 * waves)).astype("u2"))
    now = Workspace(tmp_path).segment(tmp_path / "scene.tif", tmp_path / "out", path)
    then = answers_then(path)  # with bfloat16, which only some CPUs have
    assert now.loc[0, list(then)].to_dict() == pytest.approx(then, rel=0.03)


@each("params.yaml")
def test_settings_open(path):
    assert Params.load(path).retrain.new_recordings == 50


def test_a_setting_opens_under_its_earlier_name(tmp_path):
    (tmp_path / "params.yaml").write_text("wave_height: {linear_law: false}")
    assert PRESETS["default"].calibrated
    assert not Params.load(tmp_path / "params.yaml").wave_height.calibrated


@each("retrain.json")
def test_state_opens_whole(path, tmp_path):
    (project := Project(tmp_path)).state.mkdir()
    shutil.copy(path, project.state)
    assert vars(State.load(project)) == json.loads(path.read_text())
