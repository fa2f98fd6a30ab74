"""What a run folder says of its problem. Reading it needs none of the user's code."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.problems.glossary import Glossary

if TYPE_CHECKING:
    from knapscape.io.reading import Reader
    from knapscape.problems.checked import CheckedProblem


@dataclass(frozen=True)
class StoredProblem:
    """The problem of a run that has instances."""

    name: str
    maximise: bool
    parameters: tuple[str, ...]
    """The columns of instances.parquet that hold the instance itself."""
    graphs: tuple[str, ...]
    """Those of `parameters` that hold a graph, as its adjacency matrix."""
    score_prefix: str
    """A solver's scores are in the column `PREFIX_SOLVER`."""
    features: tuple[str, ...]
    """The features that the run was measured on. For a sweep, which stores none, the built-in ones."""
    added_features: frozenset[str]
    """Those of `features` that came from a user's function, and not from the problem."""
    stochastic: frozenset[str]
    """The solvers, or a sweep's strategies, that are not known to give the same score each time."""
    settings: dict[str, Any] | None
    """The keys of a built-in problem, if the run has them."""

    @classmethod
    def of(cls, run: Run) -> StoredProblem:
        """The problem of `run`."""
        summary = run.summary
        return cls(
            summary["problem"],
            summary["maximise"],
            tuple(summary["instance_columns"]),
            tuple(summary["graph_columns"]),
            summary["score_prefix"],
            tuple(summary["features"]),
            frozenset(summary["added_features"]),
            frozenset(summary["stochastic"]),
            run.config.get(summary["problem"]),
        )

    @property
    def glossary(self) -> Glossary:
        """What reports say of it."""
        return registry.glossary(self.name)

    @functools.cached_property
    def at_hand(self) -> CheckedProblem | None:
        """The problem itself, if that needs none of the user's code."""
        from knapscape.problems.checked import CheckedProblem

        if self.name not in registry.BUILT_IN:
            return None
        return CheckedProblem(self.name, registry.built_in(self.name, self.settings))

    @property
    def reader(self) -> Reader:
        """What reads and writes its instances."""
        from knapscape.problems.files import PlainReader, reader_of

        return reader_of(self.at_hand) if self.at_hand else PlainReader(self.name, self.parameters)

    @property
    def has_standard_features(self) -> bool:
        """Whether the run has the problem's standard features, and no others."""
        return not self.added_features and {*self.features} == {*self.glossary.standard_features}
