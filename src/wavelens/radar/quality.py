"""Whether a sequence can be trusted for a wave height, and if not, why."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from wavelens.common.qartod import FAIL, PASS, SUSPECT
from wavelens.radar.dispersion import FITTED_POINTS
from wavelens.radar.record import Header, Record

FEWEST_FRAMES = 16
CLOCK_SLACK_S = 86_400
WRONG_CLOCK = "its date cannot be right: check the radar's clock"

# Limits as (suspect, fail). All are ratios, so that they hold for any receiver.
LOST_FRAMES = (0.15, 0.25)
BLIND_CELLS = (0.4, 0.6)
SATURATED_CELLS = (0.05, 0.15)
STREAKED_CELLS = (0.12, 0.25)
DRIFT_TO_WAVES = (2.5, 5.0)
OFF_SHELL = (0.75, 0.85)
# Noise that lingers from turn to turn gathers where the shell meets the frequency cut-off.
LINGERING_DRIFT, LINGERING_OFF_SHELL = 1.2, (0.3, 0.45)
SHOAL_M = 12.0  # a shell that is free to be shallower than this can be fitted to such noise

# These choose only the words.
NOISE_PEAK = 3.0  # the strongest points of mere noise stand this far above the 256th
TARGET_SPREAD = 0.9  # standard deviation over interquartile range; 0.74 for a Gaussian


@dataclass(frozen=True)
class Verdict:
    quality: int
    reason: str


def unfit_for_height(record: Header) -> str:
    """Why no model could give a height, whatever the images show; empty if one could."""
    reasons = []
    if record.moving:
        reasons.append("the platform is moving, which shifts the spectrum and the shadows")
    if record.grid.frames < FEWEST_FRAMES:
        reasons.append(
            f"{record.grid.frames} frames are too few for a wave height (at least {FEWEST_FRAMES})"
        )
    return "; ".join(reasons)


def clock_doubts(record: Header) -> list[str]:
    if record.time_ms is None:
        return []
    earliest, latest = (moment.timestamp() for moment in plausible_times())
    if not record.simulated:
        latest = time.time() + CLOCK_SLACK_S
    return [] if earliest < record.time_ms / 1000 < latest else [WRONG_CLOCK]


def plausible_times() -> tuple[datetime, datetime]:
    """A clock that has lost its time starts in 1970 or 1980, or at some far end of its range."""
    return datetime(1981, 1, 1, tzinfo=UTC), datetime.now(UTC) + timedelta(days=3653)


def judge(record: Record) -> Verdict:
    """A sequence's QARTOD flag, with the reasons if it does not pass."""
    if reason := unfit_for_height(record):
        return Verdict(FAIL, reason)
    reasons = []
    for value, (suspect, fail), reason in _measures(record):
        if value > fail:
            return Verdict(FAIL, reason)  # the later checks would only see its consequences
        if value > suspect:
            reasons.append(reason)
    if objection := record.depth.objection():
        reasons.append(objection)
    return Verdict(SUSPECT if reasons else PASS, "; ".join(reasons))


def _measures(record: Record) -> Iterator[tuple[float, tuple[float, float], str]]:
    damage = record.damage
    if damage.blank_frames == 1:
        reason = "it is all blank: nothing was recorded, or radar.zones misses the scan"
        yield 1, BLIND_CELLS, reason
    losses = {
        "missing": damage.missing_frames,
        "blank": damage.blank_frames,
        "frozen": damage.frozen_frames,
    }
    lost = sum(losses.values())
    kinds = " or ".join(kind for kind, share in losses.items() if share)
    yield lost, LOST_FRAMES, f"{lost:.0%} of the frames are {kinds}"
    for share, limits, words in (
        (damage.blind_cells, BLIND_CELLS, "of the zone is blank or outside the scan"),
        (damage.saturated_cells, SATURATED_CELLS, "of the samples are saturated"),
        (damage.streaked_cells, STREAKED_CELLS, "of the samples are hit by interference"),
    ):
        yield share, limits, f"{share:.0%} {words}"

    points, slow = record.points, record.slow_points
    if not points[:, 3].any():
        yield 1, OFF_SHELL, "no wave signal: nothing moves"
        return
    patterned = slow[slow[:, :2].any(axis=1)]  # the whole image brightening is harmless
    drift = patterned[:FITTED_POINTS, 3].sum() / points[:FITTED_POINTS, 3].sum()
    interquartile = record.grey.p75 - record.grey.p25
    compact = record.grey.spread > TARGET_SPREAD * interquartile
    culprit = "moving targets" if compact else "rain"
    yield drift, DRIFT_TO_WAVES, f"drifting echoes outweigh the waves, probably {culprit}"

    off_shell = 1 - record.shell_share
    if points[:8, 3].mean() < NOISE_PEAK * points[:256, 3].min():
        reason = "little or no wave signal: calm, too little wind, or rain"
    else:
        reason = (
            "too little energy on the dispersion shell: interference, or echoes other than waves"
        )
    depth = record.depth
    free_shoal = depth.measured_m < SHOAL_M and (depth.stated_m is None or depth.objection())
    may_linger = drift > LINGERING_DRIFT or free_shoal
    yield off_shell, LINGERING_OFF_SHELL if may_linger else OFF_SHELL, reason
