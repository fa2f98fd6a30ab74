"""The search for diverse instances that a chosen solver wins. It knows a `Problem`, and no particular one.

The chosen solver is the *target*. An instance's *gap* is the target's lead over the best other solver, and
the instance is a *win* if that is at least `search.min_gap`. A *descriptor* maps each instance to a point,
and the search looks for wins whose points are far apart. "The paper" is Marrero et al. (2024).
"""
