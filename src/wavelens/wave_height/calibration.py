"""What a station's labels say that a first guess of log height misses by: a Gaussian process.

With few labels it is little more than a constant. Held-out labels decide how much more it may be.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from wavelens.common.arrays import Array
from wavelens.wave_height.network import EMBEDDING_WIDTH

# A row holds the first guess and the unit of height, a zone's features, and its embedding.
TREND, FEATURES, EMBEDDING = slice(2), slice(2, -EMBEDDING_WIDTH), slice(-EMBEDDING_WIDTH, None)

# The sizes, in log height, that are expected of each part before any label is seen.
OFFSET, SLOPE, LABEL_NOISE = 0.5, 0.015, 0.08
DETAILS = np.array([0.01, 0.04, 0.1, 0.25, 0.6])  # held-out labels choose among these
LINEAR_SHARE = 0.3  # of the detail, beside 1 for its bends
TRUST = 0.3  # of a held-out label as evidence: neighbours in time share their errors

LEAST_SPREAD = 0.05  # of a feature at one station, against its spread across stations
LEAST_SLOPE = 0.7
USUAL_SPREADS = 1.5  # of log height, above the mean
NOVELTY_RIDGE = 0.05
REACH = 0.15  # how far a correction may go beyond those that the labels called for


@dataclass(frozen=True)
class Calibration:
    centre: Array  # of the rows
    scale: Array  # which gives each part of a row a mean square length of 1
    known: Array  # (label, column) standardised
    coefficients: Array  # (2, label) of the plain and of the detailed kernel
    stretch: Array  # by how much more than 1, and about which log height
    span: Array  # the least, the usual and the greatest correction
    whitening: Array  # (feature, feature), under which unseen rows of the station are about 1 long

    @classmethod
    def fit(
        cls, rows: Array, residuals: Array, fold: Array, labels: float, is_image_feature: Array
    ) -> Self:
        """Several rows may stem from one recording; `labels` counts the recordings.

        Only the features that are `is_image_feature` count towards novelty.
        """
        centre, scale = rows.mean(axis=0), _scale(rows)
        known = (rows - centre) / scale
        plain, detailed = _kernels(known, known)
        noise = np.eye(len(rows)) * LABEL_NOISE**2 * max(len(rows) / labels, 1)
        solutions, log_errors = [], []
        for detail in DETAILS:
            precision = np.linalg.inv(plain + detail**2 * detailed + noise)
            solutions.append(precision @ residuals)
            log_errors.append(
                np.log(_held_out_error(precision, residuals, fold, rows[:, 0]) + 1e-9)
            )
        posterior = softmax(-TRUST * labels / 2 * np.array(log_errors))
        coefficients = np.array([posterior, posterior * DETAILS**2]) @ np.array(solutions)
        fitted = rows[:, 0] + plain @ coefficients[0] + detailed @ coefficients[1]
        stretch = _stretch(fitted, rows[:, 0] + residuals)
        span = np.array([residuals.min() - REACH, np.median(residuals), residuals.max() + REACH])
        whitening = (
            _whitening(known[:, FEATURES] * is_image_feature, fold) * is_image_feature[:, None]
        )
        return cls(centre, scale, known.astype(np.float32), coefficients, stretch, span, whitening)

    def correction(self, rows: Array) -> Array:
        plain, detailed = _kernels((rows - self.centre) / self.scale, self.known.astype(float))
        correction: Array = plain @ self.coefficients[0] + detailed @ self.coefficients[1]
        gain, pivot = self.stretch
        correction += gain * (rows[:, 0] + correction - pivot)
        return correction

    def storminess(self, rows: Array) -> Array:
        """1 for the station's usual seas, and more the farther a sea stands above them."""
        spreads = (rows[:, 0] - self.centre[0]) / self.scale[0] * np.sqrt(TREND.stop)
        storminess: Array = np.maximum(spreads / USUAL_SPREADS, 1)
        return storminess

    def novelty(self, rows: Array) -> Array:
        """How far each row lies from the known ones. Nine in ten of the station's are under 1.

        A storm is far from most seas with no change in the radar. As high as labels went, that is
        allowed for.
        """
        standard = ((rows - self.centre) / self.scale)[:, FEATURES]
        novelty: Array = np.linalg.norm(standard @ self.whitening, axis=1)
        highest = self.known[:, :1].max(axis=0, keepdims=True) * self.scale[0] + self.centre[0]
        allowed: Array = novelty / self.storminess(np.minimum(rows[:, :1], highest))
        return allowed


def _scale(rows: Array) -> Array:
    """Features count alike. The embedding keeps the proportions that the network gave it."""
    scale: Array = np.hypot(rows.std(axis=0), LEAST_SPREAD)
    scale[EMBEDDING] = np.sqrt(np.square(scale[EMBEDDING]).mean())
    for part in TREND, FEATURES, EMBEDDING:
        scale[part] *= np.sqrt(len(scale[part]))
    return scale


def _stretch(fitted: Array, log_hs: Array) -> Array:
    """A regression leans toward its labels' mean, the more so the narrower they are. That would
    cut storms down, so half of the lean is undone."""
    spread = log_hs - log_hs.mean()
    slope = (spread @ fitted + 1e-9) / (spread @ spread + 1e-9)
    return np.array([np.clip(slope, LEAST_SLOPE, 1) ** -0.5 - 1, log_hs.mean()])


def _whitening(features: Array, fold: Array) -> Array:
    """For Mahalanobis's distance: a changed radar breaks ties between features that seas keep."""

    def of(known: Array) -> Array:
        variances, axes = np.linalg.eigh(known.T @ known)
        whitening: Array = axes / np.sqrt(variances + NOVELTY_RIDGE)
        return whitening

    unseen = np.concatenate(
        [features[fold == n] @ of(features[fold != n]) for n in np.unique(fold)]
    )
    usual = max(float(np.quantile(np.linalg.norm(unseen, axis=1), 0.9)), 1e-3)
    return (of(features) / usual).astype(np.float32)


def _kernels(rows: Array, known: Array) -> tuple[Array, Array]:
    """An offset with a slope; and the detail, which is linear, with bends near known rows."""
    plain = OFFSET**2 + SLOPE**2 * rows[:, TREND] @ known[:, TREND].T
    detailed = np.zeros_like(plain)
    for part in FEATURES, EMBEDDING:
        these, those = rows[:, part], known[:, part]
        products = these @ those.T
        apart = np.square(these).sum(axis=1)[:, None] + np.square(those).sum(axis=1) - 2 * products
        detailed += LINEAR_SHARE * products + np.exp(-apart / 2)
    return plain, detailed


def _held_out_error(precision: Array, residuals: Array, fold: Array, guess: Array) -> float:
    """The mean square error in metres of each fold under the others, without fitting again
    (Rasmussen and Williams 2006, equation 5.12, for blocks)."""
    solution = precision @ residuals
    errors = [
        np.linalg.solve(precision[np.ix_(own, own)], solution[own]) * np.exp(guess[own])
        for own in (fold == number for number in np.unique(fold))
    ]
    return float(np.square(np.concatenate(errors)).mean())
