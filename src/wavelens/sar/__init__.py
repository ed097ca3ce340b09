"""Synthetic-aperture radar: formats, georeferencing, crests and the simulator."""
