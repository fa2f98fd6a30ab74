"""Where a novelty search's time goes. Each part replays, on its own, its input in a recorded search."""

import dataclasses
from collections import Counter
from typing import Any

import numba
import numpy as np

from benchmarks.search import METHODS, TARGETS, Searches
from benchmarks.tools import seconds_of
from knapscape.problems.compiled.domain import EVALUATE, SOLVE, Domain
from knapscape.search.fused.search import FusedSearcher
from knapscape.search.neighbours import clear_index, find_nearest, insert, new_index
from knapscape.search.projection import project
from knapscape.search.spacing import admit, clear_spaced_set, new_spaced_set

SIZE, WIDTH, EVALUATIONS = 10, 12, 10_010
_TAPE: list[tuple[np.ndarray, np.ndarray]] = []


def _note(genomes: np.ndarray, values: np.ndarray) -> None:
    _TAPE.append((genomes.copy(), values.copy()))


@numba.njit(SOLVE)
def _record(genomes: Any, settings: Any, seeds: Any, values: Any) -> None:
    with numba.objmode():
        _note(genomes, values)


@numba.njit((numba.types.FunctionType(EVALUATE), *EVALUATE.args), _nrt=False)
def _evaluate(evaluate: Any, genomes: Any, settings: Any, workspace: Any, values: Any) -> None:
    for start in range(0, len(genomes), SIZE):
        evaluate(genomes[start : start + SIZE], settings, workspace, values)


@numba.njit(_nrt=False)
def _project(projection: Any, values: Any, units: Any, points: Any) -> None:
    for generation in range(len(values)):
        project(projection, values[generation], units)
        for child in range(SIZE):
            for axis in range(2):
                points[axis, generation * SIZE + child] = units[axis - 2, child]


@numba.njit(_nrt=False)
def _index(index: Any, points: Any, nearest: Any) -> None:
    clear_index(index)
    # As in the loop, this test lets the compiler unroll for these shapes.
    if len(points) == 2 and len(nearest) == 3 and index.corners.shape[2] == 2:
        for column in range(points.shape[1]):
            find_nearest(index, points, column, nearest)
            insert(index, points, column)


@numba.njit(_nrt=False)
def _space(spaced: Any, points: Any) -> None:
    clear_spaced_set(spaced)
    size = 0
    for column in range(points.shape[1]):
        size += admit(spaced, size, points, column)


def _parts(searches: Searches, number: int, target: int) -> dict[str, float]:
    domain: Domain = searches.setup.study.domain
    network, evaluator = searches.networks[number], searches.setup.study.evaluator
    _TAPE.clear()
    recording = dataclasses.replace(domain, solve=_record)
    searcher = FusedSearcher(recording, evaluator, network.sizes, searches.setup.config.search, True)
    projection = searcher.projection_of(network)
    searcher.run(projection, target, number)
    genomes, values = domain.new_genomes(EVALUATIONS), np.array([values for _, values in _TAPE])
    genomes[:] = np.concatenate([genomes for genomes, _ in _TAPE])
    wins = evaluator.gaps(values[:, :, :SIZE].transpose(0, 2, 1).reshape(EVALUATIONS, -1), target) >= 1

    def evaluation(settings: np.ndarray) -> float:
        workspace = domain.new_workspace()
        return seconds_of(_evaluate, domain.evaluate, genomes, settings, workspace, values[0].copy())

    no_heuristics = Searches("method=improved", "portfolio=[LP,QP]").setup.study.domain.settings
    points = np.empty((2, EVALUATIONS))
    units = np.zeros((sum(projection.sizes), WIDTH))
    parts = {
        "features and keys": evaluation(no_heuristics),
        "descriptor": seconds_of(_project, projection, values, units, points),
    }
    parts["four heuristics"] = evaluation(domain.settings) - parts["features and keys"]
    siblings = points.reshape(2, -1, SIZE)
    distances = ((siblings[..., None] - siblings[..., None, :]) ** 2).sum(axis=0)
    later = np.where(np.tri(SIZE, dtype=bool), np.inf, distances)
    nearest = np.sort(later)[..., :3].reshape(EVALUATIONS, 3).T.copy()
    parts["archive"] = seconds_of(_index, new_index(EVALUATIONS, 2), points, nearest)
    parts["spacing test"] = seconds_of(_space, new_spaced_set(EVALUATIONS, 2, 1e-4), points[:, wins].copy())
    whole = seconds_of(searches.setup.search, network, target, number)
    return parts | {"breeding, siblings, copying and Python": whole - sum(parts.values()), "whole": whole}


def measure(networks: int = 3) -> dict[str, Any]:
    """Nanoseconds per evaluation. The last part is what the others leave of the whole."""
    result = {}
    for method in METHODS[:2]:
        searches, totals = Searches(f"method={method}"), Counter[str]()
        _parts(searches, 0, 0)
        for number in range(networks):
            for target in TARGETS:
                totals.update(_parts(searches, number, target))
        result[method] = {name: 1e9 * total / (networks * 4 * EVALUATIONS) for name, total in totals.items()}
    return result
