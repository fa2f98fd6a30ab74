"""What `generate` or `evolve` found, as plain text."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from knapscape.analysis.margins import margin_rows, percent
from knapscape.commands.generate.report.advice import OPTIMUM_NOTE, advice_without_wins, holds_optimum
from knapscape.commands.generate.report.passes import Passes, lucky_winners
from knapscape.folders.folder import Run
from knapscape.problems.near.vacancy import Vacancy
from knapscape.reporting import glossary
from knapscape.reporting.failures import failure_sentence
from knapscape.reporting.given import where_it_looked
from knapscape.reporting.tables import aligned, counted, key_text, listed
from knapscape.solvers.solver import about_claims


def generation_finding(run: Run) -> str:
    """The finding of an `evolve` or `generate` run."""
    summary, place = run.summary, _place(run.summary)
    if not any(summary["wins"].values()):
        advice = advice_without_wins(run.config, summary["portfolio"])
        advice = f"{advice} {failure_sentence(summary)}".rstrip()
        ties = "No search can tell apart solvers that always tie, and knapscape compare shows if they do."
        return f"The search found no instance{place} that one solver wins. {advice} {ties}"
    wins, coverage, ceilings = summary["wins"], summary["coverage"], summary["ceilings"]
    losers = [solver for solver, count in wins.items() if not count]
    finding = f"The search told all {len(wins)} solvers apart: each beats the rest on instances of its own."
    if len(wins) == 2:
        finding = "The search told the two solvers apart: each beats the other on instances of its own."
    if losers:
        finding = f"The search found wins for only some of the solvers, and none{place} for {listed(losers)}."
    if lucky := lucky_winners(run):
        finding = (
            f"The search did not tell every solver from the rest: the wins of {listed(lucky)} are so few "
            "that they may be luck."
        )
        if losers:
            finding += f" There is no win for {listed(losers)}."
    finding += f" It found {counted(sum(wins.values()), 'instance')} with one winner"
    if families := summary["families"]:
        finding += f", or {counted(sum(families.values()), 'family')} if near-copies count once"
    finding += f". Together they span {coverage['bins'] / ceilings['bins']:.0%} of the features' ranges"
    if sampled := summary["random_instances"]:
        others = "resampled" if is_like(summary) else "random"
        finding += (
            f", where as many {others} instances span {sampled['coverage']['bins'] / ceilings['bins']:.0%}"
        )
    finding += "."
    if summary["given"]:
        finding += f" {given_sentence(run)}"
    if medians := sorted(margin["median_relative"] for margin in (summary["margins"] or {}).values()):
        span = " to ".join(dict.fromkeys(map(percent, (medians[0], medians[-1]))))
        span += ", by solver" if " " in span else ""
        finding += f" A winner's median margin is {span}."
    if "objective" in summary:
        objective, learned, random = summary["objective"], Passes.of(run), Passes.of(run, "random")
        [outcome] = learned.compared_with(objective, random)
        finding += (
            f" On unseen seeds, the learned network {outcome} random "
            f"networks: its coverage ({objective}) is {learned.mean(objective).point} a pass, and theirs "
            f"{random.mean(objective).point}."
        )
    finding = " ".join(filter(None, [finding, failure_sentence(summary), about_claims(summary["claims"])]))
    return f"{finding} {OPTIMUM_NOTE}" if holds_optimum(run.config) else finding


def is_like(summary: Mapping[str, Any]) -> bool:
    """Whether the run's random instances are the given ones, resampled."""
    return bool(summary["given"]) and summary["given"]["near"] == "like"


def _place(summary: Mapping[str, Any]) -> str:
    near = summary["given"] and summary["given"]["near"]
    return {"like": " like yours", "gaps": " in the gaps of yours"}.get(near, "")


def given_sentence(run: Run) -> str:
    """Where the finds lie beside the given instances."""
    given, features = run.summary["given"], list(run.summary["ranges"])
    sentence = where_it_looked(given)
    if given["near"] != "gaps" or not run.config["search"]["store"]:
        return f"{sentence}."
    vacancy = Vacancy(run.table("given", features).to_numpy(float))
    is_filled = np.zeros_like(vacancy.is_taken)
    is_filled[vacancy.cells(run.table("instances", features).to_numpy(float))] = True
    is_gap = vacancy.is_within & ~vacancy.is_taken
    return (
        f"{sentence}, and filled {np.count_nonzero(is_filled & is_gap):,} of the "
        f"{np.count_nonzero(is_gap):,} empty cells within their ranges, "
        f"and {np.count_nonzero(is_filled & ~vacancy.is_within):,} beyond."
    )


def _wins_table(summary: Mapping[str, Any]) -> str:
    rows = [["solver", "wins"], *([solver, f"{count:,}"] for solver, count in summary["wins"].items())]
    if summary["families"]:
        (_, *titles), *found = margin_rows(summary["margins"])
        texts = {solver: cells for solver, *cells in found}
        rows[0] += ["families", *titles]
        for row in rows[1:]:
            row += [f"{summary['families'][row[0]]:,}", *texts.get(row[0], ["", ""])]
    return aligned(rows)


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    summary = run.summary
    return [
        generation_finding(run),
        _wins_table(summary),
        key_text(glossary.solvers(run, summary["portfolio"])),
    ]


def headline(run: Run) -> str:
    """For a list of runs."""
    wins, families = run.summary["wins"], run.summary["families"]
    found = counted(sum(wins.values()), "instance")
    if families:
        found += f" in {counted(sum(families.values()), 'family')}"
    lucky = len(lucky_winners(run))
    found += f"; {sum(map(bool, wins.values())) - lucky} of {len(wins)} solvers win"
    return f"{found}, and the wins of {lucky} may be luck" if lucky else found
