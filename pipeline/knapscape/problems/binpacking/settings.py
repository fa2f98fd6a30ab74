"""The names and settings of bin packing. The defaults are in `conf/`."""

from dataclasses import dataclass

from knapscape.errors import require, require_range
from knapscape.problems.glossary import Glossary
from knapscape.problems.parameters import ProblemSettings

HEURISTICS = ("FF", "BF", "WF", "NF")
"""First, best, worst and next fit: the default portfolio."""
RULES = (*HEURISTICS, "FFD", "BFD")
"""The last two are first and best fit with the largest item first."""
STANDARD_FEATURES = ("mean", "std", "trend", "autocorrelation", "descents", "pair_fill")

MAX_ITEMS, MAX_CAPACITY = 100_000, 5_000_000
"""Within these, the sum of the bins' squared loads fits 63 bits."""


GLOSSARY = Glossary(
    title="Bin packing",
    about=(
        "An instance of bin packing is a list of items' sizes, in the order of arrival, and the capacity of "
        "every bin. A solver puts each item into a bin. Decimals in a file are multiplied by ten until they "
        "are whole."
    ),
    solvers={
        "FF": "first fit: puts each item into the first bin that has room",
        "BF": "best fit: puts each item into the fullest bin that has room",
        "WF": "worst fit: puts each item into the emptiest open bin",
        "NF": "next fit: puts each item into the last bin, or else into a new one",
        "FFD": "first fit, with the largest item first",
        "BFD": "best fit, with the largest item first",
        "SS": "Sum of Squares: keeps the numbers of bins at each level of filling as even as it can",
        "Harmonic": "packs each of twelve classes of sizes by next fit, in bins of its own",
    },
    values={"sizes": "of the items, in their order of arrival", "capacity": "the most that a bin holds"},
    features={
        "mean": "the mean size, as a share of the capacity",
        "std": "the standard deviation of the sizes",
        "median": "the median size",
        "max": "the greatest size",
        "min": "the least size",
        "huge": "the share of items above half the capacity",
        "large": "the share of items between a third and a half of the capacity",
        "medium": "the share of items between a quarter and a third of the capacity",
        "small": "the share of items up to a quarter of the capacity",
        "tiny": "the share of items up to a tenth of the capacity",
        "trend": "the correlation of size with place in the order",
        "autocorrelation": "the correlation of each size with the next",
        "descents": "the share of items that are smaller than the one before",
        "pair_fit": "the share of neighbouring pairs that fit in one bin",
        "pair_fill": "the mean load of the neighbouring pairs that fit in one bin",
    },
    standard_features=STANDARD_FEATURES,
    about_features="The features are statistics of the items' sizes and of their order",
    planes=(("mean", "std"), ("trend", "autocorrelation"), ("descents", "pair_fill")),
    about_drawings=(
        "Each column is a bin of the packing, later items are paler, and the line is the capacity. Where the "
        "packing is not known, each column is an item, in the order of arrival."
    ),
    item_noun="items",
    first_lines=(
        r"(?i)\A\d+([ \t]+\d+)?\n(\d+\n){3}|\A([^\d\n].*\n){0,2}\d+\n\d+\n\d+[ \t]+\d+\n"
        r"|\A\d+\n[a-z]\S*\n[\d.]+ +\d+ +\d+\n|\A(.*\n)?.*\b(sizes?(_0)?|length)\b"
    ),
    formats=("bpp", "digneapy", "orlib"),
    scoring_keys=("score",),
    about_scores={
        "bins": "In this run the score is the number of bins (binpacking.score=bins).",
        "fill": (
            "In this run the score is the fill (binpacking.score=fill): the mean over the bins of (load / "
            "capacity)². It rewards full bins, so it tells apart packings with equally many."
        ),
    },
    bound="the bound ⌈total size / capacity⌉",
    about_sorted="so an online rule is tested as an offline one",
)
FEATURES = tuple(GLOSSARY.features)
"""In the kernels' order. The first ten are DIGNEApy's, and do not depend on the order of the items."""


@dataclass
class Settings(ProblemSettings):
    """The `binpacking` keys: the instances that a search may generate, and how a packing is scored."""

    items: int
    min_size: int
    max_size: int
    capacity: int
    score: str
    min_items: int = 1

    def __post_init__(self) -> None:
        require_range("binpacking.items", self.items, 2, 10_000)
        require_range("binpacking.min_items", self.min_items, 1, self.items)
        require_range("binpacking.capacity", self.capacity, 2, MAX_CAPACITY)
        require(
            self.max_size <= self.capacity,
            f"an item of binpacking.max_size={self.max_size:,} is larger than a bin of "
            f"binpacking.capacity={self.capacity:,}",
        )
        require_range("binpacking.max_size", self.max_size, 2, self.capacity)
        require_range("binpacking.min_size", self.min_size, 1, self.max_size - 1)
        require(self.score in ("fill", "bins"), f"binpacking.score must be fill or bins, not {self.score!r}")

    def genes(self) -> tuple[int, str]:
        return self.items, "binpacking.items"
