"""How far the geometry of random stations ranges, and so what the built-in model has met."""

ANTENNA_HEIGHTS_M = 10.0, 100.0
RANGE_OVER_HEIGHT = 10.0, 130.0
USUAL_RANGE_OVER_HEIGHT = 18.0, 75.0
CELL_SIZES_M = 3.0, 13.0
ROTATION_TIMES_S = 0.9, 3.3
