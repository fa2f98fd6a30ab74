"""A module that the user's solvers import."""


def pack(profits, weights, capacity, order):
    total = 0
    for item in order:
        if weights[item] <= capacity:
            capacity, total = capacity - weights[item], total + profits[item]
    return total
