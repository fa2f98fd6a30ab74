"""Techniques that are functions, as those of users are, and the loop that runs them."""
