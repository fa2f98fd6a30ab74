"""The search in plain Python with brute-force neighbours, drawing the same random numbers as the kernel."""

import math
from dataclasses import dataclass, field

import numpy as np

from knapscape.problems.knapsack.settings import HEURISTICS
from tests.problems.knapsack import plain

MASK = 2**64 - 1


class Random:
    def __init__(self, seed):
        self.state = seed

    def bits(self):
        self.state = bits = (self.state + 0x9E3779B97F4A7C15) & MASK
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MASK
        return bits ^ (bits >> 31)

    def below(self, bound):
        return ((self.bits() >> 32) * bound) >> 32

    def unit(self):
        return (self.bits() >> 11) / 2**53


@dataclass
class Individual:
    genes: list
    gap: int
    point: list
    distances: list = field(default_factory=list)
    fitness: float = -math.inf


def describe(descriptor, values):
    signal = (np.array([values[name] for name in descriptor.inputs]) - descriptor.centre) / descriptor.scale
    for number, (weights, biases) in enumerate(descriptor.layers, 1):
        signal = np.array([sum(row * signal, bias) for row, bias in zip(weights, biases, strict=True)])
        signal = np.maximum(signal, 0) if number < len(descriptor.layers) else signal
    return signal.tolist()


def remap(genes, ranges, random):
    side = random.below(2)
    part = slice(50 * side, 50 * side + 50)
    new_low, new_high = low, high = min(genes[part]), max(genes[part])
    kind, chance, bend = random.below(7), random.unit(), 0
    if kind < 4:
        minima, maxima = ranges[3 + side], ranges[1 + side]
        new_low = minima[0] + chance * chance * (minima[1] - minima[0])
        new_high = maxima[0] + random.unit() * (maxima[1] - maxima[0])
    elif kind < 6:
        bend = 2 * chance - 1
    else:
        new_high = 1 + chance * 999
        new_low = max(1, low * new_high / high)
    slope = (new_high - new_low) / max(high - low, 1)
    linear, quadratic = slope * (1 + bend), -slope * bend / max(high - low, 1)
    genes[part] = [int(new_low + 0.5 + (x - low) * (linear + quadratic * (x - low))) for x in genes[part]]


def search(domain, descriptor, target, rules, seed):
    """The genes of the solution set, for the default domain."""
    random, members, archive, solutions = Random(seed), [], [], []

    def evaluate(genes):
        instance = genes[:50], genes[50:], sum(genes[50:]) * 4 // 5
        features = plain.features(*instance)
        features = np.clip(features, *domain.ranges.T) if rules.clip_features else features
        profits = [plain.heuristic_profit(name, *instance) for name in HEURISTICS]
        point = describe(descriptor, dict(zip(domain.columns, [*features, *profits], strict=True)))
        return Individual(genes, profits.pop(target) - max(profits), point)

    def tournament():
        first, second = members[random.below(len(members))], members[random.below(len(members))]
        return second if second.fitness > first.fitness else first

    def breed():
        first, second = tournament(), tournament()
        crossing, mask = random.unit() < rules.crossover_rate, random.bits() | random.bits() << 64
        genes = [(second if crossing and mask >> gene & 1 else first).genes[gene] for gene in range(100)]
        if random.unit() < rules.move_rate and first.gap >= rules.min_gap:
            remap(genes, domain.ranges, random)
        else:
            gene = random.below(100)
            genes[gene] = 1 + random.below(1000)
        return genes

    def meet(individual, others):
        distances = [math.dist(individual.point, other.point) for other in others if other is not individual]
        individual.distances = sorted(individual.distances + distances)[: rules.k]
        novelty = sum(individual.distances) / rules.k
        gap = min(individual.gap, rules.min_gap) if rules.cap_gap else individual.gap
        individual.fitness = rules.phi * gap + (1 - rules.phi) * novelty
        return novelty

    for _ in range(rules.generations + 1):
        make = breed if members else lambda: [1 + random.below(1000) for _ in range(100)]
        children = [evaluate(make()) for _ in range(rules.population)]
        novelties = [meet(child, children + archive) for child in children]
        for child, novelty in zip(children, novelties, strict=True):
            if novelty > rules.archive_threshold or random.unit() < rules.archive_rate:
                archive.append(child)
            apart = (math.dist(child.point, other.point) > rules.solution_threshold for other in solutions)
            if child.gap >= rules.min_gap and all(apart):
                solutions.append(child)
        for member in members if rules.refresh_novelty else []:
            meet(member, children)
        pairs = zip(members or children, children, strict=True)
        members = [child if child.fitness >= member.fitness else member for member, child in pairs]
    return [solution.genes for solution in solutions]
