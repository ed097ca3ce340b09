"""Providers' quality flags, as QARTOD verdicts."""

import re
from collections.abc import Mapping

from wavelens.buoy.record import FAIL, PASS, SUSPECT

# The codes on which QARTOD, IODE, OceanSITES and CDIP agree.
COMMON_CODES: Mapping[float, int] = {3: SUSPECT, 4: FAIL, 9: FAIL}

# What follows a variable's name in the name of its flag, spelt as `squash` leaves it.
FLAG_SUFFIXES = ("qc", "qcagg", "qcflag", "flag", "quality", "qualityflag", "qualitycontrol")


def verdict_of(meaning: str) -> int:
    """The verdict in a flag's words, such as `bad_data` or `Questionable`."""
    if re.search(r"bad|fail|missing|erroneous|invalid|reject", meaning, re.IGNORECASE):
        return FAIL
    if re.search(r"suspect|questionable|doubtful|interpolated", meaning, re.IGNORECASE):
        return SUSPECT
    return PASS
