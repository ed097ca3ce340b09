"""What each release stored still opens, and gives the answers that it gave then.

A folder of tests/released holds what that release stored anew, all of simulated data: its
params.yaml, retraining state and tiny models, with their `answers`. Add one when a format changes.
"""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from ruamel.yaml import YAML
from sar_files import arcs, speckle, write_tiff

from wavelens.api import Workspace
from wavelens.project import Project
from wavelens.project.layout import TEMPLATE
from wavelens.settings import Params
from wavelens.unattended.state import State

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


@each("served.py")
def test_the_script_of_a_registered_model_runs_against_this_release(path, tmp_path):
    waves = arcs((200, 240), 0, [0, 24, 44])
    scene = write_tiff(
        tmp_path / "scene.tif", (speckle(waves.shape) * (1 + 0.6 * waves)).astype("u2")
    )
    for task, file, column in (
        ("wave_height", RELEASED / "sea.nc", "hs"),
        ("internal_waves", scene, "crests"),
    ):
        served, model = runpy.run_path(path)["ServedModel"](), RELEASED / "0.1.0" / task
        served.load_context(SimpleNamespace(artifacts={"model": model}))
        answer = served.predict(None, pd.DataFrame({"path": [file]}))
        assert answer[column][0] == pytest.approx(answers_then(model)[column], rel=0.003)


@each("params.yaml")
def test_settings_open(path):
    assert Params.load(path).retrain.new_recordings == 50


@each("retrain.json")
def test_state_opens_whole(path, tmp_path):
    (project := Project(tmp_path)).state.mkdir()
    shutil.copy(path, project.state)
    assert vars(State.load(project)) == json.loads(path.read_text())


@each("dvc.yaml")
def test_a_projects_layout_is_migrated_with_its_users_edits(path, tmp_path):
    own_stage = "stages:\n  backup:  # mine\n    cmd: cp -r models /backup\n"
    (tmp_path / "dvc.yaml").write_text(path.read_text().replace("stages:\n", own_stage))
    settings = (
        path.with_name("params.yaml").read_text().replace("depth_m: 39", "depth_m: 12  # ours")
    )
    (tmp_path / "params.yaml").write_text(
        settings.replace("  qk_norm: null", "  linear_law: false")
    )
    (tmp_path / ".wavelens-version").write_text(path.parent.name)

    params = Workspace(tmp_path).params
    assert (params.site.depth_m, params.wave_height.calibrated) == (12, False)
    assert "# ours" in (tmp_path / "params.yaml").read_text()
    assert own_stage in (tmp_path / "dvc.yaml").read_text()
    ours, template = (YAML(typ="safe").load(each / "dvc.yaml") for each in (tmp_path, TEMPLATE))
    del ours["stages"]["backup"]
    assert ours == template
    ours, template = (YAML(typ="safe").load(each / "params.yaml") for each in (tmp_path, TEMPLATE))
    assert {name: set(ours[name]) for name in ours} == {n: set(template[n]) for n in template}
