"""How `evolve` takes its keys."""

from collections.abc import Collection

from knapscape.config.rules import Data, KeyRules
from knapscape.config.schema import Config
from knapscape.errors import require


class EvolveKeys(KeyRules):
    family = "search"
    sizes = ("meta.generations", "meta.finalist_passes", "search.generations", "search.repeats")

    def inherited(self, stored: Data, given: Collection[str]) -> Data:
        """It learns its own descriptor."""
        if "descriptor" not in stored:
            return stored
        return stored | {
            "descriptor": {key: value for key, value in stored["descriptor"].items() if key == "layers"}
        }

    def check(self, config: Config) -> None:
        require(
            config.descriptor.kind == "network" and config.descriptor.path is None,
            "evolve learns a new network: descriptor= and descriptor.path are for generate",
        )
