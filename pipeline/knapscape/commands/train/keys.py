"""How `train` takes its sweep."""

from collections.abc import Sequence

from knapscape.config.rules import Data, KeyRules
from knapscape.errors import require


class TrainKeys(KeyRules):
    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        if is_stored and not paths:
            return [], {}
        require(len(paths) == 1, "name the folder of one sweep: knapscape train RUN")
        return [], {"source": paths[0]}
