"""The search of `stress`, on scores that are drawn from known curves."""

import math

import numpy as np
import pytest

from knapscape import Shift
from knapscape.kernels.seeds import seed_for
from knapscape.search.stress.exploration import at_home, explore
from knapscape.search.stress.referee import Referee
from knapscape.search.stress.trials import Request, Trials

SHIFTS = {name: Shift(None, list(range(1, 13))) for name in "abcd"}


def explored(behind, seed, noise=1.0, independent=math.inf, told=lambda found: dict(found.point)):
    """What is `told` of each break of a solver that is `behind(shifts)` a rival's 100, and the samples."""
    counts = {}

    def answer(request):
        counts[request[:2]] = max(counts.get(request[:2], 0), request.size)
        rng = np.random.default_rng(seed_for(seed, *map(str, request[:2])))
        own, rival = 100 + noise * rng.standard_normal((request.size, 2)).T / math.sqrt(2)
        own += behind(dict(request.point))
        return Trials(request, own - rival, own, rival)

    def finished(search):
        answers = None
        try:
            while True:
                answers = list(map(answer, search.send(answers)))
        except StopIteration as end:
            return end.value

    home = finished(at_home(Referee(256, lambda point: independent), answer(Request((), "given", 5))))
    found = explore(home.referee, SHIFTS, 12, [], seed, lambda searches: list(map(finished, searches)))
    return list(map(told, found.breaks)), sum(counts.values()), home


def test_equal_solvers_get_no_break_and_no_standing():
    runs = [explored(lambda shifts: 0, seed) for seed in range(100)]
    assert sum(bool(breaks) for breaks, _, _ in runs) <= 1
    assert sum(bool(home.resampled_sign) for _, _, home in runs) <= 2


def test_a_break_lies_just_past_the_crossing_and_costs_few_samples():
    runs = [explored(lambda shifts: 0.7 * (shifts.get("a", 0) - 5), seed) for seed in range(30)]
    least = [next(shifts["a"] for shifts in breaks if len(shifts) == 1) for breaks, _, _ in runs]
    assert set(least) <= {6, 7} and all(shifts["a"] > 5 for breaks, _, _ in runs for shifts in breaks)
    assert np.mean([samples for _, samples, _ in runs]) < 48 * 64 / 8  # an even grid, at 64 a point


@pytest.mark.parametrize(("at_the_end", "least", "most"), [(0, 0, 12), (1, 90, 100)])
def test_a_break_goes_on_only_if_the_loss_shows_at_the_far_end(at_the_end, least, most):
    def behind(shifts):
        return {0: -3, 12: at_the_end}.get(shifts.get("a", 0), 3)

    runs = [explored(behind, seed, told=lambda found: found.goes_on)[0] for seed in range(100)]
    assert least <= sum(goes_on[0] for goes_on in runs) <= most


def test_a_loss_that_ends_says_where_it_held_again():
    def ends(last):
        def behind(shifts):
            return 3 if 0 < shifts.get("a", 0) <= last else -3

        return {explored(behind, seed, told=lambda found: found.held_again)[0][0] for seed in range(10)}

    assert ends(7) == {(("a", 9),)} and ends(12) == {None}


@pytest.mark.parametrize(("independent", "is_found"), [(100, True), (1, False)])
def test_a_small_effect_needs_enough_of_the_users_data(independent, is_found):
    runs = [explored(lambda shifts: 0.6 if "a" in shifts else -3, seed, 1, independent) for seed in range(20)]
    assert (sum(bool(breaks) for breaks, _, _ in runs) > 10) == is_found


def test_a_noisy_point_has_not_held_although_its_mean_is_a_lead():
    referee, rival = Referee(256, lambda point: math.inf, overlooked=0.005), np.full(16, 100.0)
    for noise, has_held in ((1, True), (10, False)):
        own = 99.5 + noise * np.tile([-1, 1], 8)
        assert referee.has_held(Trials(Request((), "survey", 16), own - rival, own, rival)) == has_held


def test_a_rare_large_lead_outweighs_many_small_losses():
    request, rival = Request((), "fresh", 200), np.full(200, 100.0)
    own = np.where(np.arange(200) % 50, 100.5, 50)
    assert Referee(256, lambda point: math.inf).shown_sign(Trials(request, own - rival, own, rival), 0.01) < 1
