"""How `sweep` takes its files and keys."""

from collections.abc import Collection, Sequence

from knapscape.config.loading import merged, read_file
from knapscape.config.rules import Data, KeyRules
from knapscape.config.schema import Config, check_names
from knapscape.constraints.benchmark import TIGHTNESS
from knapscape.constraints.parameters import STRATEGIES
from knapscape.errors import require
from knapscape.files import CONF
from knapscape.problems.knapsack.settings import HEURISTICS
from knapscape.usercode.objects import NOUNS

_MOST_NAMES = 32


class SweepKeys(KeyRules):
    sizes = ("benchmark.seeds", "benchmark.correlations", "benchmark.capacity_ratios", "ea.runs", "ea.budget")

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        return [], {"files": paths}

    def completed(self, data: Data, given: Collection[str]) -> Data:
        """Instances with several constraints have capacities of their own."""
        benchmark, usual = data["benchmark"], read_file(CONF / "benchmark/train.yaml")["capacity_ratios"]
        is_chosen = "benchmark.capacity_ratios" in given or benchmark["capacity_ratios"] != usual
        if benchmark["constraints"] == 1 or is_chosen:
            return data
        return merged(data, {"benchmark": {"capacity_ratios": list(TIGHTNESS)}})

    def check(self, config: Config) -> None:
        """The names of what takes part in a sweep."""
        for name in config.strategies:
            require(
                name not in HEURISTICS, f"{name} is a whole solver, and no strategy: use references=[{name}]"
            )
        for key, built_in, least in (("strategies", STRATEGIES, 1), ("references", HEURISTICS, 0)):
            names = getattr(config, key)
            objects = [name for name in names if f"{NOUNS[key]} {name}" in config.objects.by_label]
            for name in objects:
                require(
                    name not in built_in,
                    f"{name} is built in. To give yours another name, use a dict: {key}={{'mine': ...}}",
                )
            dotted = [name for name in names if "." in str(name)]
            check_names(key, names, (*built_in, *objects, *dotted), least, ", or give a dotted name")
            require(len(names) <= _MOST_NAMES, f"{key} may hold at most {_MOST_NAMES} names")
        for name in config.references:
            require(name not in config.strategies, f"{name} is in both strategies and references")
        require(
            ("trees" in config.strategies) == (config.policy is not None),
            "strategies=[trees] and policy=RUN, the folder of a train run, go together",
        )
