"""What `compare` found, as plain text."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from knapscape.analysis import statistics
from knapscape.commands.compare.yardsticks import described
from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.reporting.failures import failure_sentence
from knapscape.reporting.tables import aligned, counted, listed
from knapscape.solvers.solver import about_claims

_MOST_NAMED, _MOST_ROWS, _MOST_SETS = 6, 25, 8
_ORDERS = {
    "falling": "sorted, largest first",
    "rising": "sorted, smallest first",
    "grouped": "grouped by size",
}


def by_rank(summary: Mapping[str, Any]) -> list[str]:
    """The solvers, the best mean rank first."""
    return sorted(summary["portfolio"], key=lambda name: summary["solvers"][name]["mean_rank"])


def gap_digits(summary: Mapping[str, Any]) -> int:
    """The decimals of a percentage that show two digits of the smallest mean gap."""
    gaps = [abs(gap) for own in summary["solvers"].values() if (gap := own["mean_gap"])]
    return min(max(2, 1 - math.floor(math.log10(100 * min(gaps, default=1)))), 6)


def yardstick_text(summary: Mapping[str, Any]) -> str:
    """What the gaps are measured from."""
    return described(summary["yardsticks"], registry.glossary(summary["problem"]))


def _some(names: list[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "solver")


def standing(summary: Mapping[str, Any]) -> str:
    """Who is ahead, as a clause."""
    names, leaders = by_rank(summary), summary["leaders"]
    if len(names) == 1:
        return f"{names[0]} has no rival to be tested against"
    if summary["observations"] < summary["observations_needed"]:
        noun = "independent instances" if summary["observed"] else "instances"
        needed = summary["observations_needed"]
        return f"there is no winner: a test of {len(names):,} solvers needs {needed} {noun} or more"
    if leaders:
        rest = [name for name in names if name not in leaders]
        among = "" if len(leaders) == 1 else ", but there is no single winner"
        return f"{_some(leaders)} {'is' if len(leaders) == 1 else 'are'} ahead of {_some(rest)}{among}"
    if not summary["ahead"]:
        return "no solver is significantly ahead of another, which does not show that they are equal"
    first = next(name for name in names if any(winner == name for winner, _ in summary["ahead"]))
    behind = [loser for winner, loser in summary["ahead"] if winner == first]
    return f"no solver is ahead of all the others. {first} is ahead of {_some(behind)}"


def order_sentence(run: Run) -> str:
    """In which order the solvers got the items."""
    summary, shuffles = run.summary, run.config["compare"]["shuffles"]
    nouns = summary["item_noun"]
    if shuffles:
        return f"The {nouns} came in {counted(shuffles, 'random order')}, in place of the given one."
    kind, count = max(summary["sorted"].items(), key=lambda pair: pair[1])
    if not count:
        return f"The {nouns} came in their given order."
    share = "every instance" if count == summary["instances"] else f"{count:,} of the instances"
    return (
        f"The {nouns} of {share} come {_ORDERS[kind]}, {registry.glossary(summary['problem']).about_sorted}. "
        "compare.shuffles=10 tests random orders."
    )


def finding(run: Run) -> str:
    """The verdict, with the order of the items."""
    summary = run.summary
    instances = counted(summary["instances"], "instance")
    if summary["observed"]:
        instances += f", whose near-copies count once and leave {summary['observed']}"
    return f"On {instances}, {standing(summary)}. {order_sentence(run)}"


def qualifications(run: Run) -> list[str]:
    """What a reader must know to trust the verdict."""
    summary, solvers = run.summary, run.summary["solvers"]
    sentences = [
        about_claims(summary["claims"])
        if len(summary["claims"]) <= _MOST_ROWS
        else f"{len(summary['claims']):,} solvers return numbers, which are their own claims."
    ]
    if summary["searched_for"]:
        sentences.append(
            f"{counted(summary['searched_for'], 'instance')} came from a search for a chosen solver's wins, "
            "so the verdict says little about other instances."
        )
    if summary["failures"]:
        failed = (
            failure_sentence(summary)
            if len(summary["failures"]) <= _MOST_NAMED
            else f"Calls of {len(summary['failures']):,} solvers failed: see failures.parquet."
        )
        sentences.append(
            f"{failed} A solver ranks last where it failed, and its means leave those instances out."
        )
    measure, sign = (
        ("mean_gap", 1) if summary["has_gaps"] else ("mean_score", -1 if summary["maximise"] else 1)
    )
    for winner, loser in summary["ahead"]:
        one, other = solvers[winner], solvers[loser]
        if not (one["failures"] or other["failures"]) and sign * one[measure] > sign * other[measure]:
            sentences.append(
                f"{winner} is ahead of {loser} on most instances, but has the worse mean: a few instances, "
                "or near-copies, weigh heavily in that."
            )
            break
    return list(filter(None, sentences))


def best_sentence(summary: Mapping[str, Any]) -> str:
    """The best single solver beside the best one for each instance."""
    best = summary["best"]
    if not best or len(summary["portfolio"]) == 1:
        return ""
    noun, form = ("gap", f".{gap_digits(summary)}%") if summary["has_gaps"] else ("score", ".6g")
    is_lucky = summary["stochastic"] and best["share"] < 1
    luck = " Part of that gain may be the luck of stochastic solvers." if is_lucky else ""
    which = "Of the solvers that failed least, the best" if summary["failures"] else "The best single solver"
    return (
        f"{which} by its mean {noun} is {best['solver']}, with {best['single']:{form}}. "
        f"It is among the best on {best['share']:.0%} of the instances. The best solver for each instance "
        f"would give {best['each']:{form}}.{luck}"
    )


def against_each(run: Run) -> pd.DataFrame:
    """The rows of pairs.parquet that hold the solver `mine`, turned so that it is the first."""
    mine, pairs = run.summary["mine"], run.table("pairs")
    other = pairs[pairs["second"] == mine].rename(
        columns={
            "first": "second",
            "second": "first",
            "wins": "losses",
            "losses": "wins",
            "low": "high",
            "high": "low",
        }
    )
    other[["difference", "low", "high", "effect"]] *= -1
    rows = pd.concat([pairs[pairs["first"] == mine], other]).set_index("second")
    return rows.loc[[name for name in by_rank(run.summary) if name != mine]]


def verdict_of(mine: str, ahead: Any) -> str:
    """Where `mine` stands in a pair of which the test has put one `ahead`, or neither."""
    return "not told apart" if pd.isna(ahead) else "ahead" if ahead == mine else "behind"


def _standings(summary: Mapping[str, Any], rows: pd.DataFrame, title: str) -> str:
    def share(value: float) -> str:
        return "n/a" if math.isnan(value) else f"{value:z.{gap_digits(summary)}%}"

    lines = [[title, "mean score", "mean gap", "gap of totals", "mean rank", "seconds", "failures"]]
    for row in rows.sort_values("mean_rank", kind="stable")[:_MOST_ROWS].to_dict("records"):
        score = "n/a" if math.isnan(row["mean_score"]) else f"{row['mean_score']:,.8g}"
        figures = [score, share(row["mean_gap"]), share(row["total_gap"]), f"{row['mean_rank']:.2f}"]
        name = row["solver"]
        lines.append(
            [
                name if name.isprintable() else repr(name),
                *figures,
                f"{row['mean_seconds']:.2g}",
                f"{row['failures']:,}",
            ]
        )
    more = f"\n… and {len(rows) - _MOST_ROWS:,} more in the report." if len(rows) > _MOST_ROWS else ""
    return aligned(lines) + more


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    summary, table = run.summary, run.table("standings")
    sets = table.dropna(subset="set").groupby("set", sort=False)
    parts = [
        " ".join([finding(run), *qualifications(run)]),
        _standings(summary, table[table["set"].isna()], "solver"),
    ]
    if 1 < len(sets) <= _MOST_SETS:
        parts += [_standings(summary, rows, f"set {name!r}") for name, rows in sets]
    gaps = f"Gaps are to {yardstick_text(summary)}."
    if not summary["has_gaps"]:
        gaps = "There are no gaps, as some yardstick is 0. The tests take differences of scores."
    parts.append(f"{gaps} {best_sentence(summary)}".strip())
    if len(summary["portfolio"]) > 1:
        mine = summary["mine"]
        lines = [[f"{mine} against", "wins", "losses", "effect", "corrected p", "verdict"]]
        for rival, row in against_each(run)[:_MOST_ROWS].to_dict("index").items():
            figures = [
                f"{row['wins']:,}",
                f"{row['losses']:,}",
                f"{row['effect']:z.2f}",
                f"{row['corrected']:.2g}",
            ]
            lines.append([str(rival), *figures, verdict_of(mine, row["ahead"])])
        parts.append(
            f"{aligned(lines)}\nWilcoxon's test with Holm's correction, at the level {statistics.LEVEL}."
        )
    return parts


def headline(run: Run) -> str:
    """For a list of runs."""
    return f"on {counted(run.summary['instances'], 'instance')}, {standing(run.summary)}"
