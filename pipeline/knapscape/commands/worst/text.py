"""What `worst` found, as plain text: its finding, and each example with a test to paste."""

import keyword
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from knapscape.constraints.parameters import TECHNIQUES
from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.reporting.failures import failed_calls
from knapscape.reporting.given import WHERE
from knapscape.reporting.tables import aligned, counted
from knapscape.solvers.solver import about_claims

Example = Mapping[str, Any]

_MOST_PRINTED = 30  # items
_SWEEP_ONLY = ("runs", "shared_seeds", "auto")
_FAILURES = {
    "timeout": "times out",
    "crash": "crashes",
    "error": "raises an error",
    "invalid": "answers wrongly",
}


def number(value: float) -> str:
    """A severity or a score."""
    return (
        "timeout"
        if math.isinf(value)
        else f"{value:,.0f}"
        if value % 1 == 0 or abs(value) > 10**5
        else f"{value:.5g}"
    )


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
            advice = "That is too near an end, as costs vary from run to run. Widen the band."
        return f"Of {_tried(summary)}, none was found with {span}. {nearest} {advice}"
    sampled = summary["random"]
    return (
        f"Found {counted(summary['instances'], 'instance')} in {counted(summary['families'], 'family')} with "
        f"{span}. Of {counted(sampled['tried'], 'random instance')}, {sampled['harmful']:,} lay there."
    )


def _about_given(summary: Mapping[str, Any]) -> str:
    if not (given := summary["given"]):
        return ""
    sentences = [f"The search {WHERE[given['near']]} your {counted(given['instances'], 'instance')}."]
    which = "those" if given["tried"] == given["instances"] else f"{given['tried']:,} of those"
    if given["severity"] is not None:
        sentences.append(f"The highest severity on {which} themselves is {number(given['severity'])}.")
    if given["failed"]:
        sentences.append(f"A call failed on {given['failed']:,} of them: knapscape compare shows which.")
    return " ".join(sentences)


def _tried(summary: Mapping[str, Any]) -> str:
    least, most = summary["sizes"] or (0, 0)
    size = f" of {'up to ' if least < most else ''}{most:,} items" if most else ""
    return counted(summary["evaluations"], "instance") + size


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
        "That is no proof. More search.generations, more items or larger numbers may find something."
    )


def _with_examples(run: Run) -> Iterator[str]:
    """The sentences of the finding."""
    summary = run.summary
    solver, against, sampled = summary["portfolio"][0], summary["against"], summary["random"]
    shown = {(example["solver"], example["kind"]) for example in summary["examples"]}
    failed = [
        f"{name} {_FAILURES[kind]} on {count:,}"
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
    if any(kind == "timeout" for _, kind in shown):
        yield f"A call times out after solver.timeout, {run.config['solver']['timeout']:g} s."
    if summary["severity"] is None or summary["band"]:
        return
    is_bound = not all(example["proved"] for example in summary["examples"] if example["kind"] == "worst")
    tie = "" if against == "none" else ", where 1 is a tie"
    highest = ("at least " if is_bound else "") + number(summary["severity"])
    yield f"The highest severity, {yardstick(run)}, is {highest}{tie}."
    if sampled["severity"] is not None:
        tried = counted(sampled["tried"], _random_noun(run))
        yield f"The highest of {tried} is {number(sampled['severity'])}."
    if summary["shortfall_unit"]:
        yield "A score can be zero or less, so no severity of this run is a ratio."
    elif summary["predates_checks"] and against != "none":
        yield "Where a score is zero or less, it is 1 plus the shortfall."
    if is_bound:
        yield "The optimum is not proved there, so the best known solution stands in for it."
    if summary["stochastic"]:
        yield "Both figures are from fresh runs, and as the highest of several they err upwards."


def _random_noun(run: Run) -> str:
    return "resampled instance" if run.summary["given"] else "random instance"


def title_of(example: Example) -> str:
    """A line to head the example."""
    items = counted(example["items"], "item")
    if example["kind"] in _FAILURES:
        return (
            f"The smallest instance found on which {example['solver']} {_FAILURES[example['kind']]} ({items})"
        )
    if example["kind"] == "band":
        return f"An instance in the band ({items})"
    what = "worst case, shrunk" if example["kind"] == "worst" else "smallest counter-example found"
    if not example["shrunk"]:
        what = "worst of the finds"
    return f"The {what} ({items})"


def described(run: Run, example: Example) -> str:
    """The instance, and the solver's answer beside the better one."""
    summary, seed = run.summary, "" if example["seed"] is None else f"seed = {example['seed']}\n"
    text = "".join(f"{key} = {value}\n" for key, value in example["instance"].items()) + seed
    if example["message"]:
        text += f"\n{example['solver']}: {example['message']}\n"
    is_one_call = "mean_score" in example or not summary["stochastic"]
    middle = "median" if summary["score_prefix"] == "seconds" else "mean"
    noun = summary["score_prefix"]
    noun = "cost" if summary["against"] == "none" and noun not in ("seconds", "work") else noun
    rows = [["", noun if is_one_call else f"{middle} {noun}", "solution"]]
    rival = "best known" if not example["proved"] else summary["against"]
    for name, score, solution in (
        (example["solver"], example["score"], example["solution"]),
        (rival, example["better"], example["better_solution"]),
    ):
        if score is not None:
            rows.append([name, number(score), "" if solution is None else str(solution)])
    lines = [text]
    if len(rows) > 1:
        table = aligned([row[:2] for row in rows]).splitlines()
        lines += [f"{line}  {row[2]}".rstrip() for line, row in zip(table, rows, strict=True)]
    if example["severity"] is not None:
        lines.append(f"\nseverity = {number(example['severity'])}")
        if "mean_score" in example:
            means = [
                number(example[key]) for key in ("mean_score", "mean_better") if example[key] is not None
            ]
            lines.append(
                f"That is for the {middle}s of fresh runs, {' and '.join(means)}. The table shows one call."
            )
    return "\n".join(lines).rstrip()


def pasted_test(run: Run, example: Example) -> str:
    """A few lines that fail as long as the solver has this fault. Of a cost, they fail until it falls."""
    config, summary, name = run.config, run.summary, example["solver"]

    def written(noun: str, name: str) -> str:
        """An object is called by its name, under which the test must have it."""
        if f"{noun} {name}" not in config.get("objects", ()):
            return repr(config["solver"]["commands"].get(name, name) if noun == "solver" else name)
        return name if name.isidentifier() and not keyword.iskeyword(name) else f"your_{noun}"

    arguments, problem = [written("solver", name), "instance"], summary["problem"]
    if problem != registry.DEFAULT:
        arguments.append(f"problem={written('problem', problem)}")
    if scoring := {key: config[problem][key] for key in registry.glossary(problem).scoring_keys}:
        arguments.append(f"{problem}={scoring!r}")
    if name in TECHNIQUES:
        arguments.append(
            f"ea={ {key: value for key, value in config['ea'].items() if key not in _SWEEP_ONLY}!r}"
        )
    if example["kind"] == "timeout":
        arguments.append(f"timeout={config['solver']['timeout']}")
    if summary["against"] == "none" and summary["score_prefix"] != "seconds":
        arguments.append("against='none'")
    seeds = example["test_seeds"]
    if is_mean := seeds > 1:
        arguments.append("seed=seed")
    elif example["seed"] is not None:
        arguments.append(f"seed={example['seed']}")
    call = f"knapscape.score({', '.join(arguments)})"
    call = f"sum({call} for seed in range({seeds})) / {seeds}" if is_mean else call
    if summary["score_prefix"] == "seconds":
        check = f"{call}  # time this call"
    elif example["better"] is None:
        check = call if example["message"] else f"assert {call} < {example['score']!r}"
    else:
        better = example.get("mean_better", example["better"]) if is_mean else example["better"]
        # A call that failed must answer, and not with more than is possible.
        sign, side = (">=", "-") if summary["maximise"] != bool(example["message"]) else ("<=", "+")
        rounding = f" {side} {example['rounding']:.1g}" if example["rounding"] else ""
        check = f"assert {call} {sign} {better:.17g}{rounding}"
    title = re.sub(r"\W", "_", f"test_{name.rpartition('.')[2]}_{example['kind']}", flags=re.ASCII)
    return f"import knapscape\n\n\ndef {title}():\n    instance = {example['instance']!r}\n    {check}"


def closing_parts(run: Run) -> list[str]:
    """For the terminal: the examples, the test of the first, the map by size, and the finding."""
    parts = []
    for place, example in enumerate(run.summary["examples"]):
        if not example["shrunk"] and example["items"] > _MOST_PRINTED:
            parts.append(f"{title_of(example)} is in the report.")
            continue
        parts += [f"{title_of(example)}:", _indented(described(run, example))]
        if place == 0:
            parts += ["To paste into a test:", _indented(pasted_test(run, example))]
    for name in run.summary["counts"] if run.summary["instances"] else ():
        worst = run.table("instances", [name, "severity"]).groupby(name)["severity"].max()
        worst = worst.iloc[:: math.ceil(len(worst) / 12)]
        parts.append(aligned([[name, *map(number, worst.index)], ["severity", *map(number, worst)]]))
    return [*parts, worst_finding(run)]


def headline(run: Run) -> str:
    """For a list of runs."""
    summary = run.summary
    parts = [] if summary["severity"] is None else [f"severity {summary['severity']:.4g}"]
    if failed := failed_calls(summary):
        parts.append(counted(failed, "failed call"))
    return f"{summary['portfolio'][0]}: {', '.join(parts) if summary['examples'] else 'nothing found'}"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
