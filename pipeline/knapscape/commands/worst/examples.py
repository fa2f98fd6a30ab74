"""An example of `worst` as plain text: the instance, both answers, why they differ, and a test to paste."""

import keyword
import math
import re
from collections.abc import Mapping
from typing import Any

from knapscape.constraints.parameters import TECHNIQUES
from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.reporting.tables import aligned, counted_in

Example = Mapping[str, Any]

_SWEEP_ONLY = ("runs", "shared_seeds", "auto")
FAILURES = {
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


def estimate(figures: Mapping[str, Any]) -> str:
    """The `severity`. Where that is a mean, two standard errors follow, and decide its digits."""
    if not (error := figures.get("standard_error")):
        return number(figures["severity"])
    digits = min(max(1 - math.floor(math.log10(2 * error)), 0), 6)
    return f"{figures['severity']:,.{digits}f} ± {2 * error:,.{digits}f}"


def title_of(run: Run, example: Example) -> str:
    """A line to head the example."""
    items = counted_in(example["items"], run.summary["item_noun"])
    if example["kind"] in FAILURES:
        return (
            f"The smallest instance found on which {example['solver']} {FAILURES[example['kind']]} ({items})"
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
        rows[0][2] *= any(row[2] for row in rows[1:])
        table = aligned([row[:2] for row in rows]).splitlines()
        lines += [f"{line}  {row[2]}".rstrip() for line, row in zip(table, rows, strict=True)]
    if example["severity"] is not None:
        is_bound = summary["against"] == "optimum" and not example["proved"]
        lines.append(f"\nseverity {'≥' if is_bound else '='} {number(example['severity'])}")
        if "mean_score" in example:
            means = [
                number(example[key]) for key in ("mean_score", "mean_better") if example[key] is not None
            ]
            lines.append(
                f"That is for the {middle}s of fresh runs, {' and '.join(means)}. The table shows one call."
            )
    return "\n".join(lines).rstrip()


def why(run: Run, example: Example) -> list[str]:
    """Sentences on what each answer is, where the solver went wrong, and what that depends on."""
    solver, rival = example["solver"], run.summary["against"] if example["proved"] else "best known"
    answers = (solver, example["answer"]), (rival, example["better_answer"])
    sentences = [f"{name}: {words}." for name, words in answers if words]
    if mistake := example["mistake"]:
        sentences.append(
            f"The optimum is out of reach after step {mistake['step']} of {solver}: {mistake['text']}."
        )
    if (cause := example["depends_on"]) and cause["kind"] == "tie":
        sentences.append(
            "This case depends on a tie or an exact fit, or very nearly one: if the numbers move by up to "
            f"{cause['move']:.2g}, the severity can fall to {number(cause['severity'])}."
        )
    elif cause:
        sentences.append(
            f"This case depends on rounding, or on the size of its numbers: if they are {cause['factor']:,} "
            f"times as large, the severity is {number(cause['severity'])}."
        )
    return sentences


def pasted_test(run: Run, example: Example) -> str:
    """A few lines that fail as long as the solver has this fault. Of a cost, they fail until it falls.

    For a band, they pass as long as the cost lies in it.
    """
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
    elif example["kind"] == "band":
        check = f"assert {summary['band']['low']!r} <= {call} <= {summary['band']['high']!r}"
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
