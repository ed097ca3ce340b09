"""Boosted trees on a zone's features. They are stored as plain arrays, never as a pickle."""

from collections.abc import Sequence

import numpy as np

from wavelens.common.arrays import Array
from wavelens.wave_height.estimators.base import Regressor
from wavelens.wave_height.estimators.law import feature_rows
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings

TREES, DEPTH, LEARNING_RATE = 300, 4, 0.04
NODES = 2 ** (DEPTH + 1) - 1
NODE_ARRAYS = ("children_left", "children_right", "feature", "threshold", "value")


class Trees(Regressor):
    @classmethod
    def rows_of(
        cls, recordings: Sequence[Zones], settings: Settings, antenna_height_m: float
    ) -> Array:
        return feature_rows(recordings, settings, antenna_height_m).astype(np.float32)

    @classmethod
    def regress(cls, rows: Array, hs: Array, fold: Array, seed: int) -> dict[str, Array]:
        # Late, because scikit-learn is slow to load and fitted trees do without it.
        from sklearn.ensemble import GradientBoostingRegressor

        boosted = GradientBoostingRegressor(
            n_estimators=TREES,
            max_depth=DEPTH,
            learning_rate=LEARNING_RATE,
            min_samples_leaf=3,
            subsample=0.7,
            max_features="sqrt",
            random_state=seed,
        ).fit(rows, np.log(hs), sample_weight=hs)

        def by_tree(name: str) -> Array:
            nodes = [getattr(tree.tree_, name).ravel() for tree in boosted.estimators_[:, 0]]
            return np.array([np.pad(each, (0, NODES - len(each))) for each in nodes])

        return {name: by_tree(name) for name in NODE_ARRAYS} | {"start": boosted.init_.constant_}

    def heights(self, rows: Array) -> Array:
        left, right, feature, threshold, value = (self.parameters[name] for name in NODE_ARRAYS)
        trees = np.arange(len(left))
        node = np.zeros((len(rows), len(trees)), int)
        for _ in range(NODES.bit_length() - 1):
            tested = np.take_along_axis(rows, feature[trees, node].clip(min=0), axis=1)
            child = np.where(
                tested <= threshold[trees, node], left[trees, node], right[trees, node]
            )
            node = np.where(child < 0, node, child)  # a leaf has no children
        log_hs = self.parameters["start"].item() + LEARNING_RATE * value[trees, node].sum(axis=1)
        heights: Array = np.exp(log_hs)
        return heights
