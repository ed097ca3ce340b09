"""SAR files in their real formats, made up for tests."""

import struct

import numpy as np
import pyogrio
import shapely
from pyproj import Geod
from rasterio import Affine
from rasterio.control import GroundControlPoint

from wavelens.sar.rasters import write_geotiff

GEOD = Geod(ellps="WGS84")
PRODUCT = "S1A_IW_GRDH_1SDV_20190323T114517_20190323T114531_026465_02F6A1_ABCD"


def speckle(shape, looks=30, seed=0):
    return 150 * np.sqrt(np.random.default_rng(seed).gamma(looks, 1 / looks, shape))


def north_up(west, north, pixel):
    return Affine(pixel, 0, west, 0, -pixel, north)


def utm(pixel_m, east=600_000, north=2_200_000):
    return {"crs": "EPSG:32650", "transform": north_up(east, north, pixel_m)}


def write_tiff(path, pixels, **profile):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_geotiff(path, pixels, profile, simulated=False)
    return path


def write_shapes(path, shapes, crs="EPSG:32650", **fields):
    """As a GIS saves them."""
    columns = [np.array(values, object) for values in fields.values()]
    kind = shapes[0].geom_type if len(shapes) == 1 else "Unknown"
    outlines = shapely.to_wkb(shapes)
    pyogrio.raw.write(path, outlines, columns, list(fields), geometry_type=kind, crs=crs)
    return path


def swath(x, y, pixel_m, origin=(118.0, 19.5)):
    """Longitude and latitude in a track heading 350 degrees, which bends too much for an affine."""
    x, y = np.broadcast_arrays(np.asarray(x, float) * pixel_m, np.asarray(y, float) * pixel_m)
    ones = np.ones(x.shape)
    lon, lat, back = GEOD.fwd(origin[0] * ones, origin[1] * ones, 350 * ones, y)
    return GEOD.fwd(lon, lat, back - 90, x + 1e-7 * x**2)[:2]


def control_points(shape, pixel_m, origin=(118.0, 19.5)):
    """10 rows of 21, as in a Sentinel-1 product."""
    y, x = np.meshgrid(np.linspace(0, shape[0] - 1, 10), np.linspace(0, shape[1] - 1, 21))
    lon, lat = swath(x.ravel(), y.ravel(), pixel_m, origin)
    return [GroundControlPoint(*point, 0) for point in zip(y.flat, x.flat, lon, lat, strict=True)]


def write_safe(folder, pixels, pixel_m):
    """A dual-polarisation GRD product, whose VH image is blank."""
    safe = folder / f"{PRODUCT}.SAFE"
    grid = "".join(
        f"<geolocationGridPoint><line>{p.row}</line><pixel>{p.col}</pixel><latitude>{p.y}"
        f"</latitude><longitude>{p.x}</longitude><height>0</height></geolocationGridPoint>"
        for p in control_points(pixels.shape, pixel_m)
    )
    (safe / "annotation").mkdir(parents=True)
    (safe / "manifest.safe").write_text("<XFDU/>")
    for polarisation, image in (("vh", np.ones_like(pixels)), ("vv", pixels)):
        stem = f"s1a-iw-grd-{polarisation}-20190323t114517-20190323t114531-026465-02f6a1-001"
        write_tiff(safe / "measurement" / f"{stem}.tiff", image.astype(np.uint16))
        (safe / "annotation" / f"{stem}.xml").write_text(
            "<product><adsHeader><startTime>2019-03-23T11:45:17.250000</startTime></adsHeader>"
            f"<geolocationGrid>{grid}</geolocationGrid></product>"
        )
    return safe


def write_envisat(path, pixels, pixel_m):
    """An ASAR wide-swath product: two text headers, a geolocation grid and one record a line."""
    height, width = pixels.shape
    columns, granule = np.linspace(1, width, 11).round().astype(int), height // 4

    def tie_points(line):
        lon, lat = swath(columns - 0.5, line - 0.5, pixel_m)
        micro = (np.round(1e6 * degrees).astype(int) for degrees in (lat, lon))
        return struct.pack(">11I88x22i", *columns, *np.concatenate(list(micro)))

    grid = b"".join(
        struct.pack(">13xII4x", line, granule)
        + tie_points(line)
        + bytes(34)
        + tie_points(line + granule - 1)
        + bytes(22)
        for line in range(1, height + 1, granule)
    )
    lines = b"".join(bytes(17) + row.astype(">u2").tobytes() for row in pixels)

    def descriptor(name, kind, offset, data, count):
        return (
            f'DS_NAME="{name:<28}"\nDS_TYPE={kind}\nFILENAME="{"":62}"\n'
            f"DS_OFFSET={offset:+021d}<bytes>\nDS_SIZE={len(data):+021d}<bytes>\n"
            f"NUM_DSR={count:+011d}\nDSR_SIZE={len(data) // count:+011d}<bytes>\n{'':32}\n"
        )

    specific = f'SAMPLE_TYPE="DETECTED"\nLINE_LENGTH={width:+06d}<samples>\nDATA_TYPE="UWORD"\n'
    start = 1247 + len(specific) + 2 * 280
    specific += descriptor("GEOLOCATION GRID ADS", "A", start, grid, 4)
    specific += descriptor("MDS1", "M", start + len(grid), lines, height)
    main = (
        f'PRODUCT="{"ASA_WSM_1PNPDE":<62}"\nSENSING_START="21-JUN-2005 02:10:33.500000"\n'
        f"SPH_SIZE={len(specific):+011d}<bytes>\nNUM_DSD=+0000000002\nDSD_SIZE=+0000000280<bytes>\n"
    )
    path.write_bytes(f"{main:<1246}\n{specific}".encode() + grid + lines)
    return path


def arcs(shape, heading_deg, offsets, radius=250, centre=None):
    """Concentric crests, `offsets` pixels behind a leader that passes through `centre`."""
    y, x = np.indices(shape) + 0.5 - np.reshape(centre or np.divide(shape, 2), (2, 1, 1))
    sin, cos = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
    ahead, aside = x * sin - y * cos, x * cos + y * sin
    behind = radius - np.hypot(ahead + radius, aside)
    on_crest = np.any([np.abs(behind - offset) < 2 for offset in offsets], axis=0)
    return on_crest & (np.abs(aside) < 70) & (ahead > -radius)
