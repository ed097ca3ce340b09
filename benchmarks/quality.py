"""How many ruined and good simulated sequences the quality checks flag.

The limits were set on other seeds than these.
"""

from argparse import Namespace

import numpy as np
import pandas as pd

from wavelens.common.parallel import parallel_map
from wavelens.common.qartod import FAIL, PASS
from wavelens.radar.extraction import extract
from wavelens.radar.quality import judge
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.faults import REPAIRABLE, RUINOUS
from wavelens.radar.simulator.recording import Recording
from wavelens.settings import Params

PARAMS = Params()
SEED = 2027
FAULTS = [""] * 600 + [*RUINOUS, *REPAIRABLE] * 45


def quality(case: tuple[Recording, int]) -> int:
    recording, zone = case
    return judge(extract(recording.sequence(zone), PARAMS.extract, PARAMS.site.depth_m)).quality


def main(_options: Namespace) -> None:
    rng = np.random.default_rng(SEED)
    times = pd.date_range("2030-01-01", periods=len(FAULTS), freq="41h")
    seas = [SeaState(**row) for row in sea_states(times, rng).to_dict("records")]
    cases = [
        (Recording(times[0].to_datetime64(), sea, PARAMS.station, (SEED, n), fault=fault), zone)
        for n, (sea, fault, zone) in enumerate(
            zip(seas, FAULTS, rng.integers(1, 4, len(seas)), strict=True)
        )
    ]
    flags = pd.Series(parallel_map(quality, cases, "Judging"))
    table = pd.DataFrame({"flagged": flags != PASS, "failed": flags == FAIL})
    faults = pd.Series(FAULTS).replace("", "good")
    shares = table.groupby(faults).mean().assign(sequences=faults.value_counts())
    shares.loc["all ruinous"] = [*table[faults.isin(RUINOUS)].mean(), faults.isin(RUINOUS).sum()]
    print(shares.round(3).to_string())
