"""What goes wrong at a real station, to test the quality checks with."""

import numpy as np
from scipy import ndimage

from wavelens.common.arrays import Array

RUINOUS = ("calm", "rain", "jamming", "ships", "saturation", "frozen", "blank")
REPAIRABLE = ("interference", "dropped")


def add_echo_fault(fault: str, echo: Array, rng: np.random.Generator) -> Array:
    """Faults on the air, applied to (range, ray, time) power before the receiver."""
    spoiled: Array
    match fault:
        case "calm":
            spoiled = echo * np.float32(rng.uniform(0, 0.02) / max(echo.mean(), 1e-6))
        case "rain":
            spoiled = echo + _rain(echo.shape, rng) * np.float32(echo.mean() * rng.uniform(4, 30))
        case "interference":
            spoiled = echo + _streaks(echo.shape, rng.uniform(0.002, 0.02), rng)
        case "jamming":
            spoiled = echo + _streaks(echo.shape, rng.uniform(0.15, 0.4), rng)
        case "ships":
            spoiled = echo + _ships(echo.shape, rng)
        case "saturation":
            spoiled = echo * np.float32(10 ** rng.uniform(5, 6) / max(echo.mean(), 1e-6))
        case _:
            spoiled = echo
    return spoiled


def add_recorder_fault(fault: str, scans: Array, rng: np.random.Generator) -> None:
    """Faults in the recorder, applied in place to (time, ray, range) counts."""
    length = int(len(scans) * rng.uniform(0.4, 1))
    first = rng.integers(len(scans) - length + 1)
    match fault:
        case "frozen":
            scans[first : first + length] = scans[first]
        case "blank":
            scans[first : first + length] = 0
        case "dropped":
            scans[rng.choice(len(scans), max(len(scans) // 20, 1), replace=False)] = 0


def _rain(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Cells some hundred metres wide that drift with the wind."""
    cells = ndimage.gaussian_filter(rng.standard_normal(shape[:2]), (16, 8), mode="wrap")
    cells = np.exp(rng.uniform(0.3, 1) * cells / cells.std())
    drift = rng.uniform(-1, 1, 2) * (3, 1.5)
    frames = [np.roll(cells, (drift * turn).astype(int), (0, 1)) for turn in range(shape[2])]
    rain: Array = np.stack(frames, axis=-1, dtype=np.float32) / np.float32(cells.mean())
    return rain


def _streaks(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Array:
    hit = rng.random((1, *shape[1:])) < share
    streaks: Array = (hit * 10 ** rng.uniform(3.5, 5, hit.shape)).astype(np.float32)
    return streaks


def _ships(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """A busy fairway: large echoes that cross the zone and hide the sea around them."""
    sample, ray, turn = np.ogrid[: shape[0], : shape[1], : shape[2]]
    echoes = np.zeros(shape, np.float32)
    for _ in range(rng.integers(4, 9)):
        midway = rng.uniform(0.3, 0.7, 2) * shape[:2]
        heading, speed = rng.uniform(0, 2 * np.pi), rng.uniform(1.5, 3)
        travelled = speed * (turn - shape[2] / 2)
        along = (sample - midway[0] - travelled * np.cos(heading)) / rng.uniform(3, 6)
        across = (ray - midway[1] - travelled * np.sin(heading) / 2) / rng.uniform(2, 4)
        echoes += 1e6 * np.exp(-(along**2)) * np.exp(-(across**2))
    return echoes
