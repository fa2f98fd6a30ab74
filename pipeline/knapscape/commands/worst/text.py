"""What `worst` found, as plain text: its finding, and all that the terminal shows."""

from collections.abc import Iterator, Mapping
from typing import Any

from knapscape.analysis.conditions import PRECISION
from knapscape.commands.worst.examples import (
    FAILURES,
    described,
    estimate,
    number,
    pasted_test,
    title_of,
    why,
)
from knapscape.commands.worst.scale import (
    about_lasting,
    by_size_rows,
    recipe_text,
    scaled_higher,
    worth_showing,
)
from knapscape.folders.folder import Run
from knapscape.reporting.failures import failed_calls
from knapscape.reporting.given import where_it_looked
from knapscape.reporting.tables import counted
from knapscape.solvers.solver import about_claims

_MOST_PRINTED = 30  # items


def yardstick(run: Run) -> str:
    """What the severity is, as a phrase."""
    summary = run.summary
    solver, against, unit = summary["portfolio"][0], summary["against"], summary["score_prefix"]
    if against == "none":
        return (
            f"the {unit} of {solver}" if unit in ("seconds", "work") else f"the number that {solver} returns"
        )
    pair = [f"the {unit} of {name}" for name in (solver, _rival(summary))]
    high, low = pair[::-1] if summary["maximise"] else pair
    if (step := summary["shortfall_unit"]) is None:
        return f"{high} over {low}"
    return f"1 plus {high} minus {low}" + ("" if step == 1 else f", in units of {step:g}")


def worst_finding(run: Run) -> str:
    """How bad it gets, beside random instances. Or how much was tried in vain."""
    summary = run.summary
    sentences = list(_with_examples(run)) if summary["examples"] else [_without_examples(summary)]
    if summary["band"]:
        sentences = [_about_band(run), *(sentences if summary["examples"] else ())]
    return " ".join(filter(None, [*sentences, _about_given(summary), about_claims(summary["claims"])]))


def _about_band(run: Run) -> str:
    summary, band = run.summary, run.summary["band"]
    span = f"{yardstick(run)} from {number(band['low'])} to {number(band['high'])}"
    if not summary["instances"]:
        nearest = (
            "No call gave a cost."
            if band["nearest"] is None
            else f"The nearest had {number(band['nearest'])}."
        )
        advice = "Change the sizes, or raise search.generations."
        if band["nearest"] is not None and band["low"] <= band["nearest"] <= band["high"]:
            advice = "Its cost varies too much from run to run to stay there. Widen the band."
        return f"Of {_tried(summary)}, none was found with {span}. {nearest} {advice}"
    sampled = summary["random"]
    return (
        f"Found {counted(summary['instances'], 'instance')} in {counted(summary['families'], 'family')} with "
        f"{span}. Of {counted(sampled['tried'], _random_noun(run))}, {sampled['harmful']:,} lay there."
    )


def _about_given(summary: Mapping[str, Any]) -> str:
    if not (given := summary["given"]):
        return ""
    sentences = [f"{where_it_looked(given)}."]
    which = "those" if given["tried"] == given["instances"] else f"{given['tried']:,} of those"
    if given["severity"] is not None:
        sentences.append(f"The highest severity on {which} themselves is {number(given['severity'])}.")
    if given["failed"]:
        sentences.append(f"A call failed on {given['failed']:,} of them: knapscape compare shows which.")
    return " ".join(sentences)


def _tried(summary: Mapping[str, Any]) -> str:
    least, most = summary["sizes"] or (0, 0)
    size = f" of {'up to ' if least < most else ''}{most:,} {summary['item_noun']}" if most else ""
    more = (
        f", and {summary['block_evaluations']:,} with blocks of equal {summary['item_noun']}"
        if summary["block_evaluations"]
        else ""
    )
    return counted(summary["evaluations"], "instance") + size + more


def _rival(summary: Mapping[str, Any]) -> str:
    return "the optimum" if summary["against"] == "optimum" else summary["against"]


def _without_examples(summary: Mapping[str, Any]) -> str:
    solver, rival, tried = summary["portfolio"][0], _rival(summary), _tried(summary)
    if summary["failures"]:
        return f"Nothing was confirmed: on {tried}, some calls failed, but none did so again."
    if summary["unconfirmed"] and not summary["stochastic"]:
        return f"Nothing was confirmed: on {tried}, {solver} fell behind {rival} only by rounding."
    if summary["unconfirmed"]:
        runs = "timing" if summary["score_prefix"] == "seconds" else "confirmation"
        return (
            f"Of {tried}, {solver} fell behind {rival} in single runs on {summary['unconfirmed']:,} or "
            f"more, but fresh runs confirmed none. For a rare fault, raise search.{runs}_runs."
        )
    return (
        f"Nothing was found: on {tried}, {solver} never failed or fell behind {rival}. "
        f"That is no proof. More search.generations, more {summary['item_noun']} or larger numbers may find "
        "something."
    )


def _with_examples(run: Run) -> Iterator[str]:
    """The sentences of the finding."""
    summary = run.summary
    solver, against, sampled = summary["portfolio"][0], summary["against"], summary["random"]
    shown = {(example["solver"], example["kind"]) for example in summary["examples"]}
    failed = [
        f"{name} {FAILURES[kind]} on {count:,}"
        for name, kinds in summary["failures"].items()
        for kind, count in kinds.items()
        if (name, kind) in shown
    ]
    if summary["band"] and not failed:
        return
    if summary["timeouts"]:
        yield f"{solver} timed out twice on {counted(summary['timeouts'], 'instance')}, the hardest finds."
    elif failed:
        yield "A solver failed."
    elif summary["score_prefix"] == "work" and not summary["severity"]:
        yield "No instance took optimum any search. Ask for larger ones."
    elif against == "none":
        yield f"These are the costliest instances found for {solver}."
    else:
        yield f"{solver} can fall behind {_rival(summary)}."
    yield f"The search tried {_tried(summary)}."
    if failed:
        yield f"{', and '.join(failed)} of them."
    if failed and sampled["failed"]:
        yield f"Calls failed on {sampled['failed']:,} of {counted(sampled['tried'], _random_noun(run))}."
    if any(kind == "timeout" for _, kind in shown):
        yield f"A call times out after solver.timeout, {run.config['solver']['timeout']:g} s."
    if summary["severity"] is None or summary["band"]:
        return
    is_bound = not all(example["proved"] for example in summary["examples"] if example["kind"] == "worst")
    tie = "" if against == "none" else ", where 1 is a tie"
    highest = ("at least " if is_bound else "") + estimate(summary)
    apart = "Before any case is scaled up, the" if scaled_higher(summary) else "The"
    apart = "Timeouts aside, the" if summary["timeouts"] else apart
    yield f"{apart} highest severity, {yardstick(run)}, is {highest}{tie}."
    if sampled["severity"] is not None:
        tried = counted(sampled["tried"], _random_noun(run))
        yield f"The highest of {tried} is {estimate(sampled)}."
    if summary["shortfall_unit"]:
        yield "A score can be zero or less, so no severity of this run is a ratio."
    elif summary["predates_checks"] and against != "none":
        yield "Where a score is zero or less, it is 1 plus the shortfall."
    if is_bound:
        yield "The optimum is not proved there, so the best known solution stands in for it."
    if summary["standard_error"] is not None:
        yield "Those instances were chosen first, and measured on fresh runs. ± is two standard errors."
        rows = [row for own in summary["by_size"].values() for row in own]
        top = max(rows, key=lambda row: row["severity"] - 2 * row["standard_error"], default=None)
        if (
            top
            and top["severity"] - 2 * top["standard_error"] > summary["severity"] + summary["standard_error"]
        ):
            yield f"On those runs, {top['name']} of instances.parquet did worse still, with {estimate(top)}."
    elif summary["stochastic"]:
        yield "Both figures are from fresh runs, and as the highest of several they err upwards."
    yield from about_lasting(summary)


def about_conditions(summary: Mapping[str, Any]) -> list[str]:
    """A sentence, and then each condition."""
    if not (when := summary["when"]) or not when["tried"]:
        return []
    solver, noun = summary["portfolio"][0], "resampled instance" if summary["given"] else "random instance"
    verb = "falls behind or fails" if summary["failures"] else "falls behind"
    start = f"{solver} {verb} on {when['behind'] / when['tried']:.1%} of {counted(when['tried'], noun)}"
    if not when["conditions"]:
        is_usual = when["behind"] >= PRECISION * when["tried"]
        return [f"{start}." if is_usual else f"{start}. No simple condition was found that tells which."]
    return [
        f"{start}, and on at least {PRECISION:.0%} of those that meet any one of these conditions:",
        *(
            f"{own['text']}: {own['behind']:,} of {own['instances']:,} fresh ones"
            for own in when["conditions"]
        ),
    ]


def _random_noun(run: Run) -> str:
    return "resampled instance" if run.summary["given"] else "random instance"


def closing_parts(run: Run) -> list[str]:
    """For the terminal: the examples, the test of the first, sizes, recipes, conditions and the finding."""
    parts = []
    for place, example in enumerate(run.summary["examples"]):
        if not example["shrunk"] and example["items"] > _MOST_PRINTED:
            parts.append(f"{title_of(run, example)} is in the report.")
            continue
        parts += [f"{title_of(run, example)}:", _indented(described(run, example))]
        parts += ["\n".join(sentences)] if (sentences := why(run, example)) else []
        if place == 0:
            parts += ["To paste into a test:", _indented(pasted_test(run, example))]
    if not run.summary["band"]:  # as on the page
        parts += by_size_rows(run.summary["by_size"], run.summary["item_noun"])
    for ladder in worth_showing(run.summary["lasting"]):
        last = ladder["sizes"][-1]
        parts.append(f"For k = {last['k']:,}, this gives {estimate(last)}:\n    {recipe_text(ladder)}")
    if (lines := about_conditions(run.summary))[1:]:
        parts.append("\n    ".join(lines))
    return [*parts, worst_finding(run)]


def headline(run: Run) -> str:
    """For a list of runs."""
    summary = run.summary
    parts = [] if summary["severity"] is None else [f"severity {summary['severity']:.4g}"]
    if top := scaled_higher(summary):
        parts.append(f"{estimate(top)} when scaled up")
    if failed := failed_calls(summary):
        parts.append(counted(failed, "failed call"))
    return f"{summary['portfolio'][0]}: {', '.join(parts) if summary['examples'] else 'nothing found'}"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
