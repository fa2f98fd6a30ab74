"""What a run folder says of its problem. Reading it needs none of the user's code."""

from dataclasses import dataclass
from typing import Any

from pipeline.constraints.parameters import STRATEGIES
from pipeline.problems import registry
from pipeline.runtime.folder import Run


@dataclass(frozen=True)
class StoredProblem:
    """The problem of a finished run of `generate`, `evolve`, `worst` or `sweep`."""

    name: str
    maximise: bool
    parameters: tuple[str, ...]
    """The columns of instances.parquet that hold the instance itself."""
    score_prefix: str
    """A solver's scores are in the column `PREFIX_SOLVER`."""
    features: tuple[str, ...]
    """The features that the run was measured on. For a sweep, which stores none, the built-in ones."""
    added_features: frozenset[str]
    """Those of `features` that came from a user's function, and not from the problem."""
    stochastic: frozenset[str]
    """The solvers, or a sweep's strategies, that are not known to give the same score each time."""

    @classmethod
    def of(cls, run: Run) -> "StoredProblem":
        """The problem of `run`."""
        summary, config = run.summary, run.config
        if "instance_columns" not in summary:
            summary = _of_default_problem(summary) | summary
        features = tuple(
            summary.get("ranges")
            or summary.get("features")
            or registry.part(summary["problem"], "parameters").STANDARD_FEATURES
        )
        # The column of a feature with a dotted name has only the function's name.
        added = [
            column
            for column, given in zip(features, config.get("features") or features, strict=True)
            if given != column or f"feature {given}" in config.get("objects", ())
        ]
        return cls(
            summary["problem"],
            summary["maximise"],
            tuple(summary["instance_columns"]),
            summary["score_prefix"],
            features,
            frozenset(added),
            frozenset(summary["stochastic"]),
        )

    def part(self, module: str) -> Any:
        """One module of the problem's folder, or None for a user's problem."""
        return registry.part(self.name, module) if self.name in registry.BUILT_IN else None

    @property
    def has_standard_features(self) -> bool:
        """Whether the problem is built in, and the run has its standard features and no others."""
        parameters = self.part("parameters")
        return (
            bool(parameters)
            and not self.added_features
            and {*self.features} == {*parameters.STANDARD_FEATURES}
        )


def _of_default_problem(summary: dict[str, Any]) -> dict[str, Any]:
    """The keys that the summaries of sweeps, and of the first release's runs, leave out."""
    exact = set(registry.part(registry.DEFAULT, "parameters").SOLVERS) - set(STRATEGIES)
    solvers = summary.get("portfolio") or summary.get("strategies", ())
    return {
        "problem": registry.DEFAULT,
        "stochastic": [name for name in solvers if name not in exact or "strategies" in summary],
        **registry.part(registry.DEFAULT, "files").SUMMARY,
    }
