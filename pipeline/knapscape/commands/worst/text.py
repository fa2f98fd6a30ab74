"""What `worst` found, as plain text: its finding, and each example with a test to paste."""

import keyword
import re
from collections.abc import Mapping
from typing import Any

from knapscape.constraints.parameters import TECHNIQUES
from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.reporting.failures import failed_calls
from knapscape.reporting.tables import aligned, counted
from knapscape.solvers.solver import about_claims

Example = Mapping[str, Any]

_SWEEP_ONLY = ("runs", "shared_seeds", "auto")
_FAILURES = {
    "timeout": "times out",
    "crash": "crashes",
    "error": "raises an error",
    "invalid": "answers wrongly",
}


def number(value: float) -> str:
    """A severity or a score."""
    return f"{value:,.0f}" if value % 1 == 0 or abs(value) > 10**5 else f"{value:.5g}"


def yardstick(run: Run) -> str:
    """What the severity is, as a phrase."""
    summary = run.summary
    solver, against, unit = summary["portfolio"][0], summary["against"], summary["score_prefix"]
    if against == "none":
        return f"the seconds of {solver}" if unit == "seconds" else f"the number that {solver} returns"
    pair = [f"the {unit} of {name}" for name in (solver, "the optimum" if against == "optimum" else against)]
    high, low = pair[::-1] if summary["maximise"] else pair
    if (step := summary["shortfall_unit"]) is None:
        return f"{high} over {low}"
    return f"1 plus {high} minus {low}" + ("" if step == 1 else f", in units of {step:g}")


def worst_finding(run: Run) -> str:
    """How bad it gets, beside random instances. Or how much was tried in vain."""
    return f"{_finding(run)} {about_claims(run.summary['claims'])}".rstrip()


def _finding(run: Run) -> str:
    summary = run.summary
    solver, against, sampled = summary["portfolio"][0], summary["against"], summary["random"]
    tried = counted(summary["evaluations"], "instance") + (
        f" of up to {summary['sizes'][1]:,} items" if summary["sizes"] else ""
    )
    if not summary["examples"]:
        rival = "the optimum" if against == "optimum" else against
        runs = "timing" if summary["score_prefix"] == "seconds" else "confirmation"
        if summary["failures"]:
            return f"Nothing was confirmed: on {tried}, some calls failed, but none did so again."
        if summary["unconfirmed"] and not summary["stochastic"]:
            return f"Nothing was confirmed: on {tried}, {solver} fell behind {rival} only by rounding."
        if summary["unconfirmed"]:
            return (
                f"Of {tried}, {solver} fell behind {rival} in single runs on {summary['unconfirmed']:,} or "
                f"more, but fresh runs confirmed none. For a rare fault, raise search.{runs}_runs."
            )
        return (
            f"Nothing was found: on {tried}, {solver} never failed or fell behind {rival}. "
            "That is no proof. More search.generations, more items or larger numbers may find something."
        )
    failed = [
        f"{name} {_FAILURES[kind]} on {count:,}"
        for name, kinds in summary["failures"].items()
        for kind, count in kinds.items()
        if any((each["solver"], each["kind"]) == (name, kind) for each in summary["examples"])
    ]
    verdict = f"These are the costliest instances found for {solver}."
    if failed:
        verdict = "A solver failed."
    elif against != "none":
        verdict = f"{solver} can fall behind {'the optimum' if against == 'optimum' else against}."
    sentences = [verdict, f"The search tried {tried}."] + (
        ([f"{', and '.join(failed)} of them."]) if (failed) else []
    )
    if any(each["kind"] == "timeout" for each in summary["examples"]):
        sentences.append(f"A call times out after solver.timeout, {run.config['solver']['timeout']:g} s.")
    if summary["severity"] is not None:
        is_bound = not all(each["proved"] for each in summary["examples"] if each["kind"] == "worst")
        tie = "" if against == "none" else ", where 1 is a tie"
        highest = (("at least ") if (is_bound) else "") + number(summary["severity"])
        sentences.append(f"The highest severity, {yardstick(run)}, is {highest}{tie}.")
        if sampled["severity"] is not None:
            sentences.append(
                f"{counted(sampled['tried'], 'random instance')} reach {number(sampled['severity'])}."
            )
        if summary["shortfall_unit"]:
            sentences.append("A score can be zero or less, so no severity of this run is a ratio.")
        elif summary["predates_checks"] and against != "none":
            sentences.append("Where a score is zero or less, it is 1 plus the shortfall.")
        if is_bound:
            sentences.append("The optimum is not proved there, so the best known solution stands in for it.")
        if summary["stochastic"]:
            sentences.append(
                "Both figures are from fresh runs, and as the highest of several they err upwards."
            )
    return " ".join(sentences)


def title_of(example: Example) -> str:
    """A line to head the example."""
    items = counted(example["items"], "item")
    if example["kind"] in _FAILURES:
        return (
            f"The smallest instance found on which {example['solver']} {_FAILURES[example['kind']]} ({items})"
        )
    what = "worst case, shrunk" if example["kind"] == "worst" else "smallest counter-example found"
    return f"The {what} ({items})"


def described(run: Run, example: Example) -> str:
    """The instance, and the solver's answer beside the better one."""
    summary, seed = run.summary, "" if example["seed"] is None else f"seed = {example['seed']}\n"
    text = "".join(f"{key} = {value}\n" for key, value in example["instance"].items()) + seed
    if example["message"]:
        text += f"\n{example['solver']}: {example['message']}\n"
    is_one_call = "mean_score" in example or not summary["stochastic"]
    middle = "median" if summary["score_prefix"] == "seconds" else "mean"
    rows = [
        ["", summary["score_prefix"] if is_one_call else f"{middle} {summary['score_prefix']}", "solution"]
    ]
    rival = "best known" if not example["proved"] else summary["against"]
    for name, score, solution in (
        (example["solver"], example["score"], example["solution"]),
        (rival, example["better"], example["better_solution"]),
    ):
        if score is not None:
            rows.append([name, number(score), "" if solution is None else str(solution)])
    table = aligned([row[:2] for row in rows]).splitlines()
    lines = [f"{line}  {row[2]}".rstrip() for line, row in zip(table, rows, strict=True)]
    severity = [] if example["severity"] is None else [f"\nseverity = {number(example['severity'])}"]
    if severity and "mean_score" in example:
        means = " and ".join(
            number(example[key]) for key in ("mean_score", "mean_better") if example[key] is not None
        )
        severity.append(f"That is for the {middle}s of fresh runs, {means}. The table shows one call.")
    return "\n".join([text, *lines * (len(rows) > 1), *severity]).rstrip()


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
    arguments += (
        ([f"ea={ {key: config['ea'][key] for key in config['ea'] if key not in _SWEEP_ONLY}!r}"])
        if (name in TECHNIQUES)
        else []
    )
    arguments += ([f"timeout={config['solver']['timeout']}"]) if (example["kind"] == "timeout") else []
    if summary["against"] == "none" and summary["score_prefix"] != "seconds":
        arguments.append("against='none'")
    seeds = example.get("test_seeds", 30 if example["seed"] is not None and not example["message"] else 1)
    is_mean = seeds > 1
    arguments += (
        ["seed=seed"] if is_mean else (([f"seed={example['seed']}"]) if (example["seed"] is not None) else [])
    )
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
        rounding = f" {side} {example['rounding']:.1g}" if example.get("rounding") else ""
        check = f"assert {call} {sign} {better:.17g}{rounding}"
    title = re.sub(r"\W", "_", f"test_{name.rpartition('.')[2]}_{example['kind']}", flags=re.ASCII)
    return f"import knapscape\n\n\ndef {title}():\n    instance = {example['instance']!r}\n    {check}"


def closing_parts(run: Run) -> list[str]:
    """For the terminal: the examples, the test of the first, the map by size, and the finding."""
    parts = []
    for place, example in enumerate(run.summary["examples"]):
        parts += [f"{title_of(example)}:", _indented(described(run, example))]
        parts += (["To paste into a test:", _indented(pasted_test(run, example))]) if (place == 0) else []
    for name in run.summary["counts"] if run.summary["instances"] else ():
        worst = run.table("instances", [name, "severity"]).groupby(name)["severity"].max()
        worst = worst.iloc[:: -(-len(worst) // 12)]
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
