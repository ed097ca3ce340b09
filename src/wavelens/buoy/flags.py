"""Providers' quality flags, as QARTOD verdicts."""

import re
from collections.abc import Mapping

from wavelens.common.qartod import FAIL, PASS, SUSPECT

# QARTOD's codes, which IODE and CDIP share.
COMMON_CODES: Mapping[float, int] = {3: SUSPECT, 4: FAIL, 9: FAIL}
OCEANSITES_CODES: Mapping[float, int] = {3: FAIL, 4: FAIL, 8: SUSPECT, 9: FAIL}  # 8 is interpolated
MEDS_CODES: Mapping[float, int] = {3: SUSPECT, 4: FAIL, 7: FAIL}  # 7 is off position
# Channel Coast's say which parameters failed. The direction is that of the peak period.
CHANNEL_COAST_CODES: Mapping[float, int] = {1: FAIL, 7: FAIL, 9: FAIL}
CHANNEL_COAST_FAILURES: Mapping[str, tuple[int, ...]] = {"tp": (2,), "direction": (2, 3)}

# What follows a variable's name in the name of its flag, spelt as `normalise_name` leaves it.
FLAG_SUFFIXES = ("qc", "qcagg", "qcflag", "flag", "quality", "qualityflag", "qualitycontrol")


def verdict_of(meaning: str) -> int:
    """The verdict in a flag's words, such as `bad_data` or `Questionable`."""
    if re.search(r"bad|fail|missing|erroneous|invalid|reject|hiaat", meaning, re.IGNORECASE):
        return FAIL
    if re.search(r"suspect|questionable|doubtful|interpolated", meaning, re.IGNORECASE):
        return SUSPECT
    return PASS
