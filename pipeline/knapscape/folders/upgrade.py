"""Opening a run folder of format 1. Its files stay as they are, and `Run` shows them with what format 2 adds.

A run that goes on keeps its format, so each step here must leave alone what is already there.
"""

import copy
import io
import pickle
from collections.abc import Mapping
from typing import Any

from knapscape.constraints.parameters import STRATEGIES
from knapscape.problems import registry
from knapscape.problems.plain import noun_of

_SEARCHES = ("generate", "evolve", "worst")
_RESULT_OF = {
    "generate": "coverage",
    "evolve": "coverage",
    "worst": "examples",
    "sweep": "ranks",
    "train": "trees",
    "reproduce": "stages",
}
_OF_SEARCHES: dict[str, Any] = {
    "problem": registry.DEFAULT,
    "features": None,
    "plugin_dir": None,
    "measure": "score",
    "solver": {"timeout": None, "on_failure": "stop", "commands": {}},
}
_MOVED = {
    "pipeline.constraints.technique": "knapscape.constraints.techniques.technique",
    "pipeline.constraints.techniques": "knapscape.constraints.techniques.built_in",
}


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    """A run's config.yaml. The first release had one problem, and called solvers in one way."""
    if config.get("command") not in _SEARCHES:
        return config
    return config | {key: copy.deepcopy(value) for key, value in _OF_SEARCHES.items() if key not in config}


def upgraded_summary(summary: dict[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """A run's summary.json. `config` is its upgraded configuration."""
    command = summary["command"]
    added: dict[str, Any] = {"as_given": {}, "idle_keys": [], "code": {}, "warnings": []}
    if has_results := _RESULT_OF.get(command) in summary:
        added |= _of_instances(summary, config) if command in (*_SEARCHES, "sweep") else {}
        added |= {"given": None} if command in _SEARCHES else {}
        if command in ("generate", "evolve"):
            added |= {"families": None, "margins": None, "random_instances": None}
        if command == "worst":
            added |= {"shortfall_unit": None, "timeouts": 0, "band": None, "block_evaluations": 0}
            added |= {"standard_error": None, "by_size": {}, "lasting": [], "when": None}
            summary = summary | {"examples": list(map(_upgraded_example, summary["examples"]))}
    # Those runs did not allow for how many candidates were tried, and took any number for a score.
    predates_checks = "source" not in summary.get("provenance", {})
    if has_results:
        summary = _with_keys_of_sweeps(summary)
    return added | summary | {"has_results": has_results, "predates_checks": predates_checks}


def _upgraded_example(example: dict[str, Any]) -> dict[str, Any]:
    """One of `worst`. A stochastic solver that fell behind was always tested by its mean over 30 seeds."""
    is_mean = example["seed"] is not None and not example["message"]
    why = dict.fromkeys(("answer", "better_answer", "mistake", "depends_on"))
    return {"test_seeds": 30 if is_mean else 1, "rounding": 0.0, "shrunk": True} | why | example


def _of_instances(summary: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that `StoredProblem` reads. Without `problem`, the instances are knapsacks."""
    knapsack = registry.glossary(registry.DEFAULT)
    features = list(summary.get("ranges") or summary.get("features") or knapsack.standard_features)
    exact = {*knapsack.solvers, "optimum"} - set(STRATEGIES)
    return {
        "problem": registry.DEFAULT,
        "maximise": True,
        "instance_columns": ["profits", "weights", "capacity"],
        "graph_columns": [],
        "score_prefix": knapsack.score_noun,
        "features": features,
        # The column of a feature with a dotted name has only the function's name.
        "added_features": [
            column
            for column, given in zip(features, config.get("features") or features, strict=True)
            if given != column or f"feature {given}" in config.get("objects", ())
        ],
        "stochastic": summary.get("strategies")
        or [name for name in summary["portfolio"] if name not in exact],
        "claims": [],
        "about": "",
        "item_noun": _item_noun(summary),
        "failures": {},
    }


def _item_noun(summary: Mapping[str, Any]) -> str:
    if (problem := summary.get("problem", registry.DEFAULT)) in registry.BUILT_IN:
        return registry.glossary(problem).item_noun
    return noun_of(summary["examples"][0]["instance"]) if summary.get("examples") else "items"


def _with_keys_of_sweeps(summary: dict[str, Any]) -> dict[str, Any]:
    """What `sweep` and `train` came to store. Without `observations`, the folds may have parted relatives."""
    if summary["command"] == "sweep":
        return {"constraints": 1, "not_black_box": [], "reference_gaps": {}} | summary
    if summary["command"] == "train":
        unknown = {"unit": "instance", "observations": None, "warning": None}
        return {"example": None} | summary | {"held_out": unknown | summary.get("held_out", {})}
    return summary


def unpickled(data: bytes) -> Any:
    """An object that waits in a run folder. In format 1, our classes were in the package `pipeline`."""
    return _Unpickler(io.BytesIO(data)).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(_MOVED.get(module, module), name)
