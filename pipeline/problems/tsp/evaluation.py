"""The TSP as kernels for the fused loop."""

from collections.abc import Sequence

import numpy as np

from pipeline.kernels.jit import kernel
from pipeline.problems.domain import Domain, Floats, Genomes, Integers
from pipeline.problems.protocol import Solver
from pipeline.problems.tsp.distances import Workspace, workspace_shape, write_distances
from pipeline.problems.tsp.features import write_features
from pipeline.problems.tsp.heuristics import solve
from pipeline.problems.tsp.parameters import FEATURES, HEURISTICS, Parameters
from pipeline.problems.tsp.reshaping import CITIES, SIDE, move, reshape

_ROWS = SIDE + 1  # in the settings: the heuristics' rows of the values, 0 for one that is absent


def tsp_domain(parameters: Parameters, ranges: Floats, portfolio: Sequence[Solver]) -> Domain:
    """The domain of these instances. A genome is all x, then all y. `ranges` are those of `FEATURES`."""
    settings = np.zeros(_ROWS + len(HEURISTICS), np.int64)
    settings[[CITIES, SIDE]] = parameters.cities, parameters.side
    for row, solver in enumerate(portfolio, len(FEATURES)):
        if solver.function is None:
            settings[_ROWS + HEURISTICS.index(solver.name)] = row
    return Domain(
        features=FEATURES,
        ranges=ranges,
        solvers=tuple(solver.name for solver in portfolio),
        score_prefix="score",
        bounds=np.array([(0, parameters.side)] * (2 * parameters.cities), np.int32),
        settings=settings,
        workspace_shape=workspace_shape(parameters.cities),
        evaluate=evaluate,
        move=move,
        reshape=reshape,
        seeded=tuple(solver.stochastic for solver in portfolio),
    )


@kernel
def evaluate(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate`."""
    cities = settings[CITIES]
    for instance in range(len(genomes)):
        x, y = genomes[instance][:cities], genomes[instance][cities : 2 * cities]
        write_distances(x, y, workspace)
        write_features(x, y, workspace, values, instance)
        for heuristic in range(len(HEURISTICS)):
            row = settings[_ROWS + heuristic]
            if row:
                values[row, instance] = solve(heuristic, workspace, cities)
