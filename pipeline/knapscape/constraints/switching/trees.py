"""Decision trees that predict when a technique is among the best (Liefooghe and Malan 2023, Section 5.1).

A tree is plain data. A split is `{"feature", "threshold", "below", "above"}`, where `below` includes the
threshold, and a leaf is `{"best", "right", "wrong"}`, with its counts of training examples.

The configuration imports this module, so NumPy and scikit-learn are imported where they are used.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from knapscape.constraints.parameters import LANDSCAPE
from knapscape.errors import require_range

if TYPE_CHECKING:
    import numpy as np

PREDICTORS = (*LANDSCAPE, "budget")

Node = dict[str, Any]


@dataclass
class TreeParameters:
    """The `trees` keys."""

    max_depth: int
    min_leaf: int
    pruning: float
    folds: int

    def __post_init__(self) -> None:
        require_range("trees.max_depth", self.max_depth, 1, 12)
        require_range("trees.min_leaf", self.min_leaf, 1, 1_000_000)
        require_range("trees.pruning", self.pruning, 0, 1)
        require_range("trees.folds", self.folds, 2, 100)


def induce(examples: np.ndarray, best: np.ndarray, parameters: TreeParameters) -> Node:
    """The entropy tree that predicts `best` bool[examples] from float64[examples, PREDICTORS]."""
    import numpy as np
    from sklearn.tree import DecisionTreeClassifier

    classifier = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=parameters.max_depth,
        min_samples_leaf=parameters.min_leaf,
        ccp_alpha=parameters.pruning,
        random_state=0,  # it only decides between equally good splits
    )
    fitted = classifier.fit(examples, best).tree_

    def convert(index: int, rows: np.ndarray) -> Node:
        wins = int(best[rows].sum())
        losses = len(rows) - wins
        leaf = {"best": wins > losses, "right": max(wins, losses), "wrong": min(wins, losses)}
        if fitted.children_left[index] < 0:
            return leaf
        values = examples[rows, fitted.feature[index]]
        goes_below = values.astype(np.float32) <= fitted.threshold[index]  # as scikit-learn compares
        below = convert(fitted.children_left[index], rows[goes_below])
        above = convert(fitted.children_right[index], rows[~goes_below])
        if "best" in below and below["best"] == above.get("best"):
            return leaf
        feature = PREDICTORS[fitted.feature[index]]
        low, high = float(values[goes_below].max()), float(values[~goes_below].min())
        # Split at a budget that was seen, as C4.5 does. Any larger budget then counts as the next one seen.
        threshold = int(low) if feature == "budget" else _short_number_between(low, high)
        return {"feature": feature, "threshold": threshold, "below": below, "above": above}

    return convert(0, np.arange(len(best)))


def _short_number_between(low: float, high: float) -> float:
    """The middle of [low, high), rounded as far as it can be without leaving it."""
    candidates = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 18))
    return next((number for number in candidates if low <= number < high), low)


def predict(node: Node, examples: np.ndarray) -> np.ndarray:
    """bool[examples]: whether the tree expects its technique to be among the best."""
    import numpy as np

    if "best" in node:
        return np.full(len(examples), node["best"])
    goes_below = examples[:, PREDICTORS.index(node["feature"])] <= node["threshold"]
    return np.where(goes_below, predict(node["below"], examples), predict(node["above"], examples))


def held_out_accuracy(
    examples: np.ndarray, best: np.ndarray, groups: np.ndarray, parameters: TreeParameters, seed: int
) -> float | None:
    """Cross-validated accuracy, or None if there is only one group, which leaves none to learn from.

    `groups` int[examples] numbers from 0 the sets of examples that resemble each other, such as those of one
    instance or of its near-copies. A group is always held out whole.
    """
    import numpy as np

    if groups.max() == 0:
        return None
    folds = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % parameters.folds
    right = 0
    for fold in np.unique(folds):
        held = folds == fold
        tree = induce(examples[~held], best[~held], parameters)
        right += int((predict(tree, examples[held]) == best[held]).sum())
    return right / len(best)


def count_leaves(node: Node) -> int:
    """The number of leaves."""
    return 1 if "best" in node else count_leaves(node["below"]) + count_leaves(node["above"])


def to_rules(node: Node) -> list[str]:
    """Conjunctions, of which at least one holds exactly where the tree predicts "best"."""
    return [_conjunction(bounds) for bounds in _regions(node, {})]


def _regions(node: Node, bounds: dict[str, tuple[float, float]]) -> Iterator[dict[str, tuple[float, float]]]:
    """For each "best" leaf, the interval (low, high] of every feature on the way to it."""
    if "best" in node:
        if node["best"]:
            yield bounds
        return
    feature, threshold = node["feature"], node["threshold"]
    low, high = bounds.get(feature, (-math.inf, math.inf))
    for side, other, interval in (
        ("below", "above", (low, threshold)),
        ("above", "below", (threshold, high)),
    ):
        # "A, or else not A and B" is "A or B": beside a "best" leaf the condition can go.
        yield from _regions(node[side], bounds if node[other].get("best") else {**bounds, feature: interval})


def _conjunction(bounds: Mapping[str, tuple[float, float]]) -> str:
    conditions = [
        f"{feature} {operator} {Decimal(str(limit)):f}"
        for feature, interval in bounds.items()
        for operator, limit in zip((">", "<="), interval, strict=True)
        if math.isfinite(limit)
    ]
    return " and ".join(conditions) or "always"
