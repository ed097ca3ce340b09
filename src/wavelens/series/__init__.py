"""A station's series: one current row of sea state for each time."""
