"""The radar's latest picture, for the page."""

import io

import numpy as np
from PIL import Image

from wavelens.radar.formats.source import Source, Station
from wavelens.radar.reader import read_sequences

PICTURE, PICTURE_TIME = "picture", "picture_time_ms"  # the notes that hold it


def radar_picture(source: Source, station: Station) -> bytes:
    """A PNG of the first zone's last frame, with north up."""
    frame = np.zeros((1, 1))
    for sequence in read_sequences(source, station):
        frame = np.nan_to_num(sequence.load()[-1, ::-1].astype(np.float32))
        break
    dark, bright = np.percentile(frame, [1, 99.5])
    grey = np.clip(255 * (frame - dark) / max(bright - dark, 1e-30), 0, 255).astype(np.uint8)
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
