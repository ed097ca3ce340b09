from dataclasses import replace

import numpy as np
import pytest
from real_files import real_data
from seas import PAPER, ROUGH, plane_wave, read_records, record_of, sequence_of, simulated

from wavelens.radar.current import combine_currents
from wavelens.radar.dispersion import intrinsic_frequency, wavenumber
from wavelens.radar.sequence import centred_axis
from wavelens.radar.settings import Site
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.radar.waves import classical_shares


def one_wave(cycles_east, cycles_north, current=(0, 0)):
    """A record of a wave of amplitude 20 in slight noise, and its period."""
    k = 2 * np.pi * np.array([cycles_east, cycles_north]) / (64 * 7.5)
    omega, axis = intrinsic_frequency(np.hypot(*k), 39), centred_axis(0, 64, 7.5)
    frames = plane_wave(*k, omega + k @ current, np.arange(64) * 2.5, axis, axis)
    noise = np.random.default_rng(0).normal(0, 1, frames.shape)
    return record_of(sequence_of(frames + noise)), 2 * np.pi / omega


@pytest.mark.parametrize("depth_m", [2, 39, 4000])
def test_wavenumber_inverts_the_dispersion_relation(depth_m):
    k = np.geomspace(0.005, 1, 30)
    assert wavenumber(intrinsic_frequency(k, depth_m), depth_m) == pytest.approx(k, rel=0.008)


@pytest.mark.parametrize(
    ("east", "north", "from_deg"), [(6, 0, 270), (-5, -5, 45), (0, 20, 180), (-18, 0, 90)]
)
def test_a_wave_keeps_its_power_period_and_direction_even_when_aliased(east, north, from_deg):
    record, period_s = one_wave(east, north)
    tp, direction = WaveSpectrum(classical_shares([record])).peak()
    assert record.waves.shell[0].sum() == pytest.approx(1 / 2, rel=0.25)  # half of a unit variance
    assert (tp, direction) == (pytest.approx(period_s, rel=0.05), pytest.approx(from_deg, abs=5))


@pytest.mark.parametrize(("speed", "toward"), [(0.4, 200), (1.5, 30)])
def test_three_zones_recover_the_sea_state(speed, toward):
    sea = replace(ROUGH, current_speed=speed, current_direction=toward)
    zones = [record_of(simulated(sea, zone, PAPER)) for zone in (1, 2, 3)]
    current = combine_currents([zone.current for zone in zones])
    assert current.speed_and_direction == (
        pytest.approx(speed, abs=0.04),
        pytest.approx(toward, abs=5),
    )
    assert WaveSpectrum(classical_shares(zones)).peak() == (
        pytest.approx(8.5, abs=0.5),
        pytest.approx(80, abs=8),
    )


def test_waves_from_one_side_leave_the_current_across_them_unknown():
    assert one_wave(6, 0, current=(0.5, 0.5))[0].current.uncertainty_m_s > 1


def test_real_surf_has_its_known_period():
    station = replace(PAPER, site=Site(depth_m=3.75))
    records, _ = read_records(real_data("radar/surf_video.nc"), station=station)
    assert 5.5 <= WaveSpectrum(classical_shares(records)).peak()[0] <= 6.5
