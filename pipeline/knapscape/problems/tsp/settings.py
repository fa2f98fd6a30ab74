"""The names and settings of the TSP. The defaults are in `conf/`."""

from dataclasses import dataclass

from knapscape.errors import require_range
from knapscape.problems.glossary import Glossary
from knapscape.problems.parameters import ProblemSettings

HEURISTICS = ("NN", "Greedy", "TwoOpt")
"""Nearest neighbour, shortest edges first, and the local search 2-opt."""
STANDARD_FEATURES = ("distance_cv", "nearest_mean", "tree_cv", "tree_leaves", "given_order", "start_offset")

MAX_CITIES, MAX_COORDINATE = 5_000, 10**7
"""All distances are held in a matrix. Within the second limit, their rounding is exact."""
MAX_READ_CITIES = 100_000
"""For solvers that take only the coordinates."""
MAX_DISTANCE = 3 * 10**7
"""In a given matrix. The kernels add a few of them in 32 bits."""


GLOSSARY = Glossary(
    title="TSP",
    about=(
        "An instance of the travelling salesperson problem is a list of cities in the plane. A solver finds "
        "as short a round trip through all of them as it can, and the score is its length. Each distance is "
        "rounded to a whole number before it is added, as in TSPLIB, unless the instance has its own "
        "distances."
    ),
    solvers={
        "NN": "nearest neighbour: starts at city 0, and always goes to the nearest city that is left",
        "Greedy": "takes the shortest edges first, as long as they can still make one round trip",
        "TwoOpt": "starts from the given order, and reverses stretches of it as long as that shortens it",
    },
    values={"x": "of each city, from city 0 on", "y": "the same. Distances are rounded to whole numbers"},
    features={
        "distance_mean": "the mean distance, over the diagonal of the cities' bounding box",
        "distance_cv": "the standard deviation of all distances over their mean",
        "nearest_mean": "the mean distance to the nearest city over the mean distance, which clusters lower",
        "nearest_cv": "how much the distance to the nearest city varies",
        "tree_mean": "the mean edge of the shortest tree that joins all cities, over the mean distance",
        "tree_cv": "how much the edges vary in the shortest tree that joins all cities",
        "tree_leaves": "the share of cities that are leaves of the shortest tree that joins all cities",
        "hull": "the share of cities that are corners of the convex hull",
        "given_order": "the mean edge of the trip in the given order, over the mean distance",
        "start_offset": "the mean distance from city 0, over the mean distance",
    },
    standard_features=STANDARD_FEATURES,
    about_features=(
        "The features are statistics of the distances, of the spanning tree and of the cities' order"
    ),
    planes=(("distance_cv", "nearest_mean"), ("tree_cv", "tree_leaves"), ("given_order", "start_offset")),
    sketch_axes=("x", "y"),
    about_drawings="Each point is a city, the square is city 0, and the line is the solver's tour.",
    item_noun="cities",
    first_lines=r"(?i)NODE_COORD_SECTION|EDGE_WEIGHT_TYPE|\A(.*\n)?.*\bx(_0)?\b.*\by(_0)?\b",
    bound="Held and Karp's bound",
    formats=("tsp",),
)
FEATURES = tuple(GLOSSARY.features)
"""In the order in which the kernels write them."""


@dataclass
class Settings(ProblemSettings):
    """The `tsp` keys: the instances that a search may generate."""

    size_key = "cities"

    cities: int
    side: int
    min_cities: int = 3

    def __post_init__(self) -> None:
        require_range("tsp.cities", self.cities, 4, 2_000)
        require_range("tsp.min_cities", self.min_cities, 3, self.cities)
        require_range("tsp.side", self.side, 1, MAX_COORDINATE)

    def genes(self) -> tuple[int, str]:
        return 2 * self.cities, "2 × tsp.cities"
