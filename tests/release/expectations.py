"""Where today's code is expected to differ from a release. A run's name starts with the release's commit."""

STOPPED = {
    "8927e9a/fractional-solver": "every solution's score is a whole number",
}
"""The runs that today's code refuses to make, as their results would be wrong. See CHANGELOG.md."""

REFUSED = {
    "8927e9a/fractional-solver": "every solution's score is a whole number",
    "8927e9a/stochastic-solver": "did not allow for how many candidates were tried",
    "4926b82/stochastic-solver": "did not allow for how many candidates were tried",
    "4926b82/timed-solver": "did not allow for how many candidates were tried",
    "4926b82/impossible-scores": "it accepted an impossible score of theirs.boastful",
    "4926b82/tour-rule": "got rounded distances on another scale",
    "4926b82/worst-tour-rule": "got rounded distances on another scale",
    "4926b82/edited-solver": "edited.py has changed since the run began",
}
"""The unfinished runs that `resume` must leave as they are, each with a phrase of its message.

A run belongs here if going on would mix corrected results with wrong ones. Every other one must resume.
"""

NEED_IMPROVED = {
    *(f"8927e9a/{name}" for name in ("defaults", "evolved-capacity", "fixed-capacity", "large-values")),
    *(f"8927e9a/{name}-solver" for name in ("plain", "stochastic")),
    *(f"4926b82/{name}" for name in ("defaults", "program", "solver-objects", "impossible-scores")),
    *(f"4926b82/{name}-solver" for name in ("plain", "numba", "stochastic", "timed", "failing", "edited")),
}
"""The runs of `generate` that are repeated with the changelog's upgrade step, `method=improved`."""

CHANGED_DEFAULTS = {
    *("generate method", "generate search.algorithm"),
    *(f"{command} ea.shared_seeds" for command in ("evolve", "generate", "worst", "sweep", "reproduce")),
    # These come to the same as before, and are only spelt otherwise.
    *("evolve descriptor.inputs", "generate descriptor.inputs", "inspect portfolio"),
    # The help showed other defaults than those that ran.
    "reproduce meta.repetitions",
    *(f"worst {key}" for key in ("portfolio", "solver.timeout", "search.generations", "search.repeats")),
    *(f"worst knapsack.{key}" for key in ("items", "capacity", "evolved_ratios")),
    *(f"worst binpacking.{key}" for key in ("items", "min_size", "score")),
    "worst tsp.cities",
}
"""Each command or function whose help or signature shows another default, with the key or parameter."""

SAME_VALUES = [
    "8927e9a/defaults",
    "8927e9a/paper-network",
    "8927e9a/paper-random",
    "8927e9a/paper-features",
    "8927e9a/paper-scaled",
    "8927e9a/paper-pca",
    "8927e9a/paper-pca6",
    "8927e9a/paper-pca4",
    "8927e9a/paper-performance",
    "8927e9a/improved-network",
    "8927e9a/improved-random",
    "8927e9a/improved-features",
    "8927e9a/improved-scaled",
    "8927e9a/improved-pca",
    "8927e9a/improved-pca6",
    "8927e9a/improved-pca4",
    "8927e9a/improved-performance",
    "8927e9a/evolved-capacity",
    "8927e9a/fixed-capacity",
    "8927e9a/large-values",
    "8927e9a/plain-solver",
    "8927e9a/numba-solver",
    "8927e9a/evolve-paper",
    "8927e9a/evolve-improved",
    "8927e9a/evolve-pairs",
    "8927e9a/learned-descriptor",
    "8927e9a/fitted-pca",
    "8927e9a/sweep",
    "8927e9a/sweep-fitted",
    "8927e9a/sweep-files",
    "8927e9a/train",
    "8927e9a/sweep-trees",
    "8927e9a/reproduce",
    "8927e9a/inspect_files",
    "4926b82/defaults",
    "4926b82/paper-pca",
    "4926b82/spread",
    "4926b82/dominated",
    "4926b82/plain-solver",
    "4926b82/numba-solver",
    "4926b82/program",
    "4926b82/solver-objects",
    "4926b82/failing-solver",
    "4926b82/edited-solver",
    "4926b82/evolve",
    "4926b82/learned-descriptor",
    "4926b82/bins",
    "4926b82/packing-rule",
    "4926b82/evolve-bins",
    "4926b82/tours",
    "4926b82/own-problem",
    "4926b82/own-objects",
    "4926b82/own-descriptor",
    "4926b82/sweep",
    "4926b82/sweep-technique",
    "4926b82/sweep-objects",
    "4926b82/sweep-queued",
    "4926b82/train",
    "4926b82/sweep-trees",
    "4926b82/reproduce",
    "4926b82/inspect_files",
    "4926b82/read_files",
    "4926b82/inspect_other_problems",
    "4926b82/score_solvers",
    "4926b82/replay_failures",
    "4926b82/list_runs",
    "4926b82/export_runs",
]
"""The runs and programs that give the release's values for its seed.

This is a net against slips, and no promise to users. Drop a line when you mean its values to change.
"""
