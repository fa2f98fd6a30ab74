"""The terms of the travelling salesperson problem, as reports explain them."""

ABOUT = (
    "An instance of the travelling salesperson problem is a list of cities in the plane. A solver finds as "
    "short a round trip through all of them as it can."
)
SOLVERS = {
    "NN": "nearest neighbour: starts at city 0, and always goes to the nearest city that is left",
    "Greedy": "takes the shortest edges first, as long as they can still make one round trip",
    "TwoOpt": "starts from the given order, and reverses stretches of it as long as that shortens it",
}
FEATURES = {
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
}
