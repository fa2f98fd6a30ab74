import numpy as np

import knapscape


def in_order(times, machines, order=None):  # each job goes to the machine that is free first
    chosen = np.full(len(times), machines)
    for job in range(len(times)) if order is None else order:
        chosen[job] = np.bincount(chosen, times)[:machines].argmin()
    return chosen


class Makespan(knapscape.Problem):  # put each job on a machine, so that the last one finishes early
    maximise = False
    fields = {"times": knapscape.Numbers(1, 100, count=(2, 10)), "machines": knapscape.Number(2, 4)}
    solvers = {"in_order": in_order, "LPT": lambda times, m: in_order(times, m, np.argsort(-times))}

    def score(self, instance, chosen):
        return np.bincount(chosen, instance["times"]).max() if max(chosen) < instance["machines"] else None

    def optimum(self, instance):  # from all the loads that the machines can have
        loads = {(0,) * instance["machines"]}
        for time in instance["times"].tolist():
            loads = {tuple(sorted((*s[:m], s[m] + time, *s[m + 1 :]))) for s in loads for m in range(len(s))}
        return min(map(max, loads))
