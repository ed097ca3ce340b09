from sar_files import north_up

from wavelens.sar.georeference import WGS84, MapGrid
from wavelens.sar.land import land_mask


def test_taiwan_is_land_and_the_seas_beside_it_are_not():
    land = land_mask(MapGrid(WGS84, north_up(119.8, 23.2, 0.01)), (11, 221), 1100)
    assert land[:, 50:140].all()
    assert not land[:, :10].any()
    assert not land[:, 180:].any()


def test_open_sea_across_the_antimeridian():
    assert not land_mask(MapGrid(WGS84, north_up(179.9, 10, 0.001)), (50, 203), 75).any()
