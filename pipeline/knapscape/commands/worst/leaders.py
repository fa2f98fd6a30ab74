"""The figures that `worst` reports where scores vary.

The highest of many means is high by luck. So the finds that lead are chosen first, and their figures then
come from runs that played no part in that.
"""

from collections.abc import Callable

from knapscape.commands.worst.summary import Findings, Measured
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.problems.plain import items_of
from knapscape.search.worst.finds import Find
from knapscape.search.worst.racing import MOST_RUNS

_SMALL = 16  # items. A larger instance costs more, and its scores vary less, so it gets fewer runs

Measure = Callable[[list[Find], list[int]], tuple[list[Find], list[float]]]
"""From finds and the runs for each to those finds with fresh verdicts, and their standard errors."""


def with_leaders_measured(shared: WorstSetup, findings: Findings, budget: int, measure: Measure) -> Findings:
    """With fresh figures for the worst case, the worst of each size and the worst random instance.

    The worst cases of the sizes share a `budget` of runs.
    """
    held = [own for own in findings.held() if not own.find.verdict.failure]
    worst = next((own for own in held if own.aim == "worst"), None)
    if worst is None:
        return findings
    shrunk = [own for own in findings.shrunk if own.aim != "worst" or own is worst]
    shown = [own.find for own in held if own.aim != "worst" or own is worst]
    # An example has had more runs than the find that it came from.
    finds = {repr(find.instance): find for find in [*findings.finds, *shown]}
    ranked = sorted(finds.values(), key=lambda find: find.verdict.severity)
    of_sizes = shared.worst_of_sizes(ranked)
    sampled = [find for sample in findings.samples for find in sample["finds"]]
    random = sorted(sampled, key=lambda find: find.verdict.severity)[-1:]

    fewest, each = shared.setup.config.search.confirmation_runs, budget // max(len(of_sizes), 1)
    plan = {
        repr(find.instance): (find, min(each * _SMALL // max(items_of(find.instance), _SMALL), MOST_RUNS))
        for find in of_sizes
    } | {repr(find.instance): (find, findings.runs) for find in [*random, worst.find]}
    before = [find for find, _ in plan.values()]
    after, errors = measure(before, [max(runs, fewest) for _, runs in plan.values()])
    measured = {
        key: Measured(new.verdict, error, old.verdict.severity)
        for key, old, new, error in zip(plan, before, after, errors, strict=True)
    }

    def renewed(find: Find) -> Find:
        """One that has been confirmed stays a finding, even if these runs alone would not show it."""
        own = measured.get(repr(find.instance))
        is_new = own and not find.verdict.failure and shared.assessor.is_finding(own.verdict)
        return find._replace(verdict=own.verdict._replace(seed=find.verdict.seed)) if own and is_new else find

    return findings._replace(
        finds=sorted(map(renewed, findings.finds), key=lambda find: -find.verdict.height),
        shrunk=[own._replace(find=renewed(own.find)) for own in shrunk],
        measured=measured,
    )
