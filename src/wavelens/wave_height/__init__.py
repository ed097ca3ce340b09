"""Significant wave height from radar sequences, learnt from a buoy."""
