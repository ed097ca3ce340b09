"""Figures that every task draws."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

DPI = 100


def draw_learning(epochs: pd.DataFrame, error_name: str, path: Path) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    labels = {"loss": "Training loss", "validation_error": f"Held-out {error_name}"}
    for axes, (column, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        axes.plot(epochs.epoch, epochs[column], ".-")
        axes.set(xlabel="Epoch", ylabel=label, ylim=(0, 1.1 * epochs[column].max() or 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.savefig(path, dpi=DPI)


def draw_error_against_latency(models: pd.DataFrame, error_name: str, path: Path) -> None:
    """Plot models by their `error` and `latency_ms`, labelled with the table's index."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(models.latency_ms, models.error, "o")
    for name, place in zip(models.index, models[["latency_ms", "error"]].to_numpy(), strict=True):
        axes.annotate(str(name), place, (4, 4), textcoords="offset points", parse_math=False)
    axes.set(xlabel="Latency (ms)", ylabel=error_name, xscale="log")
    axes.margins(0.15)
    figure.savefig(path, dpi=DPI)
