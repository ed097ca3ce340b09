"""One simulated recording, written as a station would write it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wavelens.arrays import Array
from wavelens.radar.formats.source import Station
from wavelens.radar.polar import PolarGrid, resampler
from wavelens.radar.sequence import ImageSequence, zone_axes
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.faults import spoil_echo, spoil_scans
from wavelens.radar.simulator.imaging import RAY_STEP_DEG, Receiver, receive, scene_of, sea_clutter

MARK: dict[str, str | int] = {"simulated": "true", "source": "wavelens radar simulator"}


@dataclass(frozen=True)
class Recording:
    start: np.datetime64
    sea: SeaState
    station: Station
    seed: tuple[int, ...]
    rotation_time_s: float = 2.5
    fault: str = ""
    receiver: Receiver = field(default_factory=Receiver)

    @property
    def seconds(self) -> Array:
        return np.arange(self.station.radar.frames) * self.rotation_time_s

    def scans(self, zone: int) -> tuple[Array, PolarGrid]:
        """The (time, ray, range) counts of the sector that holds a zone."""
        site, radar = self.station.site, self.station.radar
        rng = np.random.default_rng([*self.seed, zone])
        scene = scene_of(radar.zones[zone], radar.cells, radar.cell_size_m, site.antenna_height_m)
        echo = sea_clutter(self.sea, scene, site, radar, self.rotation_time_s, self.receiver, rng)
        scans = receive(spoil_echo(self.fault, echo, rng), self.receiver, self.sea.gain_db, rng)
        spoil_scans(self.fault, scans, rng)
        return scans, scene.polar

    def sequence(self, zone: int) -> ImageSequence:
        radar = self.station.radar
        scans, polar = self.scans(zone)
        frames = resampler(polar, radar.zones[zone], radar.cells, radar.cell_size_m)(scans)
        counts = np.rint(np.nan_to_num(frames, copy=False)).astype(np.uint8)
        y, x = zone_axes(radar.zones[zone], radar)
        return ImageSequence(self.start, self.seconds, y, x, lambda: counts, zone, simulated=True)

    def write_cartesian(self, folder: Path) -> None:
        for zone in self.station.radar.zones:
            sequence = self.sequence(zone)
            axes = {"y": sequence.y, "x": sequence.x}
            self._write(folder, f"zone{zone}", sequence.load(), axes, {**MARK, "zone": zone})

    def write_polar(self, folder: Path) -> None:
        """One file for the whole circle, blank between the zones' sectors."""
        sectors = [self.scans(zone) for zone in self.station.radar.zones]
        step_m = self.station.radar.cell_size_m
        nearest = min(polar.first_range_m for _, polar in sectors)
        farthest = max(polar.slant_ranges_m[-1] for _, polar in sectors)
        axes = {
            "azimuth": np.arange(round(360 / RAY_STEP_DEG)) * RAY_STEP_DEG,
            "range": np.arange(nearest, farthest + step_m / 2, step_m),
        }
        circle = np.zeros((len(self.seconds), *map(len, axes.values())), np.uint8)
        for scans, polar in sectors:
            rays = np.rint(polar.bearings_deg / RAY_STEP_DEG).astype(int) % circle.shape[1]
            first = round((polar.first_range_m - nearest) / step_m)
            circle[:, rays, first : first + polar.samples] = scans
        self._write(folder, "polar", circle, axes, MARK)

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
