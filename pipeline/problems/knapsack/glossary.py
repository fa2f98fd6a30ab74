"""The knapsack's terms, as reports explain them."""

ABOUT = (
    "An instance of the knapsack problem is a list of items, each with a profit and a weight, and a "
    "capacity. A solver packs items of the greatest total profit that it can, within the capacity."
)
SOLVERS = {
    "Def": "goes through the items in their given order, and packs each that fits",
    "MaP": "packs the most profitable items first",
    "MiW": "packs the lightest items first",
    "MPW": "packs the items with the most profit per weight first",
}
FEATURES = {
    "capacity": "the weight that the knapsack holds",
    "max_p": "the greatest profit",
    "max_w": "the greatest weight",
    "min_p": "the least profit",
    "min_w": "the least weight",
    "avg_eff": "half the items' mean profit per weight",
    "mean": "the mean of all profits and weights together",
    "std": "the standard deviation of all profits and weights together",
    "correlation": "the correlation of the items' profits and weights",
    "eff_spread": "how much profit per weight varies: the standard deviation of its logarithm",
    "mean_p": "the mean profit",
    "mean_w": "the mean weight",
    "cv_p": "the profits' standard deviation over their mean",
    "cv_w": "the weights' standard deviation over their mean",
    "capacity_share": "the capacity over the total weight",
    "dominance": "the share of pairs in which one item is better in profit or weight, and worse in neither",
    "greedy_gap": "the share by which MPW falls short of a packing that may hold part of an item",
    "break_place": "the share of the items that MPW packs before the first that does not fit",
}
