"""Packets of internal solitary waves, as a radar sees them."""

import math
from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import Canvas, bell, step

BAND_OFFSET = 0.658  # sech^2 tanh peaks this many half-widths from a soliton's centre
BAND_PEAK = 0.385  # and is this high there
LABEL_REACH = 0.62  # in half-widths: the label covers a band down to about half its height
THINNEST_LABEL_PX = 1.5  # either side of the crest
CLOSEST_PX = 4.5  # between crests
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
    weakening: float = 0.3  # the share of its contrast that the last crest has lost
    inset: float = 0.2  # of the scene's side, within which its middle never lies

    @property
    def gaps(self) -> Floats:
        """Between successive crests, which never come so close as to merge."""
        gaps = self.spacing * self.tightening ** np.arange(self.crests - 1)
        return np.maximum(gaps, max(2.6 * self.half_width, CLOSEST_PX))


def _front(canvas: Canvas, packet: Packet) -> tuple[Floats, Floats, Floats]:
    """Distances behind the leading crest and along it, and the slope of the former."""
    ahead, aside = canvas.axes(packet.heading, packet.inset)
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


def render_packet(canvas: Canvas, packet: Packet) -> tuple[Floats, Floats]:
    """The change in backscatter, and each crest's contrast where it is labelled; both in dB.

    The label is a crest's bright band, or its only one.
    """
    behind, aside, slope = _front(canvas, packet)
    change_db, label = canvas.zeros().ravel(), canvas.zeros().ravel()
    gaps = packet.gaps * (1 + 0.15 * packet.raggedness * canvas.rng.normal(size=packet.crests - 1))
    ragged = packet.raggedness
    side = -1 if canvas.chance(0.2) else 1  # in waves of elevation the dark band leads
    tail = canvas.uniform(0, 0.35) * max(1 - 2 * packet.dark, 0)
    narrowing = canvas.uniform(0, 0.35)
    drift = canvas.uniform(0.1, 0.25) * ragged * min(float(gaps.min(initial=packet.spacing)), 30)
    closest = float(packet.gaps.min(initial=math.inf))
    within_reach = np.flatnonzero(np.abs(aside) < 1.8 * packet.half_length)
    behind_within = behind.ravel()[within_reach]
    wander = canvas.log_uniform(25, 70)
    for rank, offset in enumerate([0.0, *np.cumsum(gaps).tolist()]):
        rear = rank / max(packet.crests - 1, 2)
        width = max(packet.half_width * (1 - narrowing * rear), 1.1)
        band = 7 * width + 3 * drift + 8 * packet.crookedness
        near = within_reach[np.abs(behind_within - offset) < band]
        along = aside.ravel()[near]
        distance = behind.ravel()[near] - offset + drift * canvas.meander(along, wander + 6 * width)
        distance += min(0.7, closest / 14) * ragged * canvas.meander(along, 14)
        bend = canvas.log_uniform(14, 50)
        distance += 0.07 * packet.crookedness * bend * canvas.meander(along, bend)
        distance *= side / slope.ravel()[near]
        widths = width * np.exp(0.18 * ragged * canvas.meander(along, 30 + 4 * width))

        reach = packet.half_length * (1 - 0.4 * rear) * (1 - ragged * canvas.uniform(0, 0.5))
        middle = ragged * canvas.uniform(-0.3, 0.3) * packet.half_length
        presence = step((reach - np.abs(along - middle)) / (0.12 * reach))
        presence *= step(3 * (canvas.meander(along, 40 + 6 * width) + 3 - 2 * ragged))
        flicker = np.exp(0.35 * ragged * canvas.meander(along, canvas.log_uniform(6, 80) + width))
        contrast_db = packet.contrast_db * (1 - packet.weakening * math.sqrt(rear))
        contrast_db *= math.exp(0.2 * ragged * canvas.rng.normal())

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
        on_band = np.abs(distance - middle_of_band) < np.minimum(label_reach, 0.3 * closest)
        labelled = on_band & (presence > FADED)
        label[near[labelled]] = contrast_db * presence[labelled]
    beading = np.exp(0.22 * ragged * canvas.fractal(canvas.log_uniform(8, 40), 1.6))
    return change_db.reshape(behind.shape) * beading, label.reshape(behind.shape)
