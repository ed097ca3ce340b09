from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from seas import PAPER, ROUGH, record_of, simulated

from wavelens.radar.dispersion import fit_shell, group_speed, intrinsic_frequency
from wavelens.radar.extraction import points_of
from wavelens.radar.sequence import Grid
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.imaging import visible
from wavelens.radar.simulator.surface import sea_surface


def test_dispersion_has_its_deep_and_shallow_limits():
    k = np.array([2 * np.pi / 156.1])
    assert 2 * np.pi / intrinsic_frequency(k, 5000) == pytest.approx(10, rel=1e-3)
    assert group_speed(k, 5000) == pytest.approx(15.61 / 2, rel=1e-3)
    assert group_speed(k, 0.5) == pytest.approx(np.sqrt(9.81 * 0.5), rel=1e-3)


@pytest.mark.parametrize(("hs", "tp"), [(0.5, 4.5), (2, 8), (8, 12)])
def test_four_sigma_is_the_wave_height(hs, tp):
    sea = SeaState(hs=hs, tp=tp, direction=30, second_share=0.3)
    surface = sea_surface(sea, 39, 256, 7.5, 16, 2.5, np.random.default_rng(0))
    assert 4 * surface.std() == pytest.approx(hs, rel=0.05)


def test_a_crest_shades_as_far_as_geometry_says():
    distance = np.arange(1000.0, 3000)
    elevation = np.where(distance == 2000, 2.0, 0)
    hidden = distance[~visible((elevation - 50) / distance)]
    assert (hidden.min(), hidden.max()) == (2001, int(2000 * 50 / 48))


def test_the_image_shows_the_period_direction_and_current():
    sea = replace(ROUGH, direction=60, current_speed=1.0, current_direction=270)
    record = record_of(simulated(sea, station=PAPER))
    kx, ky, omega, power = points_of(record)[:64].T
    assert np.degrees(np.arctan2(-kx @ power, -ky @ power)) == pytest.approx(60, abs=15)
    assert 2 * np.pi / np.average(omega, weights=power) == pytest.approx(8.5, abs=1.5)
    assert fit_shell(points_of(record), Grid.of(record), 39).current == pytest.approx(
        [-1, 0], abs=0.3
    )


def test_gain_shifts_brightness_as_a_logarithmic_receiver_does():
    dim, bright = (simulated(replace(ROUGH, gain_db=db)).load().mean() for db in (0, 6))
    assert bright - dim == pytest.approx(6 * 255 / 56, rel=0.02)


def test_the_climate_has_storms_and_no_shortcut_to_the_height():
    times = pd.date_range("2020-01-01", periods=4000, freq="4h")
    seas = sea_states(times, np.random.default_rng(0))
    assert 0.7 < (seas.hs < 2.5).mean() < 0.9
    assert 0.01 < (seas.hs > 4).mean() < 0.06
    assert seas.corr().hs[["wind_speed", "tp"]].between(0.3, 0.8).all()
    assert seas.gain_db.std() > 1
