"""The search behind `worst`: assessing cases, climbing to bad ones, mapping them, and shrinking them.

A *case* is an instance as a solver gets it.
"""
