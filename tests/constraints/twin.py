"""The EA in plain Python, with lists of bits and exact fractions, on the same random draws as the kernel."""

import functools
import math
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import stats

from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES, budgets
from knapscape.constraints.switching.policies import candidates

WORD = 2**64


def splitmix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % WORD
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % WORD
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
        yield bits ^ bits >> 31


def wyrand(state):
    while True:
        state = (state + 0x2D358DCCAA6C78A5) % WORD
        high, low = divmod(state * (state ^ 0x8BB84B93962EACC9), WORD)
        yield high ^ low


class Draws:
    """Several uniform choices from one word."""

    def __init__(self, words):
        self.word = next(words)

    def below(self, bound):
        choice, self.word = divmod(self.word * bound, WORD)
        return choice


class Solution(NamedTuple):
    bits: bytes
    profit: int
    violation: int
    birth: int
    violations: tuple


def landscape(sample):
    profit, violation = np.array([(each.profit, each.violation) for each in sample]).T
    feasible, size = violation == 0, len(sample)
    varied = len(set(profit[~feasible])) > 1 and len(set(violation[~feasible])) > 1
    # As floats, which is how SciPy would read them, large integers that differ could tie.
    dense = [np.unique(values[~feasible], return_inverse=True)[1] for values in (profit, violation)]
    zones = [
        np.mean((profit >= sorted(profit)[-k]) & (violation <= sorted(violation)[k - 1]))
        for k in (size // 2 + 1, size // 5 + 1)
    ]
    crossings = np.mean(feasible[1:] != feasible[:-1])
    return [feasible.mean(), crossings, stats.spearmanr(*dense).statistic if varied else 0.0, *zones]


def dominates(one, other):
    no_worse = one.profit >= other.profit and one.violation <= other.violation
    return no_worse and (one.profit, one.violation) != (other.profit, other.violation)


@functools.lru_cache(maxsize=4)
def standings(members):
    """For each member's birth, (front, -crowding distance): the smaller the better."""
    found, left, number = {}, members, 0
    while left:
        front = [each for each in left if not any(dominates(other, each) for other in left)]
        crowding = {each.birth: 0 for each in front}
        for objective in ("profit", "violation"):
            line = sorted((getattr(each, objective), each.birth) for each in front)
            crowding[line[0][1]] = crowding[line[-1][1]] = math.inf
            for before, (_, birth), after in zip(line, line[1:], line[2:], strict=False):
                crowding[birth] += Fraction(after[0] - before[0], line[-1][0] - line[0][0] or 1)
        found |= {birth: (number, -distance) for birth, distance in crowding.items()}
        left, number = [each for each in left if each.birth not in found], number + 1
    return found


class AdaptivePenalty:
    """Sees the profit and violation of solutions, and nothing else."""

    def __init__(self, parameters, spent):
        self.parameters = parameters
        self.penalty = self.profit_steps = self.violation_steps = 0.0
        self.polishing, self.bests = False, []
        self.open_window(spent)

    def open_window(self, spent):
        self.length, self.violations = math.ceil(self.parameters.window * math.sqrt(spent)), []

    def observe(self, child, parent, best, spent, members):
        self.violations.append(child.violation)
        if not self.penalty and child.violation:
            self.profit_steps += abs(child.profit - parent.profit)
            self.violation_steps += abs(child.violation - parent.violation)
        if len(self.violations) < self.length:
            return
        factor = 1 + self.parameters.gain * self.length / spent
        if self.penalty and not self.polishing:
            self.penalty = self.penalty / factor if 0 in self.violations else self.penalty * factor
        elif not self.penalty and best.violation == 0 and self.violation_steps:
            self.penalty = self.parameters.start * (self.profit_steps / self.violation_steps)
        if self.penalty:
            self.bests.append(best.profit)
            if self.bests.count(best.profit) > self.parameters.patience:
                self.polishing, self.bests = not self.polishing, [best.profit]
        self.open_window(spent)

    def rounded(self):
        mantissa, exponent = math.frexp(self.penalty)
        return math.ldexp(int(mantissa * 2**24), exponent - 24)


class Multipliers(AdaptivePenalty):
    """The same for several constraints, as ea/multipliers.py describes it."""

    def __init__(self, parameters, spent, constraints, items):
        super().__init__(parameters, spent)
        self.items, self.level, self.shares, self.prices = (
            items,
            0,
            np.ones(constraints),
            np.zeros(constraints),
        )
        self.sums, self.counts = np.zeros((2, constraints + 1))

    def cost(self, solution):
        cost = self.prices @ solution.violations
        return cost - solution.profit if self.level else (cost, -solution.profit)

    def observe(self, child, parent, best, spent, members):
        self.violations.append(child.violation)
        change = abs(np.subtract((child.profit, *child.violations), (parent.profit, *parent.violations)))
        self.sums, self.counts = self.sums + change, self.counts + (change > 0)
        if len(self.violations) < self.length:
            return
        known, means = self.counts[1:] > 0, self.sums / np.maximum(self.counts, 1)
        steps, speed = means[1:][known], self.parameters.gain * self.length / spent
        if self.level:
            self.level *= math.exp(
                (speed + 0.08 * self.length / self.items) * (-0.7 if 0 in self.violations else 1)
            )
            self.level = min(max(self.level, 1e-6), 1e6)
            violations = np.array([member.violations for member in members])[:, known]
            pressure = (violations / (violations + steps)).mean(axis=0)
            shares = self.shares[known] * np.exp(10 * speed * (pressure - pressure.mean()))
            shares = 1 + (shares - 1) * math.exp(-3 * speed)
            self.shares[known] = shares / shares.mean()
        elif best.violation == 0 and means[0] and known.any():
            self.level = self.parameters.start
        self.prices[known] = (
            (self.level * means[0] / known.sum() if self.level else 1) * self.shares[known] / steps
        )
        self.open_window(spent)


class Twin:
    def __init__(self, profits, weights, capacity, parameters, seed, decimals=0):
        self.profits, self.rows = list(map(int, profits)), np.atleast_2d(weights).tolist()
        self.capacities = np.atleast_1d(capacity).tolist()
        self.parameters, self.unit, self.items = parameters, 10**decimals, len(profits)
        self.switches = splitmix(seed)
        self.words = wyrand(next(self.switches))
        self.at_most = stats.binom.cdf(np.arange(min(self.items, 20)), self.items, 1 / self.items)
        self.adaptive = AdaptivePenalty(parameters.auto, parameters.population)
        if len(self.rows) > 1:
            self.adaptive = Multipliers(parameters.auto, parameters.population, len(self.rows), self.items)
        self.sample, self.best = [], None
        for _ in range(parameters.population):
            words = [next(self.words) for _ in range((self.items + 32) // 64 + 1)]
            self.sample.append(self.evaluate([words[i // 64] >> i % 64 & 1 for i in range(self.items)]))
        self.members = list(self.sample)

    def evaluate(self, bits):
        profit, limits = sum(compress(self.profits, bits)), zip(self.rows, self.capacities, strict=True)
        violations = tuple(max(0, sum(compress(row, bits)) - capacity) for row, capacity in limits)
        solution = Solution(bytes(bits), profit, sum(violations), len(self.sample), violations)
        if self.best is None or (solution.violation, -profit) < (self.best.violation, -self.best.profit):
            self.best = solution
        return solution

    def cost(self, technique, solution):
        profit, violation = solution.profit, solution.violation
        if technique == "LP":
            return violation - profit
        if technique == "QP":
            return Fraction(sum(each**2 for each in solution.violations) - profit * self.unit, self.unit**2)
        if technique == "auto" and len(self.rows) > 1:
            return self.adaptive.cost(solution)
        if technique == "auto" and self.adaptive.penalty and not self.adaptive.polishing:
            numerator, denominator = self.adaptive.rounded().as_integer_ratio()
            return numerator * violation - denominator * profit
        return violation, -profit

    def flips(self, draws):
        count = int(np.sum(draws.word / WORD >= self.at_most))
        draws = Draws(self.words)
        one, two = draws.below(self.items), draws.below(self.items - 1)
        distinct = set([one, two + (two >= one)][:count])
        while len(distinct) < count:
            distinct.add(Draws(self.words).below(self.items))
        return distinct

    def breed(self, members, ranks, crossover):
        """The first parent, and the child's bits."""
        draws = Draws(self.words)

        def tournament():
            pair = [members[draws.below(len(members))] for _ in range(2)]
            return min(pair, key=lambda each: ranks[each.birth])

        if crossover:
            first, second = tournament(), tournament()
        else:
            first = second = members[draws.below(len(members))]
        cut = 1 + draws.below(self.items - 1)
        bits = bytearray(first.bits[:cut] + second.bits[cut:])
        for item in self.flips(draws):
            bits[item] ^= 1
        return first, bits

    def step(self, technique, spent):
        members = sorted(self.members, key=lambda each: (self.cost(technique, each), each.birth))
        ranks = (
            standings(tuple(members)) if technique == "BO" else {m.birth: r for r, m in enumerate(members)}
        )
        first, bits = self.breed(members, ranks, technique == "BO" or self.parameters.variant == "paper")
        child = self.evaluate(bits)

        if all(bits != member.bits for member in members):
            members.append(child)
            if technique == "BO":
                ranks = standings(tuple(members))
                loser = max(members, key=lambda each: (ranks[each.birth], each.birth))
            else:
                loser = max(members, key=lambda each: (self.cost(technique, each), each.birth))
            self.members = [each for each in members if each is not loser]
            if loser is not child:
                self.sample.append(child)
        if technique == "auto":
            self.adaptive.observe(child, first, self.best, spent, self.members)

    def pick(self, names):
        while (technique := TECHNIQUES[next(self.switches) >> 62]) not in (names or TECHNIQUES):
            pass
        return technique

    def run(self, strategy, rules=None):
        """(profit, violation, technique, features) at each budget."""
        technique = self.pick([]) if strategy == "RS" else "BO" if strategy in ("LA", "trees") else strategy
        rows, spent = [], self.parameters.population
        for budget in budgets(self.parameters):
            while spent < budget:
                spent += 1
                self.step(technique, spent)
            features = landscape(self.sample)
            rows.append((self.best.profit, self.best.violation, technique, features))
            if strategy in ("RS", "LA", "trees"):
                technique = self.pick(
                    candidates(rules or {}, dict(zip(LANDSCAPE, features, strict=True)), budget)
                )
        return rows
