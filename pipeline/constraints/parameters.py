"""Parameters of the EA and of the benchmark. Their defaults are in `conf/`."""

from dataclasses import dataclass

TECHNIQUES = ("LP", "QP", "FR", "BO")
STRATEGIES = (*TECHNIQUES, "RS", "LA", "trees", "auto")


@dataclass
class EAParameters:
    """The `ea` keys."""

    variant: str
    population: int
    budget: int
    runs: int
    shared_seeds: bool
