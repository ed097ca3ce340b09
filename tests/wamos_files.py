"""WaMoS II files of one plane wave."""

import numpy as np
from seas import START

WAVE = 2 * np.pi * np.array([3 / 240, -2 / 240, 5 / 32])
SLANT_M = 200 + np.arange(56) * 299_792_458 / 40e6


def frame_bytes(turn, marks):
    rays = 720 + turn % 5 * 7
    angle = (np.arange(rays) + 0.5) * 360 / rays
    bearing = np.radians(angle + 100 + 25)[:, None]
    phase = np.sqrt(SLANT_M**2 - 20**2) * (WAVE[0] * np.sin(bearing) + WAVE[1] * np.cos(bearing))
    words = (2000 + 400 * np.cos(phase - WAVE[2] * 2 * turn)).astype("<u2")
    degree = angle.astype("u2")
    if marks == "counter":
        for sample, shift in ((18, 8), (19, 4), (20, 0)):
            words[:, sample] |= (degree >> shift & 15) << 12
    bit = np.diff(degree, prepend=0) if marks == "pulse" else degree % 2
    words[:, 0] |= bit.astype("u2") << 13
    return b"%10d" % words.nbytes + words.tobytes()


def pol(turns, marks="counter", table=True, **changes):
    def stamp(turn):
        return f"{(START + 2000 * turn).item():%m-%d-%Y %H:%M:%S}"

    date, clock = stamp(turns[0]).split()
    keys = {"TOWER": "North Pier", "FINFO": "", "LAT": "054°10.000 N", "DATE": date, "TIME": clock}
    keys |= {"ZONE": 0, "NUMRE": len(turns), "RPT": 2.0, "SDRNG": 200, "SFREQ": 20, "FIFO": 56}
    keys |= {"BO2RA": 25, "GYROC": 100, "DABIT": 12, "SFIXD": 1, **changes}
    lines = [f"{key} {value}   CC comment" for key, value in keys.items()]
    if table:
        lines += [f"F{n + 1:04} {stamp(turn)}.000 100.0 0.0 2.0" for n, turn in enumerate(turns)]
    header = "\r\n".join([*lines, "EOH   CC end", ""]).encode("latin-1")
    return header + b"".join(frame_bytes(turn, marks) for turn in turns)
