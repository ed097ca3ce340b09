"""A linear law: the ridge regression of log height on a zone's features."""

from collections.abc import Sequence

import numpy as np
import torch

from wavelens.common.arrays import Array
from wavelens.wave_height.estimators.base import Regressor
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

PENALTIES = np.geomspace(0.3, 3000, 9)
REACH = 2.0  # a height stays within this factor of those that were learnt


class Law(Regressor):
    @classmethod
    def rows_of(
        cls, recordings: Sequence[Zones], settings: Settings, antenna_height_m: float
    ) -> Array:
        return feature_rows(recordings, settings, antenna_height_m)

    @classmethod
    def regress(cls, rows: Array, hs: Array, fold: Array, seed: int) -> dict[str, Array]:
        # Late, because scikit-learn is slow to load and a fitted law does without it.
        from sklearn.linear_model import RidgeCV
        from sklearn.model_selection import PredefinedSplit

        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        spread[spread < 1e-3] = 1
        folds = PredefinedSplit(fold) if np.ptp(fold) else None
        ridge = RidgeCV(PENALTIES, cv=folds, scoring="neg_mean_absolute_error")
        # By height, so that the few storms are not traded for the many calms.
        ridge.fit((rows - mean) / spread, np.log(hs), sample_weight=hs / hs.mean())
        slopes = ridge.coef_ / spread
        return {
            "slopes": slopes,
            "intercept": np.array(ridge.intercept_ - mean @ slopes),
            "limits": np.log([hs.min() / REACH, hs.max() * REACH]),
        }

    def heights(self, rows: Array) -> Array:
        law = self.parameters
        heights: Array = np.exp((rows @ law["slopes"] + law["intercept"]).clip(*law["limits"]))
        return heights


def feature_rows(recordings: Sequence[Zones], settings: Settings, antenna_height_m: float) -> Array:
    """Each zone's sequence features and, where zones are seen together, its recording's mean."""
    tokens = Tokens.of(recordings, settings, antenna_height_m)
    means = [tokens.recording_mean(tokens.context)] if settings.across_zones else []
    return torch.cat([tokens.context, *means], dim=1).double().numpy()
