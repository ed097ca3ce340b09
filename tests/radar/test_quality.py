from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from seas import PAPER, record_of, sequence_of, simulated

from wavelens.common.qartod import FAIL, PASS
from wavelens.radar.quality import judge


def verdict(sequence, **changes):
    return judge(record_of(sequence, **changes))


@pytest.mark.parametrize("zone", [1, 2, 3])
def test_a_clean_sea_passes_untouched(zone):
    record = record_of(simulated(zone=zone))
    assert judge(record).quality == PASS
    assert (
        record.damage.streaked_cells
        == record.damage.blank_frames
        == record.damage.frozen_frames
        == 0
    )


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("calm", "no wave signal"),
        ("rain", "rain"),
        ("jamming", "interference"),
        ("ships", "moving targets"),
        ("saturation", "saturated"),
        ("frozen", "frozen"),
        ("blank", "blank"),
    ],
)
def test_each_ruinous_fault_is_named(fault, words):
    found = verdict(simulated(station=PAPER, fault=fault))
    assert found.quality != PASS
    assert words in found.reason


@pytest.mark.parametrize("fault", ["interference", "dropped"])
def test_light_damage_is_repaired(fault):
    records = [record_of(simulated(station=PAPER, fault=each)) for each in ("", fault)]
    clean, mended = records
    assert mended.damage.streaked_cells + mended.damage.blank_frames > 0
    assert judge(mended).quality == PASS
    assert mended.grey.spread == pytest.approx(clean.grey.spread, rel=0.03)
    power, mended_power = (each.points[:64, 3].sum() for each in records)
    assert mended_power == pytest.approx(power, rel=0.15)


@pytest.mark.parametrize("shape", [(16, 32, 32), (32, 64, 48), (64, 128, 128)])
@pytest.mark.parametrize("blur", [(0, 0, 0), (0, 3, 3), (0.7, 2, 2), (1, 4, 4), (3, 2, 2)])
@pytest.mark.parametrize("depth_m", [39, None])
def test_noise_never_passes(shape, blur, depth_m):
    for seed in range(3):
        noise = np.random.default_rng(seed).exponential(30, shape).astype("f4")
        blurred = sequence_of(ndimage.gaussian_filter(noise, blur))
        assert verdict(blurred, depth_m=depth_m).quality == FAIL


@pytest.mark.parametrize("value", [0, 255, np.nan, np.inf])
def test_a_featureless_sequence_fails(value):
    assert verdict(sequence_of(np.full((32, 32, 32), value))).quality == FAIL


def test_holes_are_filled_and_a_blank_sector_is_tolerated():
    sequence = simulated()
    frames = sequence.load().astype("f4")
    frames[:, :12] = np.nan
    frames[np.random.default_rng(0).random(frames.shape) < 0.01] = np.nan
    record = record_of(sequence, load=lambda: frames)
    assert judge(record).quality == PASS
    assert record.grey.mean == pytest.approx(sequence.load().mean(), rel=0.02)
    peak = record.points[0, :3].tolist()
    assert peak in record_of(sequence).points[:5, :3].tolist()


def test_a_moving_platform_and_a_short_sequence_get_no_height():
    sequence = simulated()
    short = replace(sequence, seconds=sequence.seconds[:6], load=lambda: sequence.load()[:6])
    assert "platform is moving" in verdict(sequence, moving=True).reason
    assert "6 frames are too few" in verdict(short).reason


def test_a_zone_outside_the_scan_points_to_its_setting():
    assert "radar.zones" in judge(record_of(sequence_of(np.full((32, 64, 64), np.nan)))).reason
