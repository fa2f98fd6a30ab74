"""An evolutionary algorithm (EA) for knapsacks, its ways of handling constraints, and rules to switch them.

The EA breeds one child at a time, which may replace a *member* of the population. A solution has a profit p
and a *violation* v, its weight beyond the capacity. A *technique* orders solutions by the two: LP and QP with
a linear and a quadratic penalty, FR by feasibility first, and BO as two objectives (see techniques/).
A *strategy* is one technique, or a way to switch between them: at random (RS), by the paper's rules (LA), or
by rules that `train` has learned (trees). "The paper" is Liefooghe and Malan (2023).
"""
