from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from seas import PAPER, ROUGH, START, record_of, simulated

from wavelens.radar.dispersion import fit_shell, group_speed, intrinsic_frequency
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.recording import Recording
from wavelens.radar.simulator.scattering import horizon
from wavelens.radar.simulator.stations import random_basin, random_station
from wavelens.radar.simulator.surface import Surface, draw_patch


def test_dispersion_has_its_deep_and_shallow_limits():
    k = np.array([2 * np.pi / 156.1])
    assert 2 * np.pi / intrinsic_frequency(k, 5000) == pytest.approx(10, rel=1e-3)
    assert group_speed(k, 5000) == pytest.approx(15.61 / 2, rel=1e-3)
    assert group_speed(k, 0.5) == pytest.approx(np.sqrt(9.81 * 0.5), rel=1e-3)


@pytest.mark.parametrize(("hs", "tp"), [(0.5, 4.5), (2, 8), (8, 12)])
def test_four_sigma_is_the_wave_height(hs, tp):
    sea = SeaState(hs=hs, tp=tp, direction=30, second_share=0.3)
    patch = draw_patch(sea, Surface(), 39, 256, 7.5, 16, 2.5, np.random.default_rng(0))
    assert 4 * patch.elevation_m.std() == pytest.approx(hs, rel=0.05)


def test_a_crest_shades_as_far_as_geometry_says():
    distance = np.arange(1000.0, 3000)
    elevation = np.where(distance == 2000, 2.0, 0)
    sight = (elevation - 50) / distance
    hidden = distance[horizon(sight) > sight]
    assert (hidden.min(), hidden.max()) == (2001, int(2000 * 50 / 48))


def test_the_image_shows_the_period_direction_and_current():
    sea = replace(ROUGH, direction=60, current_speed=1.0, current_direction=270)
    record = record_of(simulated(sea, station=PAPER))
    kx, ky, omega, power = record.points[:64].T
    assert np.degrees(np.arctan2(-kx @ power, -ky @ power)) == pytest.approx(60, abs=15)
    assert 2 * np.pi / np.average(omega, weights=power) == pytest.approx(8.5, abs=1.5)
    assert fit_shell(record.points, record.grid, 39).current == pytest.approx([-1, 0], abs=0.3)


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


def test_second_order_crests_are_as_sharp_as_theory_says():
    """A narrow band has a skewness of three times its steepness, k sigma."""
    sea = SeaState(hs=4, tp=8, direction=30, peakedness=7)
    patch = draw_patch(sea, Surface(sharpness=1), 500, 256, 7.5, 16, 2.5, np.random.default_rng(0))
    assert skew(patch.elevation_m, axis=None) == pytest.approx(
        3 * patch.mean_k * sea.hs / 4, rel=0.15
    )


def test_range_dependent_gain_undoes_the_fall_of_the_echo():
    def fall(stc_exponent):
        imaging = Imaging(receiver=Receiver(stc_exponent=stc_exponent, clutter_db=30, span_db=70))
        frames = Recording(START, ROUGH, PAPER, (0,), imaging=imaging).sequence(2).load()
        return frames[..., :16].mean() - frames[..., -16:].mean()

    assert fall(0) - fall(4) == pytest.approx(40 * np.log10(2420 / 1580) * 255 / 70, rel=0.05)


def test_random_stations_are_varied_and_the_same_for_a_seed():
    def stations(seed):
        rng = np.random.default_rng(seed)
        return [random_station(rng, random_basin(rng)) for _ in range(300)]

    drawn = stations(0)
    assert drawn == stations(0)
    for values, (low, high) in (
        ([each.antenna_height_m for each in drawn], (15, 90)),
        ([each.rotation_time_s for each in drawn], (1.3, 2.6)),
        ([each.radar.cell_size_m for each in drawn], (4, 10)),
        ([each.imaging.scattering.tilt_exponent for each in drawn], (0.8, 1.7)),
        ([each.imaging.receiver.pulses for each in drawn], (1.5, 8)),
    ):
        assert min(values) < low < high < max(values)
