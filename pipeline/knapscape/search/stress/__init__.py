"""Finding the least shifts of a user's data under which a solver is behind its rival.

Each search is a generator of `Steps`: it yields requests for samples, and is sent what the solvers scored.
"""
