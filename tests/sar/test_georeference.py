import numpy as np
import pytest
import rasterio
from real_files import real_data
from sar_files import GEOD, control_points, north_up, swath

from wavelens.sar.georeference import WGS84, ControlPoints, MapGrid
from wavelens.sar.sentinel1 import read_product

FULL_SHAPE = (16685, 25788)


@pytest.mark.parametrize("origin", [(118.0, 19.5), (179.0, -20.0), (10.0, 86.0)])
def test_positions_between_control_points_land_within_a_model_pixel(origin):
    place = ControlPoints(WGS84, control_points(FULL_SHAPE, 10, origin)).rescaled(1 / 7.5, 1 / 7.5)
    positions = np.random.default_rng(0).random((500, 2)) * FULL_SHAPE[::-1]
    misses_m = GEOD.inv(*place.locate(positions / 7.5).T, *swath(*positions.T, 10, origin))[2]
    assert misses_m.max() < 75


def test_real_control_points_are_met():
    with rasterio.open(real_data("sar/s1_iw_vv_gcps.tiff")) as raster:
        points, crs = raster.gcps
    table = np.array([(p.col, p.row, p.x, p.y) for p in points])
    located = ControlPoints(crs, points).locate(table[:, :2])
    assert GEOD.inv(*located.T, *table[:, 2:].T)[2].max() < 1


def test_a_real_product_has_ten_metre_pixels():
    product = read_product(real_data("sar/S1B_*.SAFE"))
    assert product.time.isoformat() == "2021-04-01T05:26:23.794457+00:00"
    sizes_m = ControlPoints(WGS84, product.control_points).pixel_size_m(FULL_SHAPE)
    assert sizes_m == pytest.approx((10, 10), rel=0.03)


def test_a_degree_of_longitude_is_half_as_long_at_60_north():
    height_m, width_m = MapGrid(WGS84, north_up(0, 60.05, 0.001)).pixel_size_m((100, 100))
    assert (height_m, width_m) == pytest.approx((111.4, 55.8), abs=0.1)
