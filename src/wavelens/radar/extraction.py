"""From a sequence to one small record: the only path, in training and in prediction alike."""

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.current import Current, refine_current
from wavelens.radar.depth import DEEPEST_M, Depth, fit_depth_and_current
from wavelens.radar.dispersion import fit_shell, shell_offset, shell_thickness
from wavelens.radar.grey_scale import GreyScale, equalise
from wavelens.radar.record import Header, PointRecord, Record, Waves
from wavelens.radar.repair import repair
from wavelens.radar.sequence import Grid, ImageSequence
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.shadows import SCALES_CELLS, WaveModes, halved, measure_shadows
from wavelens.radar.shell import filter_shell
from wavelens.radar.spectrum import Spectrum, compute_spectrum

FITTED_POINTS = 512
SAMPLES_PER_MODE = 256  # the wave signal is made of the same share of any zone's bins
SKEWNESS_FRAMES = 16
# The filter is far thicker than the steps between these, and its tables are kept for each.
FILTER_DEPTHS_M = np.r_[np.geomspace(1, 30, 45), 34, 39, 46, 56, 72, 110, 400]


def describe(sequence: ImageSequence) -> Header:
    """A sequence's time, zone and grid, without reading its images."""
    start = sequence.start.astype("M8[ms]")
    return Header(
        time_ms=None if np.isnat(start) else int(start.view("i8")),
        zone=int(sequence.zone),
        simulated=sequence.simulated,
        moving=sequence.moving,
        grid=sequence.grid,
    )


def extract_points(sequence: ImageSequence, settings: ExtractSettings) -> PointRecord:
    """Repair a sequence, transform it, and keep only its strongest points."""
    repaired = repair(sequence.load(), sequence.seconds, sequence.grid)
    spectrum = compute_spectrum(repaired.frames, repaired.seconds, sequence.grid)
    points = spectrum.split(settings.min_omega_rad_s)[1].strongest(settings.points)
    return PointRecord(**vars(describe(sequence)), points=points)


def extract(sequence: ImageSequence, settings: ExtractSettings, depth_m: float | None) -> Record:
    """Reduce a sequence to all that a model or a quality check needs of it.

    Args:
        sequence: One zone's images.
        settings: How many points to keep, and whether to fit the depth.
        depth_m: The site's stated depth, if it has one.

    Returns:
        The strongest points, the depth and current, the waves' spectrum and shadows, and the
        damage that was found.
    """
    grid = sequence.grid
    repaired = repair(sequence.load(), sequence.seconds, grid)
    spectrum = compute_spectrum(repaired.frames, repaired.seconds, grid)
    slow, fast = spectrum.split(settings.min_omega_rad_s)
    points, noise_power = fast.strongest(settings.points), fast.noise_power()
    # The paper ranks slow changes too. Keeping those that would rank spares it a second FFT.
    slow_points = slow.strongest(settings.points)
    if len(points) == settings.points:
        slow_points = slow_points[slow_points[:, 3] > points[-1, 3]]

    images = equalise(repaired.frames)
    if settings.equalise:
        spectrum = compute_spectrum(images.scores, repaired.seconds, grid)
        slow, fast = spectrum.split(settings.min_omega_rad_s)
    mode_count, wave_noise = spectrum.samples // SAMPLES_PER_MODE, fast.noise_power()
    bins = fast.strongest_bins(max(mode_count, FITTED_POINTS))
    in_whole_spectrum = bins[:, :FITTED_POINTS] + [[len(slow.omega)], [0], [0]]
    reassigned, background = spectrum.reassigned_points(in_whole_spectrum)

    if settings.fit_depth:
        depth, current = fit_depth_and_current(reassigned, background, grid, depth_m)
        filter_depth_m = float(
            FILTER_DEPTHS_M[np.abs(np.log(FILTER_DEPTHS_M / depth.best_m)).argmin()]
        )
        fit = fit_shell(points, grid, depth.best_m)
    else:
        filter_depth_m = depth_m or DEEPEST_M
        depth, fit = Depth(filter_depth_m, depth_m), fit_shell(points, grid, filter_depth_m)
        current = refine_current(points, noise_power, grid, filter_depth_m, fit.current)

    modes = _modes_on_shell(fast, bins[:, :mode_count], wave_noise, grid, depth, current)
    shell = filter_shell(fast, grid, filter_depth_m, current.velocity)
    return Record(
        **vars(describe(sequence)),
        points=points,
        damage=repaired.damage,
        grey=GreyScale.of(repaired.sample),
        skewness=_skewness(repaired.frames),
        slow_points=slow_points,
        noise_power=noise_power,
        shell_share=fit.share,
        depth=depth,
        current=current,
        waves=Waves(reassigned, wave_noise, shell),
        shadows=measure_shadows(images, modes, repaired.seconds, grid),
        images=_in_half_precision(repaired.frames) if settings.keep_images else b"",
    )


def _in_half_precision(frames: Array) -> bytes:
    largest = float(np.finfo(np.float16).max)
    return frames.astype(np.float32).clip(-largest, largest).astype(np.float16).tobytes()


def _modes_on_shell(
    spectrum: Spectrum, bins: Array, noise_power: float, grid: Grid, depth: Depth, current: Current
) -> WaveModes:
    """Each is damped by as much as may be noise, as a Wiener filter does."""
    points = spectrum.points(bins)
    offset = shell_offset(points, grid, depth.best_m, current.velocity)
    thickness = shell_thickness(np.hypot(points[:, 0], points[:, 1]), grid, depth.best_m)
    kept = (np.abs(offset) < 1.5 * thickness) & (points[:, 3] > 6 * noise_power)
    bins, points = bins[:, kept], points[kept]
    gain = 1 - 6 * noise_power / points[:, 3]
    return WaveModes(bins, points, spectrum.modes[tuple(bins)] * gain)


def _skewness(frames: Array) -> Array:
    some = frames[:: max(len(frames) // SKEWNESS_FRAMES, 1)].astype(np.float32)
    changes, skewness = some - some.mean(axis=0), []
    for cells in SCALES_CELLS:
        changes = halved(changes) if cells > 1 else changes
        flat = changes.ravel() / (np.abs(changes).max() or 1)
        squares = flat * flat
        skewness.append(float(squares @ flat) / flat.size / (float(squares.mean()) ** 1.5 or 1))
    return np.array(skewness)
