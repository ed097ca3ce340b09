import numpy as np
import pytest

from wavelens.internal_waves.metrics import count_pixels, scores

ALL = np.ones((20, 50), bool)


def band(top):
    mask = ~ALL
    mask[top : top + 3] = True
    return mask


def test_a_band_one_pixel_off():
    expected = {
        "wave_iou": 100 / 200,
        "wave_precision": 2 / 3,
        "wave_recall": 2 / 3,
        "wave_f1": 2 / 3,
        "crest_f1": 1,
        "paper_accuracy": 0.9,
        "paper_precision": 800 / 850,
        "paper_f1": 800 / 850,
        "paper_miou": (0.5 + 800 / 900) / 2,
        "paper_fwiou": 0.15 * 0.5 + 0.85 * 800 / 900,
    }
    assert scores(count_pixels(band(6), band(5), ALL)) == pytest.approx(expected)


def test_a_crest_beyond_the_tolerance_is_missed():
    assert scores(count_pixels(band(12), band(5), ALL))["crest_f1"] == 0


def test_false_alarms_are_counted_on_the_seen_part_of_wave_free_scenes():
    seen = ALL.copy()
    seen[10:] = False
    empty = count_pixels(band(2) | band(15), ~ALL, seen)
    assert "wave_iou" not in scores(empty)
    assert scores(empty + count_pixels(band(6), band(5), ALL))["false_alarm_share"] == 0.3
