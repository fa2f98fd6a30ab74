"""The page of `compare`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from knapscape.analysis import statistics
from knapscape.commands.common.picking import NOBODY, add_picker
from knapscape.commands.compare import figures, text
from knapscape.folders.folder import Run
from knapscape.reporting.examples import Example, add_worked_examples, score_text, stored_examples
from knapscape.reporting.failures import add_failures
from knapscape.reporting.page import Page
from knapscape.reporting.subject import add_subject
from knapscape.reporting.tables import Cell, Formatted, Number, Table, counted, exact

_IN_DIAGRAM, _IN_PROFILE = 20, 10
_SIDE_BY_SIDE, _MOST_INSTANCES = 5, 150


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    summary = run.summary
    names, table = text.by_rank(summary), run.table("standings")
    page.add_to_finding(" ".join(text.qualifications(run)))
    if summary["reused_calls"]:
        page.add_to_finding(
            f"{summary['reused_calls']:,} of the {summary['calls']:,} calls were taken over from an earlier "
            "run."
        )
    page.heading("Results")
    measure = f"Gaps are to {text.yardstick_text(summary)}. " if summary["has_gaps"] else ""
    caption = f"{measure}The gap of totals is that of the summed scores. Seconds are those of a mean call."
    caption += " Brackets are 95% intervals."
    overall = table[table["set"].isna()].sort_values("mean_rank", kind="stable")
    page.table(_standings(summary, "solvers", caption, overall))
    if sentence := text.best_sentence(summary):
        page.paragraph(sentence)
    if len(names) > 1:
        _add_tests(page, run, names)
        _add_profile(page, run, names)
    if (by_set := table.dropna(subset="set"))["set"].nunique() > 1:
        page.heading("By set")
        page.paragraph("These figures describe the sets. For a test within one, compare on it alone.")
        if summary["has_gaps"] and by_set["set"].nunique() <= _SIDE_BY_SIDE + 1:
            gaps = by_set.pivot(index="solver", columns="set", values="mean_gap").loc[
                names, by_set["set"].unique()
            ]
            rows: list[list[Cell]] = [
                [name, *(Number(100 * gap, text.gap_digits(summary)) for gap in own)]
                for name, *own in gaps.itertuples()
            ]
            page.table(Table("gaps-by-set", "The mean gap (%) in each set.", ["Solver", *gaps.columns], rows))
        page.table(_standings(summary, "sets", "The figures of each set.", by_set))
    examples = stored_examples(run)
    if examples:
        _add_example(page, run, examples[0])
    _add_picker(page, run, names, [example["row"] for example in examples])
    if summary["instances"] <= _MOST_INSTANCES:
        _add_instances(page, run, names[:_SIDE_BY_SIDE])
    add_failures(page, run)
    add_subject(page, run, names[: 5 * _IN_DIAGRAM])
    return text.finding(run)


def _standings(summary: Mapping[str, Any], name: str, caption: str, table: pd.DataFrame) -> Table:
    digits, has_sets, rows = text.gap_digits(summary), name == "sets", []
    for row in table.to_dict("records"):
        value, low, high, total = (100 * row[key] for key in ("mean_gap", "gap_low", "gap_high", "total_gap"))
        means: list[Cell] = [Number(value, digits, low, high, sampled=True), Number(total, digits)]
        if not summary["has_gaps"]:
            means = [Formatted(row["mean_score"], f"{row['mean_score']:,.6g}")]
        labels = [row["set"], row["solver"]] if has_sets else [row["solver"]]
        rows.append(
            [*labels, *means, Number(row["mean_rank"]), float(row["mean_seconds"]), int(row["failures"])]
        )
    titles = ["Mean gap (%)", "Gap of totals (%)"] if summary["has_gaps"] else ["Mean score"]
    header = [*(["Set"] if has_sets else []), "Solver", *titles, "Mean rank", "Seconds", "Failed calls"]
    return Table(name, caption, header, rows)


def _add_tests(page: Page, run: Run, names: list[str]) -> None:
    summary, pairs = run.summary, run.table("pairs")
    mine, every = summary["mine"], math.comb(len(names), 2)
    page.heading("Who is ahead")
    friedman = (
        summary["friedman"] and f" Friedman's test of any difference gives p = {summary['friedman'][1]:.2g}."
    )
    tested = (
        "Each pair"
        if len(pairs) == every
        else f"Each of {len(pairs):,} pairs, those of the best solvers and of {mine},"
    )
    page.paragraph(
        f"{tested} is set against each other by Wilcoxon's signed-rank test, on "
        f"{summary['observed'] or counted(summary['instances'], 'instance')}. Holm's correction allows for "
        f"{counted(every, 'pair')}, and a corrected p below {statistics.LEVEL} puts one solver ahead. "
        "The effect is the rank-biserial correlation: 1 if the first always wins, and -1 if it always "
        f"loses.{friedman or ''}"
    )
    scale, digits = (100, text.gap_digits(summary)) if summary["has_gaps"] else (1, 2)
    rows: list[list[Cell]] = []
    for rival, row in text.against_each(run).to_dict("index").items():
        value, low, high = (scale * row[key] for key in ("difference", "low", "high"))
        test: list[Cell] = [
            int(row["wins"]),
            int(row["losses"]),
            Number(row["effect"]),
            float(row["corrected"]),
        ]
        verdict = text.verdict_of(mine, row["ahead"]).replace("not told apart", "open")
        rows.append([str(rival), Number(value, digits, low, high, sampled=True), *test, verdict])
    title = "Gap difference (points)" if summary["has_gaps"] else "Mean shortfall"
    caption = (
        f"{mine} against each other solver. A negative difference favours it, and a tie is no win or loss. "
        "A verdict is open where the test does not tell the two apart."
    )
    if summary["failures"]:
        caption += (
            " The difference leaves out the instances on which either solver failed. The other columns count "
            "a failure as a loss, so they may point the other way."
        )
    page.table(
        Table("mine", caption, ["Rival", title, "Wins", "Losses", "Effect", "Corrected p", "Verdict"], rows)
    )

    # Among the first few, every pair has been tested.
    is_tested = set(map(frozenset, zip(pairs["first"], pairs["second"], strict=True)))
    shown = names[:2]
    for name in names[2:_IN_DIAGRAM]:
        if not all(frozenset((name, other)) in is_tested for other in shown):
            break
        shown.append(name)
    ranks = {name: summary["solvers"][name]["mean_rank"] for name in shown}
    best = f" Only the best {len(shown)} are shown." if len(shown) < len(names) else ""
    caption = f"The critical-difference diagram. A bar joins solvers that the tests do not tell apart.{best}"
    page.figure(
        "critical-difference",
        figures.critical_differences(ranks, set(map(frozenset, summary["ahead"])), summary["portfolio"]),
        caption,
    )
    page.fold("All tested pairs")
    rows = [
        [
            row["first"],
            row["second"],
            int(row["wins"]),
            int(row["losses"]),
            Number(row["effect"]),
            float(row["p_value"]),
            float(row["corrected"]),
        ]
        for row in pairs.to_dict("records")
    ]
    header = ["First", "Second", "Wins", "Losses", "Effect", "p", "Corrected p"]
    page.table(Table("pairs", "Wins, losses and the effect are the first solver's.", header, rows))


def _add_profile(page: Page, run: Run, names: list[str]) -> None:
    summary = run.summary
    scores = run.table("instances", [f"{summary['score_prefix']}_{name}" for name in names]).to_numpy(float)
    distances, are_ratios = figures.shortfalls(scores, summary["maximise"])
    shown = list(dict.fromkeys([*names[:_IN_PROFILE], summary["mine"]]))
    page.heading("How far from the best")
    caption = "The performance profile. A higher curve is better. Failures keep it below 100%."
    profile = figures.performance_profile(
        {name: distances[:, names.index(name)] for name in shown}, are_ratios, summary["portfolio"]
    )
    page.figure("performance-profile", profile, caption)


def _add_example(page: Page, run: Run, example: Example) -> None:
    summary, solvers = run.summary, [answer["solver"] for answer in example["answers"]]
    columns = [f"{summary['score_prefix']}_{name}" for name in solvers]
    yardstick, *scores = run.table("instances", ["yardstick", *columns]).iloc[example["row"]].tolist()
    page.heading("An example")
    sentences = ["This is one of the smallest instances."]
    if len({*scores}) > 1 and (scores[0] > scores[1]) == summary["maximise"]:
        sentences = [
            f"Of the smallest instances on which {solvers[0]} beats {solvers[1]}, this is the clearest."
        ]
    if summary["has_gaps"]:
        sentences.append(f"Its yardstick is {score_text(yardstick)}.")
        for name, score in zip(solvers, scores, strict=True):
            high, low = (yardstick, score) if summary["maximise"] else (score, yardstick)
            sentences.append(
                f"The gap of {name} is ({score_text(high)} − {score_text(low)}) / "
                f"{score_text(abs(yardstick))} = "
                f"{(high - low) / abs(yardstick):z.{text.gap_digits(summary)}%}."
            )
    if run.config["compare"]["shuffles"] or {*solvers} & {*summary["stochastic"]}:
        sentences.append("The tables hold means over several calls, and below is the first call.")
    if run.config["compare"]["shuffles"]:
        sentences.append(f"Its {summary['item_noun']} are in the random order of that call.")
    if example["scale"] != 1:
        sentences.append(
            f"Below, its numbers are {example['scale']:,} times those of its file, as the solvers got them."
        )
    page.paragraph(" ".join(sentences))
    add_worked_examples(page, run, [example])


def _add_picker(page: Page, run: Run, names: list[str], first: list[int]) -> None:
    summary = run.summary
    columns = [f"{summary['score_prefix']}_{name}" for name in names]
    table = run.table("instances", [*summary["features"], "yardstick", *columns])
    merits = table[columns].to_numpy(float) * (1 if summary["maximise"] else -1)
    is_best = merits == np.fmax.reduce(merits, axis=1, keepdims=True)
    best = np.where(is_best.sum(axis=1) == 1, np.array(names)[is_best.argmax(axis=1)], NOBODY)
    unlisted = [column for name, column in zip(names, columns, strict=True) if name != summary["mine"]]
    meanings = {"yardstick": "the score from which gaps are measured"}
    groups = pd.Series(best, name="best solver")
    add_picker(
        page, run, table.drop(columns=unlisted[_IN_DIAGRAM:]), groups, summary["features"], first, meanings
    )


def _add_instances(page: Page, run: Run, names: list[str]) -> None:
    columns = [f"{run.summary['score_prefix']}_{name}" for name in names]
    rows: list[list[Cell]] = [
        [
            name,
            kind,
            *(
                None
                if np.isnan(value)
                else exact(value)
                if value % 1 == 0
                else Formatted(value, f"{value:,.6g}")
                for value in values
            ),
        ]
        for name, kind, *values in run.table(
            "instances", ["name", "yardstick_kind", "yardstick", *columns]
        ).itertuples(index=False)
    ]
    page.fold("Each instance")
    caption = "The score of the best solvers, or the mean of their runs. It is empty where a run has failed."
    page.table(Table("instances", caption, ["Instance", "Kind", "Yardstick", *names], rows))
