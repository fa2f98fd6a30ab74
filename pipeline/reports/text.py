"""What a run found, as plain text: the lead of its page and the closing summary in the terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.reports import glossary, leaders, statistics
from pipeline.reports.advice import OPTIMUM_NOTE, advice_without_wins, holds_optimum
from pipeline.reports.contest import contests_at
from pipeline.reports.failures import failure_sentence
from pipeline.reports.held_out import HeldOut
from pipeline.reports.margins import margin_rows, percent
from pipeline.reports.passes import Passes, lucky_winners
from pipeline.reports.ranks import Ranks
from pipeline.reports.tables import aligned, counted, listed
from pipeline.reports.worst_text import closing_parts
from pipeline.runtime.folder import Run
from pipeline.solvers.solver import about_claims

OUTSIDE = "outside the budget"


def main_budgets(budgets: Sequence[int]) -> list[int]:
    """The budgets that findings, tests and maps single out: 1,000, 100,000 and the last."""
    return [budget for budget in budgets if budget in (1_000, 100_000, budgets[-1])]


def marked(name: str, summary: Mapping[str, Any]) -> str:
    """The name of a sweep's strategy or reference, with a mark if it has an advantage over the rest."""
    if name in summary.get("reference_gaps", ()):
        return f"{name} ({OUTSIDE})"
    return f"{name} (not black-box)" if name in summary.get("not_black_box", ()) else name


def generation_finding(run: Run) -> str:
    """The finding of an `evolve` or `generate` run."""
    summary = run.summary
    if not any(summary["wins"].values()):
        advice = advice_without_wins(run.config, summary["portfolio"])
        advice = f"{advice} {failure_sentence(summary)}".rstrip()
        return f"The search found no instance that one solver wins. {advice}"
    wins, coverage, ceilings = summary["wins"], summary["coverage"], summary["ceilings"]
    losers = [solver for solver, count in wins.items() if not count]
    finding = f"The search told all {len(wins)} solvers apart: each beats the rest on instances of its own."
    if len(wins) == 2:
        finding = "The search told the two solvers apart: each beats the other on instances of its own."
    if losers:
        finding = f"The search found wins for only some of the solvers, and none for {listed(losers)}."
    if lucky := lucky_winners(run):
        finding = (
            f"The search did not tell every solver from the rest: the wins of {listed(lucky)} are so few "
            "that they may be luck."
        )
        if losers:
            finding += f" There is no win for {listed(losers)}."
    finding += f" It found {counted(sum(wins.values()), 'instance')} with one winner"
    if families := summary.get("families"):
        finding += f", or {counted(sum(families.values()), 'family')} if near-copies count once"
    finding += f". They span {coverage['bins'] / ceilings['bins']:.0%} of the features' ranges"
    if sampled := summary.get("random_instances"):
        finding += (
            f", where as many random instances span {sampled['coverage']['bins'] / ceilings['bins']:.0%}"
        )
    finding += "."
    if medians := sorted(each["median_relative"] for each in (summary.get("margins") or {}).values()):
        span = " to ".join(dict.fromkeys(map(percent, (medians[0], medians[-1]))))
        finding += f" A winner's median lead is {span}."
    if summary["command"] == "evolve":
        objective, learned, random = summary["objective"], Passes.of(run), Passes.of(run, "random")
        [outcome] = learned.compared_with(objective, random)
        finding += (
            f" On unseen seeds, the learned network {outcome} random "
            f"networks: its coverage ({objective}) is {learned.mean(objective).point} a pass, and theirs "
            f"{random.mean(objective).point}."
        )
    finding = " ".join(
        filter(None, [finding, failure_sentence(summary), about_claims(summary.get("claims", ()))])
    )
    return f"{finding} {OPTIMUM_NOTE}" if holds_optimum(run.config) else finding


def standing(ranks: Ranks, budget: int) -> str:
    """Who leads at one of the `main_budgets`, as a clause. Only the corrected tests put a strategy ahead."""
    ahead = contests_at(ranks, main_budgets(ranks.budgets))[budget].leaders
    if not ahead:
        return "no strategy is significantly ahead of all the others"
    means = listed([ranks.mean_rank(budget, name).point for name in ahead])
    verb, noun = ("is", "mean rank") if len(ahead) == 1 else ("are", "mean ranks")
    rest = [name for name in ranks.strategies if name not in ahead]
    others = rest[0] if len(rest) == 1 else "all the others"
    return f"{listed(ahead)} ({noun} {means}) {verb} ahead of {others}"


def sweep_finding(ranks: Ranks) -> str:
    """The finding of a `sweep`."""
    budgets, relatives = main_budgets(ranks.budgets), ranks.relatives
    instances = counted(len(ranks.names), "instance") + f" from {relatives}" * relatives.exist
    if len(ranks.strategies) == 1:
        [(strategy, figures)] = ranks.run.summary["ranks"][str(budgets[-1])].items()
        return (
            f"On {instances}, {figures['success']:.1%} of the runs of {strategy} are feasible after "
            f"{budgets[-1]:,} evaluations."
        )
    opening = f"{len(ranks.strategies)} strategies were ranked on each of {instances}"
    tests = math.comb(len(ranks.strategies), 2) * len(budgets)
    if tests * statistics.sign_test(relatives.count, 0) >= statistics.LEVEL:  # even if one wins them all
        return f"{opening}, which is too few to tell whether one is significantly ahead."
    leads = [f"After {budget:,} evaluations, {standing(ranks, budget)}." for budget in budgets]
    return " ".join([f"{opening}, where rank 1 is best.", *leads])


def sweep_winners(ranks: Ranks) -> str:
    """When and where each strategy of a `sweep` leads, if there is more to say than the finding does."""
    if len(ranks.strategies) == 1:
        return ""
    sentences = [leaders.over_time(ranks), "" if ranks.run.config["files"] else leaders.over_instances(ranks)]
    return " ".join(filter(None, sentences))


def training_finding(summary: Mapping[str, Any], held_out: HeldOut) -> str:
    """The finding of a `train` run."""
    trees = summary["trees"].values()

    def span(key: str) -> str:
        values = [tree[key] for tree in trees]
        return " to ".join(dict.fromkeys([f"{min(values):.1%}", f"{max(values):.1%}"]))

    if any(tree["held_out_accuracy"] is None for tree in trees):
        return "The trees are untested: all instances are relatives, which leaves none to hold out."
    if held_out.fault:
        return f"Do not quote the stored accuracy of {span('held_out_accuracy')}. {held_out.warning}"
    return (
        f"The trees tell whether a technique ranks first with {span('held_out_accuracy')} accuracy on "
        f"held-out {held_out.units}. Always giving the commoner answer scores {span('majority_accuracy')}."
    )


def _percent(share: float | None, digits: int = 1) -> str:
    return "n/a" if share is None else f"{share:.{digits}%}"


def _rank_table(summary: Mapping[str, Any], budget: int) -> str:
    rows = [[f"{budget:,} evaluations", "mean rank", "best", "worst", "feasible", "gap"]]
    for strategy, figures in summary["ranks"][str(budget)].items():
        shares = [_percent(figures[key]) for key in ("best", "worst", "success")]
        rows.append(
            [marked(strategy, summary), f"{figures['mean_rank']:.2f}", *shares, _percent(figures["gap"], 2)]
        )
    if budget == summary["budgets"][-1]:
        for name, gap in summary.get("reference_gaps", {}).items():
            rows.append([marked(name, summary), "", "", "", _percent(1), _percent(gap, 2)])
    return aligned(rows)


def _wins_table(summary: Mapping[str, Any]) -> str:
    rows = [["solver", "wins"], *([solver, f"{count:,}"] for solver, count in summary["wins"].items())]
    if summary.get("families"):
        (_, *titles), *found = margin_rows(summary["margins"])
        texts = {solver: cells for solver, *cells in found}
        rows[0] += ["families", *titles]
        for row in rows[1:]:
            row += [f"{summary['families'][row[0]]:,}", *texts.get(row[0], ["", ""])]
    return aligned(rows)


def _key(meanings: Mapping[str, str]) -> str:
    width = max(map(len, meanings))
    return "\n".join(f"{name:<{width}}  {meaning}" for name, meaning in meanings.items())


def describe(run: Run) -> str:
    """The closing summary of a finished run: its finding, a small table, and where its report is."""
    summary = run.summary
    match summary["command"]:
        case "evolve" | "generate":
            parts = [generation_finding(run), _wins_table(summary)]
            parts.append(_key(glossary.solvers(run, summary["portfolio"])))
        case "worst":
            parts = closing_parts(run)
        case "sweep":
            tables = [_rank_table(summary, budget) for budget in main_budgets(summary["budgets"])]
            ranks, names = Ranks(run), glossary.strategies(summary["strategies"])
            parts = [sweep_finding(ranks), sweep_winners(ranks), *tables, _key(names)]
        case "train":
            held_out = HeldOut.of(run)
            rows = [["technique", "root", "leaves", "training", held_out.title]]
            for technique, tree in summary["trees"].items():
                accuracies = [_percent(tree["training_accuracy"]), _percent(tree["held_out_accuracy"])]
                rows.append([technique, tree["root"] or "none", str(tree["leaves"]), *accuracies])
            parts = [training_finding(summary, held_out), aligned(rows)]
        case _:
            stages = counted(len(summary["stages"]), "stage")
            parts = [f"All {stages} have run. The report sets each published number beside ours."]
    parts += [f"Warning: {warning}" for warning in summary.get("warnings", ())]
    return "\n\n".join(
        [*filter(None, parts), f"Run folder: {run.path}\nReport:     {run.path / 'report.html'}"]
    )
