import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from real_files import real_data
from seas import START, plane_wave, read_records, record_of, sequence_of

from wavelens.radar.sequence import ImageSequence
from wavelens.radar.spectrum import compute_spectrum
from wavelens.wave_height.features import ZoneView

Y, X, SECONDS = 1500 + 5.0 * np.arange(48), -300 + 8.0 * np.arange(81), 1.5 * np.arange(40)
KX, KY, OMEGA = 2 * np.pi / (81 * 8), 2 * np.pi / (48 * 5), 2 * np.pi / 60


def strongest(frames, seconds):
    return record_of(ImageSequence(START, seconds, Y, X, lambda: frames)).points


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(-40, 40).filter(bool), st.integers(-23, 23), st.integers(3, 19))
def test_a_plane_wave_comes_out_at_its_own_place_and_power(i, j, n):
    wave = i * KX, j * KY, n * OMEGA
    points = strongest(plane_wave(*wave, SECONDS, Y, X), SECONDS)
    np.testing.assert_allclose(points[0], [*wave, 20**2 / 4], rtol=1e-4, atol=1e-7)
    assert points[1, 3] < 1e-6


def test_a_wave_seen_to_move_east_points_east():
    frames = plane_wave(9 * KX, 0, 6 * OMEGA, SECONDS, Y, X)
    step = round(6 * OMEGA / (9 * KX) * 1.5 / 8)
    assert np.corrcoef(frames[0, 0, :-step], frames[1, 0, step:])[0, 1] > 0.9
    assert strongest(frames, SECONDS)[0, 0] > 0


def test_jittered_and_missing_frames_keep_the_wave_in_place():
    rng = np.random.default_rng(0)
    seconds = np.delete(SECONDS + np.r_[0, rng.uniform(-0.1, 0.1, 38), 0], [7, 20, 21])
    wave = 5 * KX, -3 * KY, 11 * OMEGA
    static = rng.uniform(0, 200, (48, 81))
    points = strongest(plane_wave(*wave, seconds, Y, X) + static, seconds)
    np.testing.assert_allclose(points[0], [*wave, 100], rtol=0.02)
    assert points[1, 3] < 2


@pytest.mark.parametrize("shape", [(32, 40, 24), (17, 9, 31)])
def test_the_papers_ranking_equals_the_plain_recipe(shape):
    frames = np.random.default_rng(1).exponential(1, shape) ** 3
    clipped = np.minimum(frames, 10 * frames.mean(axis=(1, 2), keepdims=True))
    assert (clipped < frames).any()
    power = np.abs(np.fft.fftn(clipped)) ** 2 / frames.size**2
    expected = np.sort(power[np.fft.fftfreq(shape[0]) > 0], axis=None)[::-1][:512]
    sequence = sequence_of(frames)
    points = compute_spectrum(frames, sequence.seconds, sequence.grid).strongest(512)
    np.testing.assert_allclose(points[:, 3], expected, rtol=1e-4)


def test_slow_drift_is_kept_apart_from_the_waves():
    frames = plane_wave(5 * KX, 0, 8 * OMEGA, SECONDS, Y, X)
    frames += 50 * np.cos(OMEGA * SECONDS)[:, None, None]
    record = record_of(ImageSequence(START, SECONDS, Y, X, lambda: frames))
    assert ZoneView.of(record, "raw", 2).points[0, 2] == pytest.approx(8 * OMEGA)
    assert ZoneView.of(record, "all", 2).points[:, 2] == pytest.approx([OMEGA, 8 * OMEGA])


def test_real_surf_peaks_at_six_seconds():
    (record,), _ = read_records(real_data("radar/surf_video.nc"))
    assert 5.5 < 2 * np.pi / record.points[0, 2] < 6.5
