"""One simulated recording, written as a station would write it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.formats.source import Station
from wavelens.radar.polar import PolarGrid, resampler
from wavelens.radar.sequence import ImageSequence, zone_axes
from wavelens.radar.settings import RadarSettings, Site
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.faults import add_echo_fault, add_recorder_fault
from wavelens.radar.simulator.imaging import Imaging, Scene, scene_of, sea_clutter
from wavelens.radar.simulator.surface import Patch

MARK: dict[str, str | int] = {"simulated": "true", "source": "wavelens radar simulator"}
# For a site that does not give its own.
PAPER_ANTENNA_HEIGHT_M, PAPER_DEPTH_M = 50.0, 39.0


@dataclass(frozen=True)
class Recording:
    start: np.datetime64
    sea: SeaState
    station: Station
    seed: tuple[int, ...]
    rotation_time_s: float = 2.5
    fault: str = ""
    imaging: Imaging = field(default_factory=Imaging)
    patch: Patch | None = None  # by default, each zone draws its own

    @property
    def seconds(self) -> Array:
        return np.arange(self.station.radar.frames) * self.rotation_time_s

    def scans(self, zone: int) -> tuple[Array, PolarGrid]:
        """The (time, ray, range) counts of the sector that holds a zone."""
        echo, polar, rng = self._echo(zone)
        ranges_m = polar.slant_ranges_m[:, None, None]
        counts = self.imaging.receiver.counts(echo, ranges_m, self.sea.gain_db, rng)
        scans = np.ascontiguousarray(counts.T)
        add_recorder_fault(self.fault, scans, rng)
        return scans, polar

    def sequence(self, zone: int) -> ImageSequence:
        y, x = zone_axes(self.station.radar.zones[zone], self.station.radar)
        if self.imaging.receiver.speckle_by_cell:
            echo, polar, rng = self._echo(zone)
            on_cells, ranges_m = self._resampled(echo.T, polar, zone), np.hypot(y[:, None], x)
            counts = self.imaging.receiver.counts(on_cells, ranges_m, self.sea.gain_db, rng)
            add_recorder_fault(self.fault, counts, rng)
        else:
            counts = np.rint(self._resampled(*self.scans(zone), zone)).astype(np.uint8)
        return ImageSequence(self.start, self.seconds, y, x, lambda: counts, zone, simulated=True)

    def write_cartesian(self, folder: Path) -> None:
        for zone in self.station.radar.zones:
            sequence = self.sequence(zone)
            axes = {"y": sequence.y, "x": sequence.x}
            self._write(folder, f"zone{zone}", sequence.load(), axes, {**MARK, "zone": zone})

    def write_polar(self, folder: Path) -> None:
        """One file for the whole circle, blank between the zones' sectors."""
        sectors = [self.scans(zone) for zone in self.station.radar.zones]
        step_m, step_deg = self.station.radar.cell_size_m, self.imaging.receiver.ray_step_deg
        nearest = min(polar.first_range_m for _, polar in sectors)
        farthest = max(polar.slant_ranges_m[-1] for _, polar in sectors)
        axes = {
            "azimuth": np.arange(round(360 / step_deg)) * step_deg,
            "range": np.arange(nearest, farthest + step_m / 2, step_m),
        }
        circle = np.zeros((len(self.seconds), *map(len, axes.values())), np.uint8)
        for scans, polar in sectors:
            rays = np.rint(polar.bearings_deg / step_deg).astype(int) % circle.shape[1]
            first = round((polar.first_range_m - nearest) / step_m)
            circle[:, rays, first : first + polar.samples] = scans
        self._write(folder, "polar", circle, axes, MARK)

    def draw_patch(self, zone: int, rng: np.random.Generator) -> Patch:
        depth_m, frames = self.station.site.depth_m or PAPER_DEPTH_M, self.station.radar.frames
        return self._scene(zone).draw_patch(self.sea, depth_m, frames, self.rotation_time_s, rng)

    def _scene(self, zone: int) -> Scene:
        radar = self.station.radar
        height_m = self.station.site.antenna_height_m or PAPER_ANTENNA_HEIGHT_M
        return scene_of(radar.zones[zone], radar.cells, radar.cell_size_m, height_m, self.imaging)

    def _echo(self, zone: int) -> tuple[Array, PolarGrid, np.random.Generator]:
        """The (range, ray, time) mean echo, and the generator for what follows it."""
        rng, scene = np.random.default_rng([*self.seed, zone]), self._scene(zone)
        echo = sea_clutter(self.sea, self.patch or self.draw_patch(zone, rng), scene, rng)
        return add_echo_fault(self.fault, echo, rng), scene.polar, rng

    def _resampled(self, scans: Array, polar: PolarGrid, zone: int) -> Array:
        radar = self.station.radar
        frames = resampler(polar, radar.zones[zone], radar.cells, radar.cell_size_m)(scans)
        frames[:, np.isnan(frames[0])] = 0
        return frames

    def _write(
        self,
        folder: Path,
        ending: str,
        images: Array,
        axes: dict[str, Array],
        attributes: dict[str, str | int],
    ) -> None:
        from wavelens.radar.formats import netcdf  # late, so that simulating needs no netCDF4

        path = folder / f"{self.start.astype('M8[s]').item():%Y%m%dT%H%M%S}_{ending}.nc"
        netcdf.write(path, images, self.start, self.seconds, axes, attributes)


def typical_sequence() -> ImageSequence:
    """A small one of a moderate sea."""
    station, sea = (
        Station(Site(), RadarSettings(cells=64, frames=16)),
        SeaState(hs=2, tp=8, direction=0),
    )
    return Recording(np.datetime64(0, "s"), sea, station, (0,)).sequence(1)
