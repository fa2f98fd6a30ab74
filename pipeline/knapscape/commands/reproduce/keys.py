"""How `reproduce` takes its keys.

It runs each method as it is defined, and refuses the keys that define one.
"""

from collections.abc import Sequence

from knapscape.commands.table import PROBLEM_KEYS
from knapscape.config.loading import read_file
from knapscape.config.overrides import key_of
from knapscape.config.rules import KeyRules
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.files import CONF

_METHODS = [read_file(CONF / "method" / f"{name}.yaml") for name in ("improved", "paper")]
_OF_METHODS = [(section, name) for section in ("search", "meta") for name in _METHODS[0][section]]


class ReproduceKeys(KeyRules):
    default_preset = "paper"
    sizes = ("meta.repetitions", "meta.generations", "search.generations", "benchmark.seeds", "ea.runs")
    stage_keys = ("portfolio", *PROBLEM_KEYS, "descriptor", "coverage", "strategies")

    def offers(self, key: str) -> bool:
        return tuple(key.split(".")) not in _OF_METHODS

    def takes(self, key: str) -> bool:
        return True  # `check_words` says why some are refused

    def check_words(self, config: Config, words: Sequence[str]) -> None:
        for section, name in _OF_METHODS:
            key, value = f"{section}.{name}", getattr(getattr(config, section), name)
            require(
                key not in map(key_of, words) and any(value == method[section][name] for method in _METHODS),
                f"reproduce sets {key} for each stage: leave it out, or try it with generate or evolve",
            )
