"""Bin packing's terms, as reports explain them."""

ABOUT = (
    "An instance of bin packing is a list of items' sizes, in the order of arrival, and the capacity of "
    "every bin. A solver puts each item into a bin. The score is the number of bins, or else the fill: "
    "the mean of the bins' squared loads, as shares of the capacity."
)
SOLVERS = {
    "FF": "first fit: puts each item into the first bin that has room",
    "BF": "best fit: puts each item into the fullest bin that has room",
    "WF": "worst fit: puts each item into the emptiest open bin",
    "NF": "next fit: puts each item into the last bin, or else into a new one",
    "FFD": "first fit, with the largest item first",
    "BFD": "best fit, with the largest item first",
}
FEATURES = {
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
}
