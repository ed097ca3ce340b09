"""Crests and packets as GeoJSON features, in metres and degrees."""

import math
from typing import Any

import numpy as np
import shapely

from wavelens.common.arrays import Flags, Floats
from wavelens.sar.crests import sample, trace_crests, width_px
from wavelens.sar.georeference import ELLIPSOID
from wavelens.sar.maps import in_degrees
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
                "width_m": round(width_px(mask, lines[crest]) * scene.pixel_size_m),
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
    if scene.georeference:
        geometry, decimals = in_degrees(scene.georeference, simple), 6
        length_m = ELLIPSOID.geometry_length(geometry)
    else:
        to_file = np.divide(scene.file_shape, scene.pixels.shape)[::-1]
        geometry, decimals = shapely.transform(simple, lambda xy: xy * to_file), 2
        length_m = simple.length * scene.pixel_size_m
    rounded = shapely.transform(geometry, lambda xy: xy.round(decimals))
    return shapely.geometry.mapping(rounded), length_m
