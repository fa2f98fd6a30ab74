"""The search behind `worst`: judging cases, climbing to bad ones, mapping them, and shrinking them.

A *case* is an instance in the form that its problem varies: see `problems/cases.py`.
"""
