"""What a marine radar at grazing incidence sees of the sea in one zone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from scipy import ndimage, sparse

from wavelens.arrays import Array
from wavelens.radar.polar import PolarGrid, bilinear
from wavelens.radar.settings import RadarSettings, Site, Zone
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.surface import sea_surface

RAY_STEP_DEG = 0.4
SHADOW_REACH_M = 240.0  # waves this far before the zone can still shade it
SHADOW_LEAK = 0.08  # diffraction and multipath light the troughs a little
TEXTURE_DB = 3.0  # breaking and gusts, which come and go between turns


@dataclass(frozen=True, kw_only=True)
class Receiver:
    """An antenna, and a logarithmic 8-bit receiver. Levels are relative to its noise."""

    beam_width_deg: float = 1.0
    clutter_db: float = 17.0  # looking upwind at 10 m/s, 2 km from an antenna 50 m high
    floor_db: float = -8.0
    span_db: float = 56.0


@dataclass(frozen=True)
class Scene:
    """The rays that cross a zone, and how to read a patch of sea along them."""

    polar: PolarGrid
    ground_range_m: Array
    patch_cells: int
    along_rays: sparse.csr_array  # (range x ray, patch cell)


@lru_cache(maxsize=16)
def scene_of(zone: Zone, cells: int, cell_size_m: float, antenna_height_m: float) -> Scene:
    half_side = cells * cell_size_m / 2
    east, north = zone.centre_m
    corners = north + 1j * east + half_side * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    nearest = np.hypot(max(abs(east) - half_side, 0), max(abs(north) - half_side, 0))
    off_centre = np.angle(corners / (north + 1j * east), deg=True) if nearest else [-180, 179]
    bearings = zone.bearing_deg + np.array([min(off_centre), max(off_centre)])
    first_ray, last_ray = np.rint(bearings / RAY_STEP_DEG + np.array([-1, 1])).astype(int)
    slant = np.hypot([max(nearest - SHADOW_REACH_M, 50), np.abs(corners).max()], antenna_height_m)
    first_sample, last_sample = np.ceil(slant / cell_size_m + np.arange(2)).astype(int)
    polar = PolarGrid(
        first_ray * RAY_STEP_DEG,
        RAY_STEP_DEG,
        last_ray - first_ray + 1,
        first_sample * cell_size_m,
        cell_size_m,
        last_sample - first_sample + 1,
        antenna_height_m,
    )

    # The patch is periodic, but wider than the zone, so the zone's spectrum leaks as a real one.
    patch_cells = scipy.fft.next_fast_len(int(cells * 1.25) + 1)
    ground = np.sqrt(polar.slant_ranges_m**2 - antenna_height_m**2)
    place = np.outer(ground, np.exp(1j * np.radians(polar.bearings_deg))).ravel() / cell_size_m
    along_rays = bilinear(place.real, place.imag, (patch_cells, patch_cells))
    return Scene(polar, ground.astype(np.float32), patch_cells, along_rays)


def sea_clutter(
    sea: SeaState,
    scene: Scene,
    site: Site,
    radar: RadarSettings,
    rotation_time_s: float,
    receiver: Receiver,
    rng: np.random.Generator,
) -> Array:
    """The sea's mean echo in units of the receiver's noise, (range, ray, time)."""
    depth_m = max(site.depth_m + sea.tide_m, 1.0)
    surface = sea_surface(
        sea, depth_m, scene.patch_cells, radar.cell_size_m, radar.frames, rotation_time_s, rng
    )
    elevation = scene.along_rays @ np.ascontiguousarray(surface.reshape(radar.frames, -1).T)
    elevation = elevation.reshape(scene.polar.samples, scene.polar.rays, radar.frames)

    height_m = max(site.antenna_height_m - sea.tide_m, 1.0)
    ground = scene.ground_range_m[:, None, None]
    sight = (elevation - np.float32(height_m)) / ground  # the tangent of the elevation angle
    lit = visible(sight)
    # A facet returns in proportion to the angle that it fills: tilt, where it is not in shadow.
    facing = np.gradient(elevation, np.float32(radar.cell_size_m), axis=0) - sight
    flat_facing = np.float32(height_m) / ground
    echo = np.maximum(facing, 0) * lit + np.float32(SHADOW_LEAK) * flat_facing

    # Ripples scatter most looking upwind and least across, and need 2 m/s to form.
    off_wind = np.radians(scene.polar.bearings_deg - sea.wind_direction)
    look = (1 + 0.35 * np.cos(off_wind) + 0.3 * np.cos(2 * off_wind)) / 1.65
    wind = (max(sea.wind_speed - 2, 0) / 8) ** 1.5
    strength = 10 ** (receiver.clutter_db / 10) * wind * look[:, None] * (2000 / ground) ** 3
    echo *= (strength * 2000 / 50).astype(np.float32)

    beam_sigma = receiver.beam_width_deg / RAY_STEP_DEG / 2.355
    beam = ndimage.gaussian_filter1d(np.eye(scene.polar.rays, dtype=np.float32), beam_sigma)
    smoothed: Array = beam.T @ echo
    return smoothed * _texture(echo.shape, rng)


def visible(sight: Array) -> Array:
    """Whether nothing nearer, along the first axis, stands higher as seen from the antenna."""
    lit: Array = sight >= np.maximum.accumulate(sight, axis=0)
    return lit


def receive(echo: Array, receiver: Receiver, gain_db: float, rng: np.random.Generator) -> Array:
    """Speckle, noise and the receiver: (range, ray, time) to (time, ray, range)."""
    power = (echo + 1) * rng.standard_exponential(echo.shape, np.float32) + np.float32(1e-6)
    level_db = 10 * np.log10(power) + np.float32(gain_db - receiver.floor_db)
    counts = np.clip(level_db * np.float32(255 / receiver.span_db) + 0.5, 0, 255)
    return np.ascontiguousarray(counts.astype(np.uint8).T)


def _texture(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Log-normal patches two samples wide, with a mean of 1."""
    sigma = np.float32(TEXTURE_DB * np.log(10) / 10)
    coarse = rng.standard_normal((-(-shape[0] // 2), -(-shape[1] // 2), shape[2]), np.float32)
    patches: Array = np.exp(sigma * coarse - sigma**2 / 2).repeat(2, axis=0).repeat(2, axis=1)
    return patches[: shape[0], : shape[1]]
