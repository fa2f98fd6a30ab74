"""What is called proved is the optimum, and no bound cuts it off, however HiGHS errs."""

import itertools
import math
import time
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize

from knapscape.constraints.relaxation import relax
from knapscape.problems.knapsack.optimum import covers
from knapscape.problems.knapsack.optimum.several import solve_several
from knapscape.problems.proofs.branch_and_cut import minimise
from knapscape.problems.proofs.program import Program
from knapscape.problems.tsp import optimum as cuts
from tests.problems import close_calls

CHECKS = {
    close_calls.check_knapsack: 200,
    close_calls.check_knapsack_by_cuts: 12,
    close_calls.check_fewest_bins: 30,
    close_calls.check_fullest_bins: 30,
    close_calls.check_tour: 30,
}


def verdicts(check, count):
    return Counter(check(np.random.default_rng(seed)) for seed in range(count))


@pytest.mark.parametrize("check", CHECKS)
def test_close_calls_are_proved_and_agree_with_enumeration(check):
    assert verdicts(check, CHECKS[check]) == {"proved": CHECKS[check]}


@pytest.mark.parametrize("check", CHECKS)
def test_wrong_answers_of_highs_make_no_wrong_proof(monkeypatch, check):
    linprog, milp, random = scipy.optimize.linprog, scipy.optimize.milp, np.random.default_rng(0)

    def careless_linprog(*arguments, **options):
        result = linprog(*arguments, **options)
        if random.random() < 0.1:
            return scipy.optimize.OptimizeResult(x=None, success=False, status=2)  # "infeasible"
        for rows in result.eqlin, result.ineqlin:
            rows.marginals = rows.marginals * random.normal(1, 1e-3, len(rows.marginals))
        return result

    def careless_milp(costs, **options):
        return milp(np.zeros(len(costs)), **options)  # any solution, called optimal

    monkeypatch.setattr(scipy.optimize, "linprog", careless_linprog)
    monkeypatch.setattr(scipy.optimize, "milp", careless_milp)
    found = verdicts(check, 8)
    assert found["proved"] and not found["wrong"]


def test_a_program_without_solutions_and_a_search_cut_short():
    odd = Program(*map(np.array, ([1, 1], [0, 0], [9, 9], [[2, 4]], [7], [7])))
    assert minimise(odd, 100, math.inf) == (None, 100)
    even = odd._replace(lowest=np.array([10]), highest=np.array([10]))
    solution, bound = minimise(even, 100, math.inf)
    assert (solution.tolist(), bound) == ([1, 2], 3)
    assert minimise(even, 100, time.monotonic() - 1) == (None, 0)


def test_the_linear_bound_is_never_rounded_down():
    for profit in range(10**14, 10**14 + 50):
        bound = relax(np.array([profit, profit]), np.array([[3, 3], [1, 1]]), np.array([4, 2])).bound
        assert 0 <= Fraction(bound) - Fraction(4 * profit, 3) < 1


def test_a_sparse_knapsack_is_proved_by_cuts():
    from ortools.algorithms.python import knapsack_solver

    random = np.random.default_rng(3)
    weights = random.integers(1, 1001, (30, 60)) * (random.random((30, 60)) < 0.15)
    profits, capacity = random.integers(1, 1001, 60), weights.sum(axis=1) // 2
    kind = knapsack_solver.SolverType.KNAPSACK_MULTIDIMENSION_CP_SAT_SOLVER
    peer = knapsack_solver.KnapsackSolver(kind, "peer")
    peer.init(profits.tolist(), weights.tolist(), capacity.tolist())
    best = solve_several(profits, weights, capacity)
    assert best.score == best.bound == peer.solve()


def test_no_cover_cuts_off_a_solution():
    random, tried = np.random.default_rng(0), 0
    subsets = np.array(list(itertools.product((0, 1), repeat=9)))
    for _ in range(500):
        weights, capacity = random.integers(0, 30, (1, 9)), random.integers(0, 120, 1)
        if found := covers.broken_rows(weights, capacity, random.uniform(-0.5, 1.5, 9).clip(0, 1)):
            rows, highest = map(np.array, zip(*found, strict=True))
            fitting, tried = subsets[subsets @ weights[0] <= capacity], tried + 1
            assert (fitting @ rows.T <= highest).all()
    assert tried > 100


def test_no_blossom_cuts_off_a_tour():
    low, high = np.triu_indices(6, 1)
    values = np.where(low // 3 == high // 3, 0.5, high - low == 3)  # two triangles, joined by three edges
    rows, highest = map(np.array, zip(*cuts.broken_rows(6, low, high, values), strict=True))
    assert (rows @ values > highest).all()
    for tour in map(np.array, itertools.permutations(range(6))):
        is_used = np.isin(abs(tour[low] - tour[high]), (1, 5))
        assert (rows @ is_used.astype(int) <= highest).all()
