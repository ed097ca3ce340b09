from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from wavelens.errors import WavelensError
from wavelens.project.layout import TEMPLATE
from wavelens.settings import Params
from wavelens.wave_height.settings import PRESETS


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "params.yaml").write_text(text)
        return Params.load(tmp_path / "params.yaml")

    return load


def test_the_template_states_the_defaults():
    assert Params.load(TEMPLATE / "params.yaml") == Params()


def test_a_preset_fills_what_is_not_given(load):
    params = load("wave_height: {preset: paper, epochs: 400, heads: null, learning_rate: 1e-4}")
    assert params.wave_height == replace(PRESETS["paper"], epochs=400, learning_rate=1e-4)


def test_a_choice_of_words_takes_any_case_and_a_name_keeps_its_own(load):
    params = load("wave_height: {preset: Paper}\nbuoy: {height_unit: CM, station: Berth B}")
    assert (params.wave_height, params.buoy.height_unit) == (PRESETS["paper"], "cm")
    assert params.buoy.station == "Berth B"


def test_a_zone_offset_stays_text(load):
    assert load("buoy:\n  timezone: +10:00\n  station: 42040").buoy.station == "42040"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sight: {}", "sight is not a setting"),
        ("site: {depht_m: 3}", "site.depht_m is not a setting"),
        ("wave_height: {epohcs: null}", "wave_height.epohcs is not a setting"),
        ("radar: {zones: {1: {range_m: 9, bearing_deg: 0, size: 3}}}", "zones.1.size is not"),
        ("wave_height: {preset: best}", "preset must be default or paper"),
        ("wave_height: {heads: 5}", "multiple of heads"),
        ("wave_height: {features: [kz]}", "no 'kz'"),
        ("wave_height: {points: 2048}", "at most extract.points"),
        ("site: {depth_m: -1}", "depth_m must be above 0"),
        ("site: {depth_m: .inf}", "finite"),
        ("site: [", "not valid YAML"),
        ("site: {}\nsite: {}", "duplicate key"),
    ],
)
def test_a_wrong_setting_is_named(load, text, words):
    with pytest.raises(WavelensError, match=words):
        load(text)


def test_the_reference_gives_the_meaning_of_every_setting():
    page = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    for name, section in Params():
        (listed,) = [part for part in page.split("## ") if part.startswith(f"{name}\n")]
        keys = set(getattr(section, "__dict__", ())) - {"others"}
        assert [key for key in keys if f"| `{key}` |" not in listed] == []


def test_an_override_fills_an_empty_section_and_names_a_wrong_one(tmp_path):
    (path := tmp_path / "params.yaml").write_text("radar: {arrays: null}\nbuoy: UTC")
    with pytest.raises(WavelensError, match="buoy must be a section"):
        Params.load(path, {"radar.arrays.cell_size_m": 5, "buoy.station": "A"})


def test_the_template_names_every_setting_so_that_an_experiment_can_set_it():
    template = YAML(typ="safe").load(TEMPLATE / "params.yaml")
    named = {name: getattr(section, "__dict__", section) for name, section in Params()}
    sections = {name: set(section) - {"others"} for name, section in named.items()}
    assert {name: set(section) for name, section in template.items()} == sections
