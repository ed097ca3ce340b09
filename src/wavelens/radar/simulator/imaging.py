"""What a marine radar at grazing incidence sees of the sea in one zone."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import scipy.fft
from scipy import ndimage, sparse

from wavelens.common.arrays import Array
from wavelens.radar.polar import PolarGrid, bilinear
from wavelens.radar.settings import Zone
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.scattering import Scattering, horizon
from wavelens.radar.simulator.surface import Patch, Surface, draw_patch

SHADOW_REACH_M = 240.0  # waves this far before the zone can still shade it
SHADING_CREST_M = 5.5  # or, if that is further, as far as a crest of this height can
STRONGEST_MODULATION = 3.0  # nepers


@dataclass(frozen=True, kw_only=True)
class Imaging:
    """All that makes one station's images unlike another's, beside its geometry."""

    surface: Surface = field(default_factory=Surface)
    scattering: Scattering = field(default_factory=Scattering)
    receiver: Receiver = field(default_factory=Receiver)


@dataclass(frozen=True)
class Scene:
    """The rays that cross a zone, and how to read a patch of sea along them."""

    zone: Zone
    imaging: Imaging
    polar: PolarGrid
    ground_range_m: Array  # of the points along a ray, `oversampling` to each sample
    patch_cells: int
    along_rays: sparse.csr_array  # (point x ray, patch cell)
    pulse: sparse.csr_array  # (sample, point)
    beam: Array  # (ray, ray)

    @property
    def step_m(self) -> float:
        """Between the points of a ray, and between the patch's cells."""
        return self.polar.range_step_m / self.imaging.surface.oversampling

    def draw_patch(
        self,
        sea: SeaState,
        depth_m: float,
        frames: int,
        rotation_time_s: float,
        rng: np.random.Generator,
    ) -> Patch:
        """A sea as the beam meets it, sweeping across this zone."""
        bearing = np.radians(self.zone.bearing_deg)
        delay_s_m = self.imaging.receiver.sweep * rotation_time_s / (2 * np.pi * self.zone.range_m)
        return draw_patch(
            sea,
            self.imaging.surface,
            max(depth_m + sea.tide_m, 1.0),
            self.patch_cells,
            self.step_m,
            frames,
            rotation_time_s,
            rng,
            (float(delay_s_m * np.cos(bearing)), float(-delay_s_m * np.sin(bearing))),
        )

    def read(self, patch_field: Array, scale: float) -> Array:
        """(cell, time) to (point, ray, time), scaled."""
        values: Array = (self.along_rays * np.float32(scale)) @ patch_field
        return values.reshape(-1, self.polar.rays, patch_field.shape[1])


@lru_cache(maxsize=16)
def scene_of(
    zone: Zone, cells: int, cell_size_m: float, antenna_height_m: float, imaging: Imaging
) -> Scene:
    surface, receiver = imaging.surface, imaging.receiver
    polar = _sector(zone, cells * cell_size_m, cell_size_m, antenna_height_m, receiver.ray_step_deg)
    points = surface.oversampling
    step_m = cell_size_m / points
    offsets_m = (np.arange(points) - (points - 1) / 2) * step_m
    ground = np.sqrt((polar.slant_ranges_m[:, None] + offsets_m).ravel() ** 2 - antenna_height_m**2)

    # The patch is periodic, but wider than the zone, so the zone's spectrum leaks as a real one.
    patch_m = max(1.25 * cells * cell_size_m, surface.smallest_patch_m)
    patch_cells = scipy.fft.next_fast_len(int(patch_m / step_m + 1e-6) + 1)
    place = np.outer(ground, np.exp(1j * np.radians(polar.bearings_deg))).ravel() / step_m
    along_rays = bilinear(place.real, place.imag, (patch_cells, patch_cells))

    centres = np.arange(polar.samples)[:, None] * points + (points - 1) / 2
    reach = (receiver.pulse_cells * points + 1) / 2
    pulse = np.clip(reach - np.abs(np.arange(len(ground)) - centres), 0, 1).astype(np.float32)
    pulse = sparse.csr_array(pulse / pulse.sum(axis=1, keepdims=True))
    beam_sigma = receiver.beam_width_deg / receiver.ray_step_deg / 2.355
    beam = ndimage.gaussian_filter1d(np.eye(polar.rays, dtype=np.float32), beam_sigma).T
    ground = ground.astype(np.float32)
    return Scene(zone, imaging, polar, ground, patch_cells, along_rays, pulse, beam)


def _sector(
    zone: Zone, side_m: float, range_step_m: float, antenna_height_m: float, ray_step_deg: float
) -> PolarGrid:
    """The part of a scan that holds a zone, and the waves that shade it."""
    east, north = zone.centre_m
    corners = north + 1j * east + side_m / 2 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    nearest = np.hypot(max(abs(east) - side_m / 2, 0), max(abs(north) - side_m / 2, 0))
    off_centre = np.angle(corners / (north + 1j * east), deg=True) if nearest else [-180, 179]
    bearings = zone.bearing_deg + np.array([min(off_centre), max(off_centre)])
    first_ray, last_ray = np.rint(bearings / ray_step_deg + np.array([-1, 1])).astype(int)
    reach_m = max(SHADOW_REACH_M, SHADING_CREST_M * zone.range_m / antenna_height_m)
    slant = np.hypot([max(nearest - reach_m, 50), np.abs(corners).max()], antenna_height_m)
    first_sample, last_sample = np.ceil(slant / range_step_m + np.arange(2)).astype(int)
    return PolarGrid(
        first_ray * ray_step_deg,
        ray_step_deg,
        last_ray - first_ray + 1,
        first_sample * range_step_m,
        range_step_m,
        last_sample - first_sample + 1,
        antenna_height_m,
    )


def sea_clutter(sea: SeaState, patch: Patch, scene: Scene, rng: np.random.Generator) -> Array:
    """The mean echo in units of the receiver's noise, (range, ray, time), of the patch's waves
    scaled to the height of `sea`, and under its wind."""
    scattering, scale = scene.imaging.scattering, sea.hs / patch.hs
    elevation = scene.read(patch.elevation_m, scale)
    height_m = np.float32(max(scene.polar.antenna_height_m - sea.tide_m, 1.0))
    ground = scene.ground_range_m[:, None, None]
    sight = (elevation - height_m) / ground  # the tangent of the elevation angle
    grazing = np.gradient(elevation, np.float32(scene.step_m), axis=0) - sight
    echo = scattering.reflectivity(grazing * (ground / height_m), (horizon(sight) - sight) * ground)
    nepers_per_m = scattering.crest_gain * patch.mean_k + scattering.crest_gain_sigma * 4 / sea.hs
    if nepers_per_m:
        nepers = scene.read(patch.ripples_m, float(scale * nepers_per_m))
        echo *= np.exp(np.minimum(nepers, STRONGEST_MODULATION))
    if scattering.spike_share:
        scattering.add_spikes(echo, elevation, rng)

    off_wind = np.radians(scene.polar.bearings_deg - sea.wind_direction)
    strength = 10 ** (scene.imaging.receiver.clutter_db / 10) * height_m / 50
    by_ray = strength * scattering.wind_factor(sea.wind_speed, off_wind)[:, None]
    echo *= (by_ray * (2000 / ground) ** scattering.range_exponent).astype(np.float32)

    sampled = (scene.pulse @ echo.reshape(len(echo), -1)).reshape(-1, *echo.shape[1:])
    smoothed: Array = scene.beam @ sampled
    return smoothed * scattering.texture(smoothed.shape, rng)
