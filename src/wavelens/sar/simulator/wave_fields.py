"""Random packets of internal waves, and which of their crests can be seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wavelens.common.arrays import Flags, Floats
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.clutter import Clutter
from wavelens.sar.simulator.solitons import Packet, half_width_m, render_packet

# A crest's contrast over the clutter along it. Noise alone often makes a short ridge of 3.
VISIBLE, INVISIBLE = 5.5, 2.2
STRONGEST_DB = 6.0
BOLD_SHARE = 0.5  # of scenes; in the others, crests are seen only by following them


@dataclass(frozen=True)
class Truth:
    waves: Flags
    doubtful: Flags  # crests so faint that marking them is neither right nor wrong

    def within(self, seen: Flags) -> "Truth":
        return Truth(self.waves & seen, self.doubtful & seen)


def draw_packets(canvas: Canvas, clutter: Clutter, count: int) -> list[Packet]:
    """At times, one of them is a whole field of short packets that cross each other."""
    bold = canvas.chance(BOLD_SHARE)
    shapes = [_shape(canvas, bold) for _ in range(count)]
    if shapes and not bold and canvas.chance(0.25):
        shapes[:1] = _field(canvas)
    return [replace(s, contrast_db=_contrast_db(canvas, clutter, s, bold)) for s in shapes]


def render_packets(
    canvas: Canvas, packets: Sequence[Packet], clutter: Clutter, gain: Floats | float = 1.0
) -> tuple[Floats, Truth]:
    """The change in backscatter (dB). `gain` is the share of it that shows at each pixel."""
    change_db, visibility = canvas.zeros(), canvas.zeros()
    for packet in packets:
        own_db, contrast_db = render_packet(canvas, packet)
        change_db += own_db
        contrast_db *= _both_bands(packet) / clutter.along(packet.half_width, packet.heading)
        np.maximum(visibility, contrast_db, out=visibility)
    visibility *= gain
    waves = visibility > VISIBLE
    return change_db, Truth(waves, (visibility > INVISIBLE) & ~waves)


def _both_bands(packet: Packet) -> float:
    """A dark band beside the bright one makes a crest plainer."""
    return 1 + 0.4 * packet.dark * packet.bright


def _contrast_db(canvas: Canvas, clutter: Clutter, packet: Packet, bold: bool) -> float:
    if not bold:
        faintest = clutter.along(packet.half_width, packet.heading) / _both_bands(packet)
        return min(faintest * canvas.log_uniform(9, 42), STRONGEST_DB)
    contrast_db = clutter.at_a_glance(packet.half_width) * canvas.log_uniform(5, 18)
    contrast_db = min(max(contrast_db, canvas.uniform(0.5, 2)), STRONGEST_DB)
    breaking = packet.half_width < 6 and canvas.chance(0.3)  # which brightens a crest further
    return canvas.uniform(contrast_db, 8) if breaking else contrast_db


def _shape(canvas: Canvas, bold: bool) -> Packet:
    packet = _solitons(canvas, broad=canvas.chance(0.12 if bold else 0.2))
    if packet.half_width < 4 and canvas.chance(0.5 if bold else 0.15):
        return _over_a_shelf(canvas, packet)
    if canvas.chance(0.1 if bold else 0.4):
        return _undular(canvas, packet)
    if packet.crests == 1 and not bold:  # a lone faint line could be anything
        return replace(packet, crests=canvas.count(2, 4))
    return packet


def _solitons(canvas: Canvas, broad: bool) -> Packet:
    if broad:  # a deep basin
        half_width = canvas.log_uniform(5, 24)
    else:
        upper_m, lower_m = canvas.log_uniform(30, 90), canvas.log_uniform(150, 1500)
        width_m = half_width_m(upper_m, lower_m, upper_m * canvas.uniform(0.3, 1))
        half_width = min(max(width_m / canvas.pixel_size_m, canvas.uniform(1.2, 2)), 6)
    crests = canvas.count(2, 12) if canvas.chance(0.88) else 1
    return Packet(
        heading=canvas.angle(),
        crests=crests,
        half_width=half_width,
        spacing=half_width * canvas.log_uniform(3, 7 if broad else 14),
        tightening=canvas.uniform(0.72, 1),
        radius=canvas.log_uniform(100, 2500) + 20 * half_width,
        half_length=canvas.log_uniform(50, 380) + 6 * half_width,
        contrast_db=1,
        bright=not (crests > 1 and canvas.chance(0.17)),
        dark=canvas.uniform(0, 0.3) if canvas.chance(0.45) else canvas.uniform(0.3, 1.6),
        raggedness=canvas.uniform(0.03, 1),
        weakening=canvas.uniform(0.15, 0.6),
        inset=canvas.uniform(0, 0.3),
    )


def _over_a_shelf(canvas: Canvas, packet: Packet) -> Packet:
    """Short, tightly bent and crooked."""
    return replace(
        packet,
        crests=min(packet.crests, canvas.count(1, 7)),
        radius=canvas.log_uniform(25, 250),
        half_length=canvas.log_uniform(30, 160),
        bright=True,
        dark=canvas.uniform(0, 0.3),
        crookedness=canvas.uniform(0.3, 1),
    )


def _undular(canvas: Canvas, packet: Packet) -> Packet:
    """A long train of crests, so close that they run into each other like a sine wave's."""
    half_width = max(packet.half_width * canvas.uniform(0.5, 1), 1.2)
    return replace(
        packet,
        crests=round(canvas.log_uniform(4, 22)),
        half_width=half_width,
        spacing=half_width * canvas.uniform(3, 6),
        tightening=canvas.uniform(0.88, 1),
        bright=True,
        dark=canvas.uniform(0.4, 1.5),
        raggedness=canvas.uniform(0.1, 0.8),
        weakening=canvas.uniform(0.2, 0.8),
    )


def _field(canvas: Canvas) -> list[Packet]:
    """From many small sources, whose waves run roughly one way."""
    heading, spread, half_width = canvas.angle(), canvas.uniform(0.1, 0.6), canvas.uniform(1.2, 3.5)
    count = math.ceil(canvas.uniform(3, 9) * min(canvas.size / 256, 2))
    return [
        replace(
            _solitons(canvas, broad=False),
            heading=heading + spread * canvas.rng.normal(),
            crests=canvas.count(2, 6),
            half_width=half_width * canvas.uniform(0.85, 1.3),
            spacing=half_width * canvas.uniform(3.5, 8),
            radius=canvas.log_uniform(60, 800),
            half_length=canvas.log_uniform(25, 110),
            bright=True,
            raggedness=canvas.uniform(0.5, 1),
            crookedness=canvas.uniform(0, 0.5),
            inset=0,
        )
        for _ in range(count)
    ]
