"""One simulated scene: the sea and its waves, as the radar sees them and an archive keeps them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from wavelens.common.arrays import Array, Flags, Floats
from wavelens.sar.simulator.archive import archived
from wavelens.sar.simulator.canvas import DB_PER_NEPER, Canvas, bell
from wavelens.sar.simulator.land import terrain
from wavelens.sar.simulator.sea import Sea
from wavelens.sar.simulator.solitons import Packet
from wavelens.sar.simulator.wave_fields import Truth, draw_packets, render_packets


def simulate_scene(canvas: Canvas, packet_count: int, plain: bool = False) -> tuple[Array, Truth]:
    """A random scene, which is 0 beyond the swath, and its waves.

    A `plain` one has bold, clean arcs on a sea that is little but speckle.
    """
    busyness = 0.15 if canvas.chance(0.45) else 0.9
    sea = Sea.draw(canvas, busyness if packet_count else 1.6 * busyness)
    packets = draw_packets(canvas, sea.clutter(canvas), packet_count)
    if plain:
        sea = Sea(
            canvas.uniform(0, 0.4) * sea.texture_db, canvas.zeros(), canvas.zeros(), sea.speckle
        )
        packets = [_bold_and_clean(canvas, packet) for packet in packets]
    power, truth = observe(canvas, sea, packets)
    outside = np.zeros(power.shape, bool)
    if canvas.chance(0.15):  # the swath's edge, toward which the noise rises
        beyond = canvas.axes(canvas.swath_angle(), 0.4)[0] - canvas.uniform(0.2, 0.4) * canvas.size
        power *= 1 + canvas.uniform(-0.3, 1.2) * bell(beyond / canvas.log_uniform(4, 25))
        outside = beyond > 0
    pixels = archived(canvas, power)
    return pixels * ~outside, truth.within(~outside)


def observe(canvas: Canvas, sea: Sea, packets: Sequence[Packet]) -> tuple[Floats, Truth]:
    """Backscattered power, near 1 for the open sea, and the waves that show in it."""
    incidence_db = canvas.uniform(0, 6) * canvas.axes(canvas.angle())[0] / 512
    sea_db = sea.texture_db + sea.calm_db + sea.marks_db + incidence_db
    noise_floor = canvas.log_uniform(0.005, 0.1)
    modulation = 1 - sea.calm_db / 12  # light winds modulate more
    above_noise = 1 / (1 + noise_floor * np.exp(-sea_db / DB_PER_NEPER))
    waves_db, truth = render_packets(canvas, packets, sea.clutter(canvas), modulation * above_noise)
    sea_db += waves_db * modulation
    if canvas.chance(0.14 if packets else 0.38):
        land = _land(canvas, canvas.uniform(0.03, 0.25 if packets else 0.9))
        sea_db, truth = np.where(land, terrain(canvas), sea_db), truth.within(~land)
        if canvas.chance(0.5):  # surf, cliffs and quays
            inland = ndimage.gaussian_filter(land.astype(np.float32), canvas.uniform(1, 4))
            shore = 4 * inland * (1 - inland) * np.exp(0.5 * canvas.fractal(30, 1.5))
            sea_db += canvas.uniform(1, 6) * shore
    return (np.exp(sea_db / DB_PER_NEPER) + noise_floor) * sea.speckle, truth


def _bold_and_clean(canvas: Canvas, packet: Packet) -> Packet:
    return replace(
        packet,
        contrast_db=canvas.uniform(2, 8),
        half_length=min(packet.half_length, canvas.log_uniform(50, 250)),
        raggedness=packet.raggedness * canvas.uniform(0, 0.6),
        crookedness=0,
        weakening=canvas.uniform(0, 0.4),
    )


def _land(canvas: Canvas, share: float) -> Flags:
    return canvas.patches(500, share, 0.02, canvas.uniform(2.2, 3)) > 0.5
