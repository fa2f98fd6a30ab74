"""Proved optima, from integer programs. The exact solvers of the built-in problems share these."""
