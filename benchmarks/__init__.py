"""Measurements against stated baselines. Run `python -m benchmarks --help`."""

from argparse import Namespace
from importlib import import_module


def run(name: str, options: Namespace) -> None:
    import_module(f"benchmarks.{name}").main(options)
