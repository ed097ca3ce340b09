"""survey.html: the survey on one self-contained page."""

import base64
import calendar
import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template
from PIL import Image
from rasterio.transform import array_bounds

from wavelens.common.arrays import Floats
from wavelens.common.files import replacing
from wavelens.sar.land import is_land
from wavelens.survey.ledger import Ledger
from wavelens.survey.occurrence import Occurrence

TEMPLATE = Path(__file__).with_name("survey.html")
MAP_PX = 720, 480  # at most
MARGIN_DEG = 0.3  # at least, so that a coast nearby shows
UNSEEN, LAND, COAST = (236, 242, 247), (214, 208, 190), (95, 90, 75)
RATIO_COLOURS = np.array([(190, 218, 236), (250, 220, 110), (230, 120, 30), (130, 20, 30)])
SPACINGS_KM = (0, 0.5, 1, 1.5, 2, 3, 4, 6, 10)
SPEEDS_M_S = (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5)
SECTORS, SCENES_SHOWN, FAILURES_SHOWN = 16, 12, 50


def write_page(ledger: Ledger, summary: pd.DataFrame, occurrence: Occurrence, path: Path) -> None:
    """Write the page: the map, the seasons, the packets, and the scenes that deserve a look."""
    good = summary[summary.failure.isna()]
    packets = pd.DataFrame(
        [
            (packet["spacing_m"], packet["direction_deg"] if on_map else None, packet["speed_m_s"])
            for listed, on_map in ledger.select("SELECT packets, footprint NOT NULL FROM scenes")
            for packet in json.loads(listed)
        ],
        columns=["spacing_m", "direction_deg", "speed_m_s"],
        dtype=float,
    )
    query = (
        "SELECT summary, thumbnail FROM scenes WHERE thumbnail NOT NULL ORDER BY doubt DESC LIMIT ?"
    )
    html = Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True).render(
        title=path.absolute().parent.name,
        scenes=good,
        packets=len(packets),
        failures=summary[summary.failure.notna()],
        failures_shown=FAILURES_SHOWN,
        map=_map(occurrence) if occurrence.counts.any() else None,
        months=_months(good),
        rose=_rose(packets.direction_deg.dropna()),
        spacings=_histogram(packets.spacing_m / 1000, SPACINGS_KM),
        speeds=_histogram(packets.speed_m_s, SPEEDS_M_S),
        doubtful=[
            json.loads(row) | {"picture": _embedded(thumbnail, "jpeg")}
            for row, thumbnail in ledger.select(query, SCENES_SHOWN)
        ],
    )
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")


def _months(scenes: pd.DataFrame) -> list[tuple[str, int, int]]:
    """Each month's name, its scenes that see sea, and those of them with waves."""
    seen = scenes[scenes.sea_share > 0]
    month = pd.to_datetime(seen.time).dt.month
    return [
        (calendar.month_abbr[n], int((month == n).sum()), int((seen.crests[month == n] > 0).sum()))
        for n in range(1, 13)
    ]


def _histogram(values: pd.Series, edges: tuple[float, ...]) -> list[tuple[str, int, int]]:
    counts, _ = np.histogram(values.dropna().clip(upper=edges[-1]), edges)
    return [
        (f"{low:g}-{high:g}", int(n), int(n))
        for low, high, n in zip(edges, edges[1:], counts, strict=False)
    ]


def _rose(directions_deg: pd.Series) -> dict[str, Any]:
    """Wedges whose areas follow the counts, within a radius of 100."""
    sector = np.rint(directions_deg.to_numpy() * SECTORS / 360).astype(int) % SECTORS
    counts = np.bincount(sector, minlength=SECTORS)
    wedges = []
    for number, count in enumerate(counts):
        angles = (number + np.linspace(-0.45, 0.45, 4)) * 2 * np.pi / SECTORS
        radius = 100 * math.sqrt(count / max(counts.max(), 1))
        wedges.append(
            " ".join(f"{radius * np.sin(a):.1f},{-radius * np.cos(a):.1f}" for a in angles)
        )
    return {"wedges": wedges, "count": int(counts.sum()), "most": int(counts.max())}


def _map(occurrence: Occurrence) -> dict[str, Any]:
    ratio, grid = occurrence.bands()["ratio"], occurrence.transform
    west, south, east, north = array_bounds(*ratio.shape, grid)
    margin = max(0.08 * max(east - west, north - south), MARGIN_DEG)
    west, east = west - margin, min(east + margin, west - margin + 360)
    south, north = max(south - margin, -90), min(north + margin, 90)
    shrink = math.cos(math.radians((north + south) / 2))
    px_per_deg = min(MAP_PX[0] / ((east - west) * shrink), MAP_PX[1] / (north - south))
    width, height = round((east - west) * shrink * px_per_deg), round((north - south) * px_per_deg)
    longitude, latitude = np.meshgrid(
        np.linspace(west, east, width), np.linspace(north, south, height)
    )

    places = (longitude - grid.c) / grid.a, (latitude - grid.f) / grid.e
    columns, rows = (np.floor(each).astype(int) + 1 for each in places)
    padded = np.pad(ratio, 1, constant_values=np.nan)
    shown = padded[rows.clip(0, len(padded) - 1), columns.clip(0, padded.shape[1] - 1)]
    picture = np.where(np.isnan(shown)[..., None], UNSEEN, _colours(np.nan_to_num(shown)))
    land = is_land((longitude.ravel() + 180) % 360 - 180, latitude.ravel()).reshape(shown.shape)
    picture[land] = LAND
    picture[land & np.any(np.gradient(land.astype(float)), axis=0)] = COAST
    Image.fromarray(picture.astype(np.uint8)).save(file := io.BytesIO(), "PNG")

    step = next(
        s for s in (0.25, 0.5, 1, 2, 5, 10, 30, 60) if max(east - west, north - south) / s < 7
    )

    def ticks(low: float, high: float) -> Floats:
        return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step

    return {
        "picture": _embedded(file.getvalue(), "png"),
        "width": width,
        "height": height,
        "cell_km": round(111 * grid.a, 1),
        "meridians": [
            (round((x - west) * shrink * px_per_deg), _degrees((x + 180) % 360 - 180, "EW"))
            for x in ticks(west, east)
        ],
        "parallels": [
            (round((north - y) * px_per_deg), _degrees(y, "NS")) for y in ticks(south, north)
        ],
        "colours": ", ".join(f"rgb{tuple(colour)}" for colour in RATIO_COLOURS.tolist()),
    }


def _colours(ratio: Floats) -> Floats:
    stops = np.linspace(0, 1, len(RATIO_COLOURS))
    return np.stack([np.interp(ratio, stops, channel) for channel in RATIO_COLOURS.T], axis=-1)


def _degrees(value: float, hemispheres: str) -> str:
    return f"{abs(value):g}°{hemispheres[int(value < 0)] if abs(value) % 180 else ''}"


def _embedded(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
