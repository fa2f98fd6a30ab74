"""Searches that start from given instances: like them, in the gaps between them, or anywhere from there."""
