"""A user's rules and whole solvers for bin packing and the TSP."""

import numpy as np


def priority(item, bins):
    left = bins - item
    return -left - 100 * ((left > 4) & (left < 20))


def two_at_a_time(sizes, capacity):
    """Each item's bin: it joins the item before it, if that is alone and leaves room."""
    bins = np.arange(len(sizes))
    for item in range(1, len(sizes)):
        if bins[item - 1] == item - 1 and sizes[item - 1] + sizes[item] <= capacity:
            bins[item] = item - 1
    return bins


def select_next_node(current_node, destination_node, unvisited_nodes, distance_matrix):
    ahead = distance_matrix[current_node, unvisited_nodes]
    home = distance_matrix[destination_node, unvisited_nodes]
    return unvisited_nodes[np.argmin(ahead - 0.4 * home)]


def by_angle(x, y):
    return np.argsort(np.arctan2(y - y.mean(), x - x.mean()), kind="stable")


def nearest_first(distances):
    return np.argsort(distances[0], kind="stable")
