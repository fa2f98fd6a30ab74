"""A few sentences on where a candidate loses most, for whoever writes the next one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy

from knapscape.analysis import statistics
from knapscape.arrays import Floats
from knapscape.commands.compare.given import Given
from knapscape.commands.compare.yardsticks import described
from knapscape.problems.plain import items_of
from knapscape.reporting.tables import counted, listed

_NAMED = 3
_FEWEST_FOR_A_TREND, _LEAST_CORRELATION = 8, 0.4


class Feedback:
    """For the `given` instances, with `yardsticks` of these `kinds`, and values[instances, features]."""

    def __init__(
        self,
        given: Given,
        yardsticks: Floats,
        kinds: np.ndarray,
        features: Sequence[str],
        values: Floats,
        shuffles: int,
    ) -> None:
        self._given, self._yardsticks = given, yardsticks
        glossary = given.problem.definition.glossary
        self._yardstick = described(Counter(kinds.tolist()), glossary)
        self._sets = given.file.table.groupby("set", sort=False).indices
        values = np.column_stack([list(map(items_of, given.instances)), values])
        meanings = ["the number of items", *(glossary.features.get(name, name) for name in features)]
        varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
        self._meanings, self._ranks = [meanings[place] for place in varying], _unit_ranks(values[:, varying])
        self._order = ""
        if not shuffles and 2 * sum(given.orders().values()) > len(given):
            self._order = f"The items come sorted, {glossary.about_sorted}."

    def on(self, scores: Floats, gaps: Floats) -> str:
        """For a candidate with these mean `scores` and `gaps` on the instances."""
        opening = f"Its mean score on {counted(len(scores), 'instance')} is {scores.mean():,.6g}"
        if np.isnan(gaps).any():
            return f"{opening}. {'Higher' if self._given.problem.maximise else 'Lower'} is better."
        sentences = [f"{opening}, and its mean gap to {self._yardstick} is {gaps.mean():.2%}."]
        names, yardsticks = self._given.names, self._yardsticks
        cases = [
            f"{names[row]} ({scores[row]:,.8g} beside {yardsticks[row]:,.8g}, {gaps[row]:.2%})"
            for row in np.argsort(-gaps, kind="stable")[:_NAMED]
            if gaps[row] > 0
        ]
        if cases:
            sentences.append(f"It loses most on {listed(cases)}.")
        if cases and len(self._sets) > 1:
            by_set = sorted((gaps[rows].mean(), name) for name, rows in self._sets.items())
            (least, best), (most, worst) = by_set[0], by_set[-1]
            sentences.append(f"Its worst set is {worst} ({most:.2%}), and its best is {best} ({least:.2%}).")
        return " ".join(filter(None, [*sentences, self._trend(gaps), self._order]))

    def _trend(self, gaps: Floats) -> str:
        """The feature that goes most with the gap, if that is more than chance among so many features."""
        if len(gaps) < _FEWEST_FOR_A_TREND or not self._meanings or not np.ptp(gaps):
            return ""
        correlations = _unit_ranks(gaps[:, None])[:, 0] @ self._ranks
        place, freedom = int(abs(correlations).argmax()), len(gaps) - 2
        strength = min(abs(correlations[place]), 1 - 1e-12)
        p_value = 2 * scipy.special.stdtr(freedom, -strength * np.sqrt(freedom / (1 - strength**2)))
        if strength < _LEAST_CORRELATION or p_value * len(correlations) >= statistics.LEVEL:
            return ""
        direction = "higher" if correlations[place] > 0 else "lower"
        return f"Its gap is larger where this is {direction}: {self._meanings[place]}."


def _unit_ranks(values: Floats) -> Floats:
    """Columns whose products are Spearman's correlations."""
    ranks = scipy.stats.rankdata(values, axis=0) - (len(values) + 1) / 2
    return ranks / np.linalg.norm(ranks, axis=0)
