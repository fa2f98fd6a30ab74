"""Calling solvers, and deciding which of them is ahead.

Every command calls a `Solver` through a `Caller`, and gets an `Outcome`. `examination` finds out how a user's
solver behaves, and `confirmation` tests a lead that may be luck.
"""
