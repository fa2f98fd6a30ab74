"""A solver whose file the user edits while a run of it is unfinished."""


def first_item(profits, weights, capacity):
    return profits[0] if weights[0] <= capacity else 0
