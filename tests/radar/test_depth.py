from dataclasses import replace

import numpy as np
import pytest
from seas import PAPER, ROUGH, record_of, simulated

from wavelens.common.qartod import PASS, SUSPECT
from wavelens.radar.current import combine_currents
from wavelens.radar.depth import combine_depths
from wavelens.radar.quality import judge
from wavelens.radar.settings import Site

TIDAL = replace(ROUGH, hs=2, current_speed=0.71, current_direction=45)


def zones(depth_m, stated_m, sea=TIDAL):
    station = replace(PAPER, site=Site(antenna_height_m=50, depth_m=depth_m))
    return [record_of(simulated(sea, zone, station), stated_m) for zone in (1, 2)]


@pytest.mark.parametrize("depth_m", [6, 12, 24])
def test_the_waves_show_the_depth(depth_m):
    found = combine_depths([zone.depth for zone in zones(depth_m, None)])
    assert found == pytest.approx(depth_m, rel=0.1)


def test_deep_water_gives_no_depth_and_a_good_current():
    deep = zones(300, None)
    assert np.isnan(combine_depths([zone.depth for zone in deep]))
    speed, _ = combine_currents([zone.current for zone in deep]).speed_and_direction
    assert speed == pytest.approx(0.71, abs=0.05)


@pytest.mark.parametrize("tide_m", [-2, 2])
def test_a_tide_is_not_taken_for_a_current(tide_m):
    tidal = zones(12, 12, replace(TIDAL, tide_m=tide_m))
    speed, _ = combine_currents([zone.current for zone in tidal]).speed_and_direction
    assert speed == pytest.approx(0.71, abs=0.06)
    assert {judge(zone).quality for zone in tidal} == {PASS}


@pytest.mark.parametrize(
    ("depth_m", "stated_m", "shown"), [(12, 39, "about 12 m"), (300, 10, "over")]
)
def test_a_depth_that_the_waves_contradict_is_flagged(depth_m, stated_m, shown):
    verdict = judge(zones(depth_m, stated_m)[1])
    assert verdict.quality == SUSPECT
    assert f"the waves show a depth of {shown}" in verdict.reason
