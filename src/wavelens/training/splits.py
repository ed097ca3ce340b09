"""Train, validation and test, by blocks of time.

A block's side follows from its number alone, so nothing changes side as data grows.
"""

from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.common.limits import require_at_least, require_positive

# Multiples of the golden ratio fill 0..1 more evenly than chance, so even a short record gets
# its share of each side, and they never fall in step with a daily or weekly schedule.
GOLDEN = (5**0.5 - 1) / 2
# Clear of the round hours, so that a station that records every few hours loses none to the guard.
BLOCK_START_HOURS = 1.25
RUNS_PER_FOLD = 3
SIDES = np.array(["test", "validation", "train"])


@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    test_by: str = "time"  # or zone, as in the paper: one of three at each time
    block_hours: float = 12.0
    guard_hours: float = 1.0
    validation_share: float = 0.15
    test_share: float = 0.2

    def __post_init__(self) -> None:
        require_positive(self, "block_hours", "validation_share", "test_share")
        require_at_least(self, 0, "guard_hours")
        if self.test_by not in ("time", "zone"):
            raise ValueError("test_by must be time or zone")
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share must leave some data to train on")
        if self.guard_hours * 2 >= self.block_hours:
            raise ValueError("guard_hours must be under half of block_hours")


def split_by_time(times: Array, settings: SplitSettings) -> tuple[Array, Array]:
    """Each datetime64's block number, and its side.

    Close neighbours see the same sea. So a time within `guard_hours` of a block that is held
    out from its own side is on no side: it is "guard".
    """
    hours = (times - np.datetime64(0, "s")) / np.timedelta64(1, "h") - BLOCK_START_HOURS
    edges = [settings.test_share, settings.test_share + settings.validation_share]

    def block(shift_hours: float = 0) -> Array:
        number: Array = np.floor((hours + shift_hours) / settings.block_hours).astype(int)
        return number

    def side(shift_hours: float = 0) -> Array:
        return np.digitize(block(shift_hours) * GOLDEN % 1, edges)

    guarded = np.minimum(side(-settings.guard_hours), side(settings.guard_hours)) < side()
    return block(), np.where(guarded, "guard", SIDES[side()])


def split_by_zone(times: Array, zones: Array, by_time: Array) -> Array:
    """The paper's 2 to 1: at each time, one of three zones is for the test.

    It flatters, since training sees the very same seas. The rest keep their validation blocks.
    """
    seconds = times.astype("M8[s]").astype(np.int64).tolist()
    turn = np.array([np.random.default_rng(abs(second)).integers(3) for second in seconds], int)
    learnt = np.where(by_time == "validation", "validation", "train")
    return np.where((zones + turn) % 3 == 0, "test", learnt)


def folds_of(block: Array, side: Array, count: int) -> Array:
    """Fold 0 is the validation blocks. The training blocks are dealt to the others in long runs,
    so that a fold holds whole storms, and is as new to a model as next month will be."""
    training, others, folds = side == "train", max(count - 1, 1), np.zeros(len(block), int)
    blocks, rank = np.unique(block[training], return_inverse=True)
    folds[training] = 1 + rank // max(len(blocks) // (RUNS_PER_FOLD * others), 1) % others
    return folds
