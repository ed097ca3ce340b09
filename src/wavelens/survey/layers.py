"""survey.gpkg. Only new and changed scenes are written, so edits to the others are kept."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import shapely

from wavelens.common.files import replacing
from wavelens.errors import BadFileError
from wavelens.internal_waves.segment import output_file
from wavelens.survey.ledger import Ledger

SCENES_AT_ONCE = 100
COMMON = {"id": object, "scene": object, "time": "M8[ms]", "model_version": object}
OF_PACKET = dict.fromkeys(["spacing_m", "direction_deg", "speed_m_s"], float)
LAYERS: dict[str, tuple[str, dict[str, Any]]] = {
    "footprints": (
        "MultiPolygon",
        COMMON | {"wave_probability": float, "wave_share": float, "packets": int, "crests": int},
    ),
    "packets": ("MultiPolygon", COMMON | {"crests": int, **OF_PACKET}),
    "crests": (
        "MultiLineString",
        COMMON
        | {"packet_id": object, "crest": int}
        | dict.fromkeys(["length_m", "width_m", "confidence"], float)
        | OF_PACKET
        | {"label": object},  # for corrections
    ),
}
Feature = dict[str, Any]


def update_layers(ledger: Ledger, path: Path) -> None:
    """A scene is cleared first and marked once it is written, so a kill doubles nothing."""
    if not path.exists():
        ledger.select("UPDATE scenes SET in_layers = 0")
        with replacing(path) as scratch:
            for layer in LAYERS:
                _write(scratch, layer, [], append=False)
    query = "SELECT name, summary, footprint FROM scenes WHERE NOT in_layers LIMIT ?"
    try:
        while scenes := list(ledger.select(query, SCENES_AT_ONCE)):
            names = [name for name, _, _ in scenes]
            with closing(sqlite3.connect(path)) as package, package:
                for layer in LAYERS:
                    marks = ", ".join("?" * len(names))
                    package.execute(f"DELETE FROM {layer} WHERE scene IN ({marks})", names)
            features = [
                pair for scene in scenes if scene[2] for pair in _features(ledger.out, *scene)
            ]
            for layer in LAYERS:
                if own := [feature for of, feature in features if of == layer]:
                    _write(path, layer, own, append=True)
            _spell_out_milliseconds(path)
            ledger.database.executemany(
                "UPDATE scenes SET in_layers = 1 WHERE name = ?", zip(names)
            )
    except (sqlite3.Error, pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        remedy = "Close it in any GIS, or move it away to have it made again; then run this again"
        raise BadFileError(path, f"it cannot be added to ({error})", remedy) from error


def _spell_out_milliseconds(path: Path) -> None:
    """GDAL leaves out .000 when it appends, and its releases before 3.8 warn of that."""
    with closing(sqlite3.connect(path)) as package, package:
        # The spatial index's triggers name these, but call them only if a geometry changes.
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
            package.create_function(name, 1, lambda _: None)
        for layer in LAYERS:
            package.execute(
                f"UPDATE {layer} SET time = replace(time, 'Z', '.000Z') WHERE time NOT LIKE '%.%'"
            )


def _features(
    out: Path, name: str, summary: str, footprint: bytes
) -> Iterator[tuple[str, Feature]]:
    row, file = json.loads(summary), output_file(out, name, "crests")
    yield "footprints", row | {"id": name, "geometry": shapely.from_wkb(footprint)}
    crests = [
        item["properties"] | {"geometry": shapely.geometry.shape(item["geometry"])}
        for item in (json.loads(file.read_bytes())["features"] if file.exists() else [])
    ]
    for number, group in groupby(crests, lambda crest: crest["packet"]):
        members, packet_id = list(group), f"{name}/{number}"
        outline = _outline([crest["geometry"] for crest in members])
        yield "packets", members[0] | {"id": packet_id, "crests": len(members), "geometry": outline}
        yield from (("crests", crest | {"packet_id": packet_id}) for crest in members)


def _outline(lines: Sequence[Any]) -> Any:
    """The hull of a packet's crests; one on either side, where they cross the antimeridian."""
    points = shapely.get_coordinates(lines)
    crosses = np.ptp(points[:, 0]) > 180
    sides = [points[points[:, 0] < 0], points[points[:, 0] >= 0]] if crosses else [points]
    hulls = (shapely.MultiPoint(side).convex_hull.buffer(1e-3, quad_segs=1) for side in sides)
    return shapely.MultiPolygon([shapely.clip_by_rect(hull, -180, -90, 180, 90) for hull in hulls])


def _write(path: Path, layer: str, features: list[Feature], append: bool) -> None:
    geometry_type, fields = LAYERS[layer]
    table = pd.DataFrame(features, columns=[*fields, "geometry"])
    table["time"] = pd.to_datetime(table.time, utc=True).dt.tz_localize(None)
    table["label"] = "wave"
    pyogrio.raw.write(
        path,
        shapely.to_wkb(table.geometry.to_numpy(object)),
        [table[name].to_numpy(kind) for name, kind in fields.items()],
        list(fields),
        layer=layer,
        driver="GPKG",
        geometry_type=geometry_type,
        crs="EPSG:4326",
        promote_to_multi=True,
        append=append,
        dataset_options=None if append else {"VERSION": "1.2"},  # which older readers know too
        gdal_tz_offsets={"time": np.full(len(table), 100)},  # GDAL's code for UTC
    )
