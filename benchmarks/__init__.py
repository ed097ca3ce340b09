"""Measurements against stated baselines. Run `python -m benchmarks --help`."""
