"""Rebuild the built-in model from a seed: python -m wavelens.wave_height.pretraining."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from wavelens.cache import Cache, fingerprint
from wavelens.evaluation.intervals import COVERAGE
from wavelens.radar.record import RECORD_VERSION
from wavelens.training.loop import Callbacks
from wavelens.wave_height.builtin import FOLDER, Builtin, BuiltinCard
from wavelens.wave_height.pretraining import heights, spectra
from wavelens.wave_height.pretraining.examples import simulate_examples

BASINS = 4000
HELD_OUT_EVERY = 16  # basins


def pretrain(seed: int, basins: int, scratch: Path, epochs: int | None = None) -> Builtin:
    """Simulate stations, and train both networks. A second call resumes from `scratch`."""
    kept = Cache(scratch / f"examples-{RECORD_VERSION}.db", budget_bytes=math.inf)
    by_basin = simulate_examples(seed, basins, kept)
    examples = [example for basin in by_basin for example in basin]
    held_out = [n % HELD_OUT_EVERY == 0 for n, basin in enumerate(by_basin) for _ in basin]
    settings = replace(heights.SETTINGS, seed=seed, epochs=epochs or heights.SETTINGS.epochs)
    recipe = replace(spectra.RECIPE, seed=seed, epochs=epochs or spectra.RECIPE.epochs)

    def callbacks(how: object) -> Callbacks:
        return Callbacks(scratch / f"{fingerprint(how, basins, RECORD_VERSION)}.safetensors")

    objective = heights.objective_of(examples, held_out, settings)
    height_network, history = heights.train_heights(objective, callbacks(settings))
    print(f"Heights at held-out stations: RMSE {history[-1].validation_error:.3f} m.")
    spectrum_network, history = spectra.train_spectra(examples, held_out, recipe, callbacks(recipe))
    print(f"Spectra at held-out stations: divergence {history[-1].validation_error:.3f}.")

    width = np.quantile(objective.standard_errors(height_network), COVERAGE)
    height_network.interval_width.fill_(width)
    card = BuiltinCard(settings=settings, seed=seed, stations=len(examples))
    return Builtin(card, height_network.cpu(), spectrum_network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--basins", type=int, default=BASINS, help="each has eight stations")
    parser.add_argument("--scratch", type=Path, default=Path("build/models"))
    parser.add_argument("--out", type=Path, default=FOLDER)
    options = parser.parse_args()
    pretrain(options.seed, options.basins, options.scratch).stored().save(options.out)
