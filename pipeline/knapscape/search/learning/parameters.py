"""Parameters of the meta-evolution. The defaults are in `conf/`."""

from dataclasses import dataclass

from knapscape.errors import require, require_range

OBJECTIVES = ("bins", "solver_bins", "pair_cells")


@dataclass
class MetaParameters:
    """The `meta` keys."""

    generations: int
    population: int
    repetitions: int
    centre: float
    sigma: float
    finalists: int
    finalist_passes: int
    objective: str

    def __post_init__(self) -> None:
        require_range("meta.generations", self.generations, 1, 100_000)
        require_range("meta.population", self.population, 3, 1024)
        require_range("meta.repetitions", self.repetitions, 1, 100)
        require_range("meta.centre", self.centre, -1000, 1000)
        require_range("meta.sigma", self.sigma, 1e-6, 1000)
        require_range("meta.finalists", self.finalists, 0, 100)
        require_range("meta.finalist_passes", self.finalist_passes, 1, 1000)
        require(
            self.objective in OBJECTIVES,
            f"meta.objective must be one of {', '.join(OBJECTIVES)}, not {self.objective!r}",
        )
