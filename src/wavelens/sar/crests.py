"""Crest lines from a wave mask. A line is (n, 2) positions (x, y), about a pixel apart."""

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from wavelens.common.arrays import Flags, Floats

MIN_LENGTH_PX = 12
MAX_GAP_PX = 20  # pieces this close, and in line, are one crest
IN_LINE = np.cos(np.radians(35))
END_PX = 10  # a piece's heading is taken over this length
SMOOTHING_PX = 2.0
WIDEST_PX = 64


def trace_crests(mask: Flags) -> list[Floats]:
    """The mask's centre lines, carried straight on through crossings and short breaks."""
    if not mask.any():
        return []
    # A skeleton bends at junctions and tips, so each branch's last pixels are left off.
    pieces = [branch[2:-2] for branch in _branches(skeletonize(mask)) if len(branch) > 7]
    lines = [_smooth(line) for line in _join(pieces)]
    return [line for line in lines if len(line) >= MIN_LENGTH_PX]


def sample(image: Floats, positions: Floats) -> Floats:
    """The image's values at (n, 2) positions."""
    indices = positions.T[::-1] - 0.5
    values: Floats = ndimage.map_coordinates(image, indices, order=1, mode="nearest")
    return values


def width_px(mask: Flags, line: Floats) -> float:
    """The median width of the mask across a crest's line."""
    across = unit(np.gradient(line, axis=0))[::4, None, ::-1] * [-1, 1]
    steps = np.arange(0.25, WIDEST_PX / 2, 0.5)[:, None]
    widths = np.zeros(len(across))
    for side in (-1, 1):
        x, y = np.moveaxis(line[::4, None] + side * steps * across, -1, 0).astype(int)
        on_band = mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)]
        widths += on_band.cumprod(axis=1).sum(axis=1) / 2
    return float(np.median(widths))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def _branches(skeleton: Flags) -> list[Floats]:
    """The runs of pixels between junctions and ends."""
    padded = np.pad(skeleton, 1)
    y, x = np.nonzero(padded)
    links = []
    for right, down in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        linked = padded[y + down, x + right]
        if right and down:  # a diagonal beside two square steps would make a triangle
            linked &= ~padded[y + down, x] & ~padded[y, x + right]
        start = np.column_stack([x[linked], y[linked]]) - 0.5
        links.append(np.stack([start, start + np.array([right, down])], axis=1))
    merged = shapely.line_merge(
        shapely.multilinestrings(shapely.linestrings(np.concatenate(links)))
    )
    return [shapely.get_coordinates(branch) for branch in shapely.get_parts(merged)]


def _join(pieces: list[Floats]) -> list[Floats]:
    partners = _partners(pieces) if pieces else {}
    lines, used = [], set()
    # Start from the free ends; what is left after them is closed rings.
    for end in sorted(range(2 * len(pieces)), key=lambda end: end in partners):
        chain = []
        entry: int | None = end
        while entry is not None and entry // 2 not in used:
            used.add(entry // 2)
            chain.append(pieces[entry // 2][:: -1 if entry % 2 else 1])
            entry = partners.get(entry ^ 1)
        if chain:
            lines.append(np.concatenate(chain))
    return lines


def _partners(pieces: list[Floats]) -> dict[int, int]:
    """Pair the ends that continue each other, straightest first. Piece i has ends 2i and 2i + 1."""
    inward = [run for piece in pieces for run in (piece, piece[::-1])]
    tips = np.array([run[0] for run in inward])
    headings = unit(tips - np.array([run[:END_PX][-1] for run in inward]))
    a, b = KDTree(tips).query_pairs(MAX_GAP_PX, output_type="ndarray").T
    gap, onward = tips[b] - tips[a], unit(headings[a] - headings[b])
    straightness = -(headings[a] * headings[b]).sum(axis=1)
    ahead = (gap * onward).sum(axis=1)
    aside = np.linalg.norm(gap - ahead[:, None] * onward, axis=1)
    fits = np.flatnonzero(
        (straightness > IN_LINE) & (ahead > -1) & (aside < 4) & (a // 2 != b // 2)
    )
    partners: dict[int, int] = {}
    for pair in fits[np.argsort((0.02 * aside - straightness)[fits])]:
        first, second = int(a[pair]), int(b[pair])
        if first not in partners and second not in partners:
            partners[first], partners[second] = second, first
    return partners


def _smooth(line: Floats) -> Floats:
    """Evenly spaced, and rid of the pixel staircase, which would add up to 8% to its length."""
    smooth = ndimage.gaussian_filter1d(_resample(line), SMOOTHING_PX, axis=0, mode="nearest")
    return _resample(smooth)


def _resample(line: Floats) -> Floats:
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    even = np.linspace(0, along[-1], round(along[-1]) + 1)
    return np.column_stack([np.interp(even, along, coordinate) for coordinate in line.T])
