"""How `compare` takes its files and keys."""

from collections.abc import Collection, Sequence
from typing import Any

from knapscape.config.keywords import from_keywords
from knapscape.config.overrides import key_of, option_in
from knapscape.config.rules import Data, KeyRules
from knapscape.errors import require
from knapscape.files import expanded
from knapscape.folders.code_copy import config_with_code
from knapscape.folders.folder import runs_in
from knapscape.problems import registry


class CompareKeys(KeyRules):
    least_solvers = 1
    most_solvers = 1000
    takes_dicts = True
    sizes: tuple[str, ...] = ("compare.runs",)
    lends_portfolio = True
    """Whether a run among its files also supplies the solvers."""

    def offers(self, key: str) -> bool:
        """Of a problem's keys, those that say what a search may make have no bearing."""
        section, _, name = key.partition(".")
        if section in registry.BUILT_IN:
            return name in registry.glossary(section).scoring_keys
        return section != "fields" and key not in ("solver.on_failure", "ea.runs", "ea.shared_seeds")

    def takes(self, key: str) -> bool:
        return self.offers(key) or key == "solver.on_failure"

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        return [], {"files": paths}

    def from_files(self, files: Sequence[Any], words: Sequence[str]) -> tuple[list[str], Any]:
        """A run of this command lends all its settings. Another lends its problem and its portfolio."""
        runs = [run for path in files[:100] for run in runs_in(expanded(path))]
        if len(files) == len(runs) == 1 and runs[0].summary["command"] == self.command:
            return [], runs[0]
        return words_of_runs(files, words, self.lends_portfolio), None

    def completed(self, data: Data, given: Collection[str]) -> Data:
        require(
            "solver.on_failure" not in given or data["solver"]["on_failure"] == "lose",
            "here a solver that fails loses that instance: leave out solver.on_failure",
        )
        return data | {"solver": data["solver"] | {"on_failure": "lose"}}


def words_of_runs(files: Sequence[Any], words: Sequence[str], with_portfolio: bool) -> list[str]:
    """The problem of the first run among `files`, and perhaps its portfolio, unless `words` name those."""
    runs = [run for path in files[:100] for run in runs_in(expanded(path))]
    if not runs or not runs[0].summary["has_results"] or "problem" not in runs[0].summary:
        return []
    config, given = config_with_code(runs[0]), set(map(key_of, words))
    problem, objects = runs[0].summary["problem"], config.get("objects", ())
    require(
        "problem" in given or f"problem {problem}" not in objects,
        f"that run's problem {problem} was a Python object, which no run stores: give problem again",
    )
    keys = {} if "problem" in given else {"problem": problem}
    portfolio = runs[0].summary.get("portfolio", ()) if with_portfolio else ()
    has_names = len(portfolio) > 1 and not objects and not config["solver"]["commands"]
    if has_names and "portfolio" not in given and option_in(words, "problem") in (None, problem):
        keys["portfolio"] = portfolio
    if "." in str(list(keys.values())) and "plugin_dir" not in given and config.get("plugin_dir"):
        keys["plugin_dir"] = config["plugin_dir"]
    return from_keywords(keys)[0]
