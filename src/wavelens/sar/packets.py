"""Crests grouped into packets, with their spacing, direction and speed. Lengths are in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from wavelens.common.arrays import Floats
from wavelens.sar.crests import sample, unit

MAX_SPACING_M = 10_000.0
RAY_EVERY_PX = 6
MIN_RAYS = 3  # between two crests, to make them neighbours
PARALLEL = np.cos(np.radians(25))
TIDAL_PERIOD_S = 12.42 * 3600  # M2, the semidiurnal tide
SPEEDS_M_S = (0.3, 3.5)  # that internal solitary waves are known to have

# A cue to the direction of travel counts in full from this size up.
CLEAR_BOW = 0.05  # a crest's bulge over its length
CLEAR_TREND = 0.3  # the relative change from the back of a packet to its front


@dataclass(frozen=True)
class Packet:
    crests: list[int]  # indices of its lines; the leading one first, where that is known
    spacing: float | None  # the mean distance between neighbouring crests
    heading: Floats | None  # a unit vector (x, y); None where the cues are weak or disagree
    front: Floats  # a position on the first crest
    breadth: float


@dataclass(frozen=True)
class _Gaps:
    """Rays from a crest to the next one beside it."""

    crests: NDArray[np.intp]  # (n, 2)
    middles: Floats  # (n, 2)
    lengths: Floats


def find_packets(lines: Sequence[Floats], contrast: Floats, pixel_size_m: float) -> list[Packet]:
    """Group crests that run side by side into packets. A lone crest is a packet of one.

    Args:
        lines: Each crest's (n, 2) positions, in pixels.
        contrast: The scene's, which tells the leading crest by its strength.
        pixel_size_m: The scene's.

    Returns:
        The packets, with their lengths in pixels.
    """
    if not lines:
        return []
    gaps = _gaps(lines, MAX_SPACING_M / pixel_size_m)
    rays = coo_array((np.ones(len(gaps.lengths)), gaps.crests.T), shape=(len(lines),) * 2).tocsr()
    count, packet_of = connected_components(rays + rays.T >= MIN_RAYS, directed=False)
    first, second = packet_of[gaps.crests.T]
    packets = []
    for packet in range(count):
        within = (first == packet) & (second == packet)
        own = _Gaps(gaps.crests[within], gaps.middles[within], gaps.lengths[within])
        packets.append(_describe(np.flatnonzero(packet_of == packet), lines, own, contrast))
    return packets


def tidal_speeds_m_s(packets: Sequence[Packet], pixel_size_m: float) -> list[float | None]:
    """Each packet's distance to the next one on its path, over a tidal period.

    This assumes that one source sends out one packet on each semidiurnal tide.
    """
    trains = [p for p in packets if p.heading is not None and p.spacing is not None]

    def speed(packet: Packet) -> float | None:
        if packet.heading is None or packet.spacing is None:
            return None
        speeds = []
        for other in trains:
            offset = other.front - packet.front
            along, aside = abs(offset @ packet.heading), abs(offset @ _turned(packet.heading))
            on_path = aside < max(packet.breadth, other.breadth) / 2
            if on_path and np.dot(np.asarray(other.heading), packet.heading) > PARALLEL:
                speeds.append(float(along) * pixel_size_m / TIDAL_PERIOD_S)
        return min((s for s in speeds if SPEEDS_M_S[0] <= s <= SPEEDS_M_S[1]), default=None)

    return [speed(packet) for packet in packets]


def _turned(vectors: Floats) -> Floats:
    """By a right angle."""
    turned: Floats = vectors[..., ::-1] * np.array([-1.0, 1.0])
    return turned


def _ray_origins(line: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced positions on a line, and its unit normals there."""
    at = np.arange(RAY_EVERY_PX // 2, len(line), RAY_EVERY_PX)
    ahead, behind = (line[np.clip(at + k, 0, len(line) - 1)] for k in (RAY_EVERY_PX, -RAY_EVERY_PX))
    return line[at], _turned(unit(ahead - behind))


def _gaps(lines: Sequence[Floats], reach: float) -> _Gaps:
    """Cast a ray to either side of each origin, as far as the first crest parallel to it."""
    origins = [_ray_origins(line) for line in lines]
    owner = np.concatenate([np.full(len(at), i) for i, (at, _) in enumerate(origins)])
    positions, normals = map(np.concatenate, zip(*origins, strict=True))
    half_step = 0.55 * RAY_EVERY_PX * _turned(normals)
    targets = shapely.linestrings(np.stack([positions - half_step, positions + half_step], axis=1))
    ends = np.concatenate([positions + reach * normals, positions - reach * normals])
    rays = shapely.linestrings(np.stack([np.tile(positions, (2, 1)), ends], axis=1))

    ray, hit = shapely.STRtree(targets).query(rays, predicate="intersects")
    start = ray % len(positions)
    offset = positions[hit] - positions[start]
    lengths = np.abs((offset * normals[start]).sum(axis=1))
    parallel = np.abs((normals[start] * normals[hit]).sum(axis=1)) > PARALLEL
    kept = np.flatnonzero(parallel & (owner[start] != owner[hit]) & (lengths > 2))
    kept = kept[np.argsort(lengths[kept])]
    kept = kept[np.unique(ray[kept], return_index=True)[1]]
    crests = np.column_stack([owner[start], owner[hit]])
    return _Gaps(crests[kept], (positions[start] + offset / 2)[kept], lengths[kept])


def _describe(
    members: NDArray[np.intp], lines: Sequence[Floats], gaps: _Gaps, contrast: Floats
) -> Packet:
    crests = [lines[member] for member in members]
    normals = np.concatenate([_ray_origins(crest)[1] for crest in crests])
    axis = np.linalg.eigh(normals.T @ normals)[1][:, -1]

    # Waves travel toward the convex side, where the strongest, most widely spaced crest leads.
    points = np.concatenate(crests)
    bow = np.average([_bow(crest, axis) for crest in crests], weights=[len(c) ** 2 for c in crests])
    cues = [bow / CLEAR_BOW]
    if len(crests) > 1:
        strength = np.nan_to_num(sample(contrast, points))
        cues.append(_trend(points, np.sign(strength.mean()) * strength, axis) / CLEAR_TREND)
    if len(crests) > 2:
        cues.append(_trend(gaps.middles, gaps.lengths, axis) / CLEAR_TREND)
    evidence = np.clip(cues, -1, 1).sum()
    forward = axis if evidence >= 0 else -axis

    order = np.argsort([-(crest @ forward).mean() for crest in crests])
    leader = crests[order[0]]
    return Packet(
        crests=members[order].tolist(),
        spacing=_spacing(gaps),
        heading=forward if abs(evidence) >= 1 else None,
        front=leader[len(leader) // 2],
        breadth=float(np.ptp(points @ _turned(axis))),
    )


def _spacing(gaps: _Gaps) -> float | None:
    """The mean gap in the shortest chain of crests, which skips none where one is broken."""
    pairs, pair_of, rays = np.unique(
        np.sort(gaps.crests, axis=1), axis=0, return_inverse=True, return_counts=True
    )
    neighbours = np.flatnonzero(rays >= MIN_RAYS)
    if not len(neighbours):
        return None
    lengths = ndimage.median(gaps.lengths, pair_of.ravel(), neighbours)
    chain = minimum_spanning_tree(
        coo_array((lengths, pairs[neighbours].T), (pairs.max() + 1,) * 2).tocsr()
    )
    return float(chain.data.mean())


def _bow(crest: Floats, axis: Floats) -> float:
    """How far a parabola through the crest bulges along `axis`, over the crest's length."""
    curvature = np.polyfit(np.linspace(-1, 1, len(crest)), crest @ axis, 2)[0]
    # The pixel grid alone bends a short crest by about this much.
    return float(-curvature / len(crest)) if abs(curvature) > 2 else 0.0


def _trend(positions: Floats, values: Floats, axis: Floats) -> float:
    """The relative rise in `values` across the packet, leaving out what varies along crests."""
    ahead, aside = ((positions - positions.mean(axis=0)) @ v for v in (axis, _turned(axis)))
    along_crests = np.vander(aside, 3)
    ahead = ahead - along_crests @ np.linalg.lstsq(along_crests, ahead)[0]
    slope = ahead @ values / max(ahead @ ahead, 1e-9)
    return float(slope * 3 * ahead.std() / max(abs(values.mean()), 1e-9))
