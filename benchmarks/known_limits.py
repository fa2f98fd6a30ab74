"""Heuristics whose worst ratios are known, as a user would write them. The problems have only fields."""

import heapq

import numpy as np

import knapscape


def best_fit_shuffled(sizes, capacity, seed):
    """Best fit on a random order. Its expected ratio is at most 3/2 on the known cases."""
    order, rooms, bins = np.random.default_rng(seed).permutation(len(sizes)).tolist(), [], [0] * len(sizes)
    for item, size in zip(order, sizes[order].tolist(), strict=True):
        fitting = [room for room in rooms if room >= size]
        bins[item] = rooms.index(min(fitting)) if fitting else len(rooms)
        rooms += [] if fitting else [capacity]
        rooms[bins[item]] -= size
    return bins


def harmonic_50(sizes, capacity):
    """Harmonic with 50 classes. Its ratio tends to 1.691."""
    bins, open_bins, opened = [], {}, 0
    for size in sizes.tolist():
        kind = min(capacity // size, 50)
        number, room = open_bins.get(kind, (0, 0))
        if room < size:
            number, room, opened = opened, capacity, opened + 1
        open_bins[kind] = number, room - size
        bins.append(number)
    return bins


def longest_first(times, machines):
    """At most 4/3 - 1/(3 machines) times the shortest makespan (Graham 1969)."""
    loads, chosen = [(0, machine) for machine in range(machines)], [0] * len(times)
    for job in np.argsort(-times, kind="stable").tolist():
        load, chosen[job] = loads[0]
        heapq.heapreplace(loads, (load + times[job], chosen[job]))
    return chosen


class Scheduling(knapscape.Problem):
    maximise = False
    fields = {"times": knapscape.Numbers(1, 100, count=(2, 12)), "machines": knapscape.Number(2, 5)}

    def score(self, instance, chosen):
        return np.bincount(chosen, instance["times"]).max() if max(chosen) < instance["machines"] else None

    def optimum(self, instance):
        times, machines = instance["times"].tolist(), instance["machines"]
        best = longest_first(instance["times"], machines)
        limit, least = self.score(instance, best), max(max(times), -(-sum(times) // machines))
        order, loads, chosen = sorted(range(len(times)), key=lambda job: -times[job]), [0] * machines, best[:]

        def place(step):
            nonlocal best, limit
            if step == len(order):
                best, limit = chosen[:], max(loads)
                return
            job = order[step]
            for machine, load in enumerate(loads):
                if max(load + times[job], *loads, least) < limit and load not in loads[:machine]:
                    chosen[job], loads[machine] = machine, load + times[job]
                    place(step + 1)
                    loads[machine] = load

        place(0)
        return best


def by_falling_sum(first, second):
    """First fit on items of two sizes each, in bins of 100 by 100, with the largest sum first."""
    rooms, bins = [], [0] * len(first)
    for item in np.argsort(-first - second, kind="stable").tolist():
        one, other = int(first[item]), int(second[item])
        bins[item] = next((at for at, (a, b) in enumerate(rooms) if a >= one and b >= other), len(rooms))
        rooms += [[100, 100]] if bins[item] == len(rooms) else []
        rooms[bins[item]] = [rooms[bins[item]][0] - one, rooms[bins[item]][1] - other]
    return bins


class VectorPacking(knapscape.Problem):
    maximise = False
    fields = {"first": knapscape.Numbers(1, 100, count=(2, 12)), "second": knapscape.Numbers(1, 100, "first")}

    def score(self, instance, bins):
        fits = all(np.bincount(bins, sizes).max() <= 100 for sizes in instance.values())
        return len(set(bins)) if fits else None

    def optimum(self, instance):
        first, second = instance["first"].tolist(), instance["second"].tolist()
        order, bins = sorted(range(len(first)), key=lambda item: -max(first[item], second[item])), first[:]

        def place(step):
            if step == len(order):
                return True
            item = order[step]
            for at, (a, b) in enumerate(rooms):
                if a >= first[item] and b >= second[item] and (a, b) not in rooms[:at]:
                    bins[item], rooms[at] = at, (a - first[item], b - second[item])
                    if place(step + 1):
                        return True
                    rooms[at] = a, b
            return False

        rooms = [(100, 100)] * -(-max(sum(first), sum(second)) // 100)
        while not place(0):
            rooms.append((100, 100))
        return bins
