"""Crests and packets as GeoJSON features, in metres and degrees."""

import math
from typing import Any

import numpy as np
import shapely

from wavelens.arrays import Flags, Floats
from wavelens.sar.crests import sample, trace_crests
from wavelens.sar.georeference import ELLIPSOID
from wavelens.sar.packets import TIDAL_PERIOD_S, Packet, find_packets, tidal_speeds_m_s
from wavelens.sar.scene import Scene

SIMPLIFY_PX = 0.25
SPEED_ASSUMPTION = f"one packet on each semidiurnal tide of {TIDAL_PERIOD_S / 3600:g} h"


def crest_features(
    scene: Scene, contrast: Floats, probability: Floats, mask: Flags
) -> list[dict[str, Any]]:
    """A feature for each crest, which also carries what is known of its packet."""
    lines = trace_crests(mask)
    packets = find_packets(lines, contrast, scene.pixel_size_m)
    speeds = tidal_speeds_m_s(packets, scene.pixel_size_m)
    features = []
    for number, (packet, speed_m_s) in enumerate(zip(packets, speeds, strict=True), start=1):
        shared = {
            "crests_in_packet": len(packet.crests),
            "spacing_m": packet.spacing and round(packet.spacing * scene.pixel_size_m),
            "direction_deg": _direction_deg(scene, packet),
            "speed_m_s": speed_m_s and round(speed_m_s, 2),
            "speed_assumes": speed_m_s and SPEED_ASSUMPTION,
        }
        for rank, crest in enumerate(packet.crests, start=1):
            geometry, length_m = _geometry(scene, lines[crest])
            properties = {
                "packet": number,
                "crest": rank,
                "time": iso_time(scene),
                "confidence": round(float(sample(probability, lines[crest]).mean()), 3),
                "length_m": round(length_m),
                **shared,
            }
            features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return features


def iso_time(scene: Scene) -> str | None:
    return scene.time.strftime("%Y-%m-%dT%H:%M:%SZ") if scene.time else None


def _direction_deg(scene: Scene, packet: Packet) -> int | None:
    """Toward which it travels, clockwise from north, or from up in a plain image."""
    if packet.heading is None:
        return None
    if scene.georeference:
        bearing_deg, _ = scene.georeference.course(packet.front, packet.front + packet.heading)
        return round(bearing_deg) % 360
    right, down = packet.heading
    return round(math.degrees(math.atan2(right, -down))) % 360


def _geometry(scene: Scene, line: Floats) -> tuple[dict[str, Any], float]:
    """The line in longitude and latitude, or in a plain image's own pixels; and its length."""
    simple = shapely.LineString(line).simplify(SIMPLIFY_PX)
    positions = shapely.get_coordinates(simple)
    if scene.georeference:
        degrees = scene.georeference.locate(positions)
        parts = [part.round(6).tolist() for part in _cut_at_antimeridian(degrees)]
        length_m = ELLIPSOID.line_length(*degrees.T)
    else:
        to_file = np.divide(scene.file_shape, scene.pixels.shape)[::-1]
        parts = [(positions * to_file).round(2).tolist()]
        length_m = simple.length * scene.pixel_size_m
    if len(parts) == 1:
        return {"type": "LineString", "coordinates": parts[0]}, length_m
    return {"type": "MultiLineString", "coordinates": parts}, length_m


def _cut_at_antimeridian(degrees: Floats) -> list[Floats]:
    """As RFC 7946 asks: uncut, a map would draw the line right round the Earth."""
    if np.abs(np.diff(degrees[:, 0])).max() < 180:
        return [degrees]
    line = shapely.LineString(np.column_stack([degrees[:, 0] % 360, degrees[:, 1]]))
    return [
        shapely.get_coordinates(part) - np.array([2 * west, 0])
        for west in (0, 180)
        for part in shapely.get_parts(shapely.clip_by_rect(line, west, -91, west + 180, 91))
    ]
