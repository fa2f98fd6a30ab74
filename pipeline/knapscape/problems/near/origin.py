"""The given instances of a search, and the limits that they set."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.fields.base import Field, Span
from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.numbers import Number
from knapscape.problems.fields.points import Points
from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.of_fields import fields_like
from knapscape.solvers.solver import Arguments


class Limits(NamedTuple):
    """The sizes and the values that some instances span."""

    fields: Mapping[str, Field]
    spans: Mapping[str, Span]
    """For each field of numbers. That of `Points` alone would always start at 0."""

    @classmethod
    def of(cls, problem: CheckedProblem, instances: Sequence[Arguments]) -> "Limits":
        """Those of `instances`."""
        stored = list(map(problem.keyed, instances))
        declared = problem.definition.fields or fields_like(stored)
        spans = {}
        for key in (key for key, field in declared.items() if not isinstance(field, Graph)):
            numbers = np.concatenate([instance[key] for instance in stored], None)
            spans[key] = Span(numbers.min().item(), numbers.max().item())
        return cls(
            {key: _spanning(key, field, stored, spans.get(key)) for key, field in declared.items()}, spans
        )


class Origin(NamedTuple):
    """What every task of such a search knows of the given instances."""

    near: str
    """The key of that name: "like", "gaps" or "any"."""
    models: Sequence[Arguments]
    """Those that are resampled. Of many, that is only some."""
    sets: Sequence[str]
    """A label for each model, as for `Home`."""
    limits: Limits
    features: Floats
    """The run's features of all that were given, shape (instances, features)."""
    box: Floats | None = None
    """Under "like", the least and the greatest value that each trait may have, shape (2, traits)."""
    view: Literal["order", "steps"] = "order"
    """How families are told: by the steps between an instance's numbers, if all are sorted alike."""

    def summary(self) -> dict[str, Any]:
        """What a run's summary says of it."""
        return {"near": self.near, "instances": len(self.features), "families_by": self.view}


def _spanning(key: str, field: Any, instances: Sequence[Values], span: Any) -> Field:
    if isinstance(field, Number):
        return Number(*span)
    counts = [len(instance[key]) for instance in instances]
    count = field.length if isinstance(field.length, str) else (min(counts), max(counts))
    if isinstance(field, Graph):
        return Graph(count)
    if isinstance(field, Points):
        return Points(count, span.high if span.high > 0 else field.side)
    return dataclasses.replace(field, low=span.low, high=span.high, count=count)
