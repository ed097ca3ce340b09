import numpy as np
import pytest
import wavespectra  # noqa: F401 - it gives xarray its `spec`
import xarray as xr

from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.surface import Surface
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.wave_height.pretraining.spectra import true_shares

SWELL = SeaState(hs=1.5, tp=13, direction=350, spread_deg=15)
WIND_SEA = SeaState(hs=3, tp=7, direction=200, spread_deg=30)
BOTH = SeaState(hs=2, tp=5.5, direction=90, second_share=0.3, second_tp=12, second_direction=220)


def spectrum_of(sea):
    return WaveSpectrum(true_shares(sea, Surface()))


@pytest.mark.parametrize("sea", [SWELL, WIND_SEA, BOTH])
def test_the_parameters_are_those_that_wavespectra_finds(sea):
    ours = spectrum_of(sea)
    theirs = xr.DataArray(
        ours.density(sea.hs), {"freq": FREQUENCIES_HZ, "dir": DIRECTIONS_DEG}, name="efth"
    ).spec
    assert float(theirs.hs(tail=False)) == pytest.approx(sea.hs, rel=0.01)
    assert ours.tm02() == pytest.approx(float(theirs.tm02()), rel=0.01)
    assert ours.spread() == pytest.approx(float(theirs.dspr()), abs=0.5)
    assert ours.peak() == (
        pytest.approx(float(theirs.tp()), rel=0.03),
        pytest.approx(float(theirs.dpm()), abs=2),
    )


def test_the_highest_of_three_hundred_waves_is_rayleighs():
    spectrum = spectrum_of(WIND_SEA)
    rng, waves = np.random.default_rng(0), round(1800 / spectrum.tm02())
    highest = rng.rayleigh(WIND_SEA.hs / 2, (2000, waves)).max(axis=1)
    assert spectrum.hmax(WIND_SEA.hs) == pytest.approx(np.quantile(highest, 1 / np.e), rel=0.01)


@pytest.mark.parametrize(("sea", "swell_share"), [(SWELL, 1), (WIND_SEA, 0), (BOTH, 0.3)])
def test_swell_and_wind_sea_share_the_variance(sea, swell_share):
    swell, wind_sea = spectrum_of(sea).swell_and_wind_sea(sea.hs)
    assert (swell.share, wind_sea.share) == pytest.approx((swell_share, 1 - swell_share), abs=0.03)
