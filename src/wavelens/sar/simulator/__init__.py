"""Simulated SAR scenes of the sea, with masks of their internal waves."""
