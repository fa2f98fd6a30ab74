"""Checking a problem: the forms of its members, a quick trial, and the full contract."""
