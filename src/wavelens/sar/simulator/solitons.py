"""Packets of internal solitary waves, as a radar sees them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wavelens.arrays import Flags, Floats
from wavelens.sar.simulator.canvas import PIXEL_SIZE_M, Canvas, bell, step

BAND_OFFSET = 0.658  # sech^2 tanh peaks this many half-widths from a soliton's centre
BAND_PEAK = 0.385  # and is this high there
LABEL_REACH = 0.62  # in half-widths: the label covers a band down to about half its height
THINNEST_LABEL_PX = 1.5  # either side of the crest
FADED = 0.4  # a crest is labelled where it keeps this share of its contrast


def half_width_m(upper_depth_m: float, lower_depth_m: float, amplitude_m: float) -> float:
    """L of a two-layer KdV soliton: sqrt(12 beta / (alpha a)), in which the speed cancels."""
    h1, h2 = upper_depth_m, lower_depth_m
    return 2 * h1 * h2 / math.sqrt(3 * abs(h1 - h2) * amplitude_m)


def signature(behind: Floats, dark: float) -> Floats:
    """The surface current's gradient, sech^2 tanh (Alpers 1985), with its dark band weighted.

    `behind` is in half-widths from the middle of the front band, which is the bright one.
    """
    tanh = np.tanh(BAND_OFFSET - behind)
    gradient = (1 - tanh**2) * tanh / BAND_PEAK
    weighted: Floats = np.where(gradient > 0, gradient, dark * gradient)
    return weighted


@dataclass(frozen=True, kw_only=True)
class Packet:
    """Rank-ordered arcs. Lengths are in pixels and describe the leading crest."""

    heading: float  # of travel, in radians clockwise from up
    crests: int
    half_width: float
    spacing: float
    tightening: float  # each gap over the one before it
    radius: float  # of the last crest
    half_length: float
    contrast_db: float
    bright: bool  # or else its crests are dark only
    dark: float  # the dark band's strength beside the bright one
    raggedness: float  # 0 for clean arcs; 1 for arcs that wiggle, kink and break
    crookedness: float = 0  # the same, for bends that each crest takes on its own

    @property
    def gaps(self) -> Floats:
        """Between successive crests, which never come so close as to merge."""
        gaps = self.spacing * self.tightening ** np.arange(self.crests - 1)
        return np.maximum(gaps, max(2.6 * self.half_width, 5.0))


def draw_packet(canvas: Canvas, clutter_db: Callable[[float], float]) -> Packet:
    """A random packet whose leading crest stands out of the clutter of its own width.

    A label on what cannot be seen would only teach a model to raise false alarms.
    """
    if canvas.chance(0.1):  # a deep basin, or a shelf seen through finer pixels
        half_width = canvas.log_uniform(6, 24)
    else:
        upper_m, lower_m = canvas.log_uniform(30, 90), canvas.log_uniform(150, 1500)
        width_m = half_width_m(upper_m, lower_m, upper_m * canvas.uniform(0.3, 1))
        half_width = min(max(width_m / PIXEL_SIZE_M, canvas.uniform(1.2, 2)), 6)
    crests = canvas.count(2, 12) if canvas.chance(0.87) else 1
    dark = canvas.uniform(0, 0.3)
    if canvas.chance(0.45):
        dark = canvas.uniform(0.3, 1.2)
    bright = not (crests > 3 and canvas.chance(0.1))
    visible_db = clutter_db(half_width) * canvas.log_uniform(6, 18)
    contrast_db = min(max(visible_db, canvas.uniform(0.5, 2)), 6)
    if half_width < 6 and canvas.chance(0.2):  # breaking waves brighten a crest further
        contrast_db = canvas.uniform(contrast_db, 8)
    packet = Packet(
        heading=canvas.angle(),
        crests=crests,
        half_width=half_width,
        spacing=half_width * canvas.log_uniform(3, 14 if half_width < 6 else 5.5),
        tightening=canvas.uniform(0.78, 1),
        radius=canvas.log_uniform(100, 2500) + 20 * half_width,
        half_length=canvas.log_uniform(50, 380) + 6 * half_width,
        contrast_db=contrast_db,
        bright=bright,
        dark=dark,
        raggedness=canvas.uniform(0.2, 1),
    )
    if half_width < 4 and canvas.chance(0.55):  # over a shelf: short, tightly bent and crooked
        return replace(
            packet,
            crests=min(crests, canvas.count(1, 7)),
            radius=canvas.log_uniform(25, 250),
            half_length=canvas.log_uniform(30, 160),
            bright=True,
            dark=canvas.uniform(0, 0.3),
            crookedness=canvas.uniform(0.3, 1),
        )
    return packet


def _front(canvas: Canvas, packet: Packet) -> tuple[Floats, Floats, Floats]:
    """Distances behind the leading crest and along it, and the slope of the former."""
    ahead, aside = canvas.axes(packet.heading, inset=0.2)
    ahead -= float(packet.gaps.sum()) / 2
    radius = packet.radius + float(packet.gaps.sum())  # the source lies behind the last crest
    behind = radius - np.sqrt((ahead + radius) ** 2 + aside**2)
    aside = radius * np.arctan2(aside, ahead + radius)
    scale = canvas.log_uniform(25, 160) + 8 * packet.half_width
    behind += packet.raggedness * 0.09 * scale * canvas.meander(aside, scale)
    behind += packet.raggedness * 7 * canvas.fractal(400, 3.6)
    if canvas.chance(0.4 * packet.raggedness):  # a kink, where two fronts have merged
        behind -= canvas.uniform(0.1, 0.5) * np.sqrt((aside - canvas.uniform(-60, 60)) ** 2 + 16)
    return behind, aside, np.maximum(np.hypot(*np.gradient(behind)), 0.3)


def render_packet(canvas: Canvas, packet: Packet) -> tuple[Floats, Flags]:
    """The change in backscatter (dB), and the label: each crest's bright band, or its only one."""
    behind, aside, slope = _front(canvas, packet)
    change_db, label = canvas.zeros().ravel(), np.zeros(behind.size, bool)
    gaps = packet.gaps * (1 + 0.15 * packet.raggedness * canvas.rng.normal(size=packet.crests - 1))
    ragged, weakening = packet.raggedness, canvas.uniform(0.15, 0.6)
    side = -1 if canvas.chance(0.2) else 1  # in waves of elevation the dark band leads
    tail = canvas.uniform(0, 0.35) * max(1 - 2 * packet.dark, 0)
    narrowing = canvas.uniform(0, 0.35)
    drift = 0.12 * ragged * min(float(gaps.min(initial=packet.spacing)), 30)
    for rank, offset in enumerate([0.0, *np.cumsum(gaps).tolist()]):
        rear = rank / max(packet.crests - 1, 2)
        width = max(packet.half_width * (1 - narrowing * rear), 1.1)
        near = np.flatnonzero(
            np.abs(behind - offset) < 7 * width + 3 * drift + 8 * packet.crookedness
        )
        along = aside.ravel()[near]
        distance = behind.ravel()[near] - offset + drift * canvas.meander(along, 50 + 6 * width)
        distance += 0.7 * ragged * canvas.meander(along, 14)
        bend = canvas.log_uniform(14, 50)
        distance += 0.07 * packet.crookedness * bend * canvas.meander(along, bend)
        distance *= side / slope.ravel()[near]
        widths = width * np.exp(0.18 * ragged * canvas.meander(along, 30 + 4 * width))

        reach = packet.half_length * (1 - 0.4 * rear) * (1 - ragged * canvas.uniform(0, 0.5))
        middle = ragged * canvas.uniform(-0.3, 0.3) * packet.half_length
        presence = step((reach - np.abs(along - middle)) / (0.12 * reach))
        presence *= step(3 * (canvas.meander(along, 40 + 6 * width) + 3 - 2 * ragged))
        flicker = np.exp(0.35 * ragged * canvas.meander(along, canvas.log_uniform(6, 80) + width))
        contrast_db = packet.contrast_db * (1 - weakening * math.sqrt(rear))

        if packet.bright:
            shape = signature(distance / widths, packet.dark)
            # The tilt and breaking of short waves smear the bright band toward a plain ridge.
            shape = 0.5 * (shape + bell(distance / (0.8 * widths)))
            shape -= 0.5 * packet.dark * bell(distance / widths - 2.2 * BAND_OFFSET)
            # Roughened water takes a while to calm, which leaves a dim tail.
            shape += tail * bell(distance / (2 * widths) - 0.8)
        else:
            shape = -bell(distance / (0.8 * widths))
        change_db[near] += contrast_db * presence * flicker * shape
        middle_of_band = -0.25 * widths * packet.dark * packet.bright  # the dark band eats into it
        label_reach = np.maximum(LABEL_REACH * widths + 0.5, THINNEST_LABEL_PX)
        label[near] |= (np.abs(distance - middle_of_band) < label_reach) & (presence > FADED)
    beading = np.exp(0.22 * ragged * canvas.fractal(canvas.log_uniform(8, 40), 1.6))
    return change_db.reshape(behind.shape) * beading, label.reshape(behind.shape)
