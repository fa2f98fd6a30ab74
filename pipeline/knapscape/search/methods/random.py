"""`method=random`: plain sampling, as a baseline for the searches."""

from collections.abc import Sequence

from knapscape.problems.space import Genome
from knapscape.search.method import Batch, Method


class RandomSampling(Method):
    """Every instance is drawn anew, whatever the earlier ones have shown."""

    def ask(self, count: int) -> Sequence[Genome]:
        return list(self.space.sample(count, self.random))

    def tell(self, batch: Batch) -> None:
        """It learns nothing."""
