"""What `stress` found, as plain text."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from knapscape.folders.folder import Run
from knapscape.problems import registry
from knapscape.problems.shifts.shift import ITEMS, label_of
from knapscape.reporting.failures import failure_sentence
from knapscape.reporting.tables import counted, listed
from knapscape.solvers.solver import about_claims

Entry = Mapping[str, Any]
"""The figures of one point in a summary."""

_LEADING = 4
_LEFT_OUT = {
    "invalid": "they make instances invalid",
    "limit": "they cannot be reached within the limits of the numbers",
    "rival": "the rival failed, or too few samples were valid",
}
_REASONS, _LEAST_DIFFERENCE = 2, 0.02  # of a decision's share


def percent(share: float, sign: str = "+") -> str:
    """With two digits, such as "+0.84%" or "+15%"."""
    digits = min(max(1 - math.floor(math.log10(abs(100 * share))), 0), 6) if share else 0
    return f"{share:{sign if share else ''},.{digits}%}"


def _lead(entry: Entry, rival: str) -> str:
    if not entry["behind"]:
        return f"level with {rival}"
    return f"{percent(abs(entry['behind']), '')} {'behind' if entry['behind'] > 0 else 'ahead of'} {rival}"


def _either(parts: Sequence[str]) -> str:
    return ", or ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def is_behind_at_home(summary: Entry) -> bool:
    """Then a break is where it is much further behind."""
    return summary["home"]["resampled"]["standing"] == "behind"


def home_sentence(summary: Entry) -> str:
    """How the solver does on the user's data."""
    home, fresh, rival = summary["home"], summary["home"]["resampled"], summary["against"]
    data = "the problem's random instances" if home["is_random"] else "your data"
    failure = home["failure"] or fresh["failure"]
    where = data if home["failure"] else f"samples like {data}"
    failed = f"It already fails on {where} ({failure['message']}). " if failure else ""
    if home["behind"] is None:
        return failed.strip() or f"{rival} failed on {data}, so there is nothing to compare."
    standing = fresh["standing"] if home["standing"] == "open" else home["standing"]
    if standing == "open":
        figure = f" ({_lead(home, 'it')})" if home["behind"] else ""
        return f"{failed}{'Not told apart from' if figure else 'Level with'} {rival} on {data}{figure}."
    lead = _lead(home, rival)
    if fresh["behind"] is not None and fresh["standing"] not in (
        "open",
        "behind" if home["behind"] > 0 else "ahead",
    ):
        return f"{failed}{lead[0].upper()}{lead[1:]} on {data}, but {_lead(fresh, 'it')} on samples like it."
    if fresh["standing"] != "open" and not home["behind"]:
        return f"{failed}Level with {rival} on {data}, but {_lead(fresh, 'it')} on samples like it."
    return f"{failed}{'Already ' if standing == 'behind' else ''}{lead} on {data}."


def by_harm(breaks: Sequence[Entry]) -> list[Entry]:
    """Those without a failure: single shifts first, and then by how bad they get."""
    scored = [found for found in breaks if not found["failure"]]
    return sorted(scored, key=lambda found: (len(found["shifts"]), -(found["worst"] or found)["behind"]))


def _clauses(entries: Sequence[Entry]) -> list[str]:
    clauses = []
    for entry in entries:
        worst = entry.get("worst")
        rising = f", rising to {percent(worst['behind'])} at {shifts_text(worst)}" if worst else ""
        again = entry.get("held_again")
        end = f", but it held again at {label_of(tuple(again.items()))}" if again else ""
        clauses.append(f"{entry['text']} ({percent(entry['behind'])}{rising}{end})")
    return clauses


def finding(run: Run) -> str:
    """Home, any failures, and the gravest breaks."""
    summary = run.summary
    sentences, behind = [home_sentence(summary)], by_harm(summary["breaks"])
    if failing := [found for found in summary["breaks"] if found["failure"]]:
        causes = [f"{found['text']} ({found['failure']['kind']})" for found in failing]
        more = f", and under {len(causes) - _LEADING} more shifts" if len(causes) > _LEADING else ""
        sentences.append(f"It fails {_either(causes[:_LEADING])}{more}.")
    start = "Over twice as far behind" if is_behind_at_home(summary) else "Behind"
    if behind:
        sentences.append(f"{start} {_either(_clauses(behind[:_LEADING]))}.")
    elif not (failing or summary["held"] or summary["close"]):
        sentences.append("No shift could be tried.")
    elif not failing:
        sentences.append(f"No shift was confirmed to put it {start.lower()}.")
    if again := summary["again"]:
        still = sum(entry["is_broken"] for entry in again)
        sentences.insert(
            1, f"Of the {counted(len(again), 'break')} of {summary['earlier']}, {still} showed again."
        )
    return " ".join([f"{summary['solver']} was put under stress.", *sentences])


def further_sentences(run: Run) -> list[str]:
    """The other breaks, the shifts under which it held, and what limits the verdict."""
    summary, sentences = run.summary, []
    if rest := by_harm(summary["breaks"])[_LEADING:]:
        sentences.append(f"Also {_either(_clauses(rest))}.")
    if summary["held"]:
        verb = "was at most twice as far behind" if is_behind_at_home(summary) else "held"
        sentences.append(f"It {verb} at all values tried of {listed(_reaches(summary))}.")
    if summary["close"]:
        question = " whether it is twice as far behind" if is_behind_at_home(summary) else ""
        sentences.append(f"Too close to call{question} {_either(_clauses(summary['close']))}.")
    sentences.append(" ".join(filter(None, _qualifications(summary))))
    return list(filter(None, sentences))


def _reaches(summary: Entry) -> list[str]:
    """Each shift under which it held, and over what range. If that is on one side only, it starts at home."""
    ends: dict[str, list[float]] = {}
    for ((name, value),) in (entry["shifts"].items() for entry in summary["held"]):
        ends.setdefault(name, []).append(value)
    reaches = []
    for name, values in ends.items():
        low, *_, high = sorted([*values, round(summary["shift_homes"][name], 6)])
        reaches.append(f"{summary['item_noun'] if name == ITEMS else name} from {low:,.12g} to {high:,.12g}")
    return reaches


def _qualifications(summary: Entry) -> list[str]:
    home, sentences = summary["home"], []
    if summary["could_miss"] and summary["held"]:
        least = percent(summary["could_miss"], "")
        sentences.append(
            f"Where it held, a {'further ' * is_behind_at_home(summary)}loss below about {least} is not "
            "ruled out."
        )
    if scales := home["scales"]:
        factors = " to ".join(dict.fromkeys(f"{scale:,}" for scale in (scales[0], scales[-1])))
        sentences.append(
            f"Decimals were made whole, so the numbers here are {factors} times those of your files."
        )
    if len(candidates := summary["rival_candidates"]) > 1:
        sentences.append(f"The rival is the best at home of {listed(candidates)}.")
    if home["instances"] == 1:
        sentences.append(
            f"Home is a single instance. Every sample is drawn from its {summary['item_noun']}, so the "
            "findings hold for data like that one, and a small break could not be told from an accident of "
            "those."
        )
    elif home["instances_used"] < home["instances"]:
        sentences.append(
            f"Home is {home['instances_used']:,} of your {home['instances']:,} instances, chosen at random."
        )
    if home["failure"] or home["resampled"]["failure"]:
        sentences.append(
            "As it fails at home, no shift is blamed for a failure, and the figures leave failures out."
        )
    for why, lost in summary["left_out"].items():
        values = "; ".join(f"{name} at {_values_text(sorted(own))}" for name, own in lost.items())
        sentences.append(f"Left out, as {_LEFT_OUT[why]}: {values}.")
    if summary["untried"]:
        sentences.append(f"No value could be tried of {listed(summary['untried'])}.")
    if summary["problem"] not in registry.BUILT_IN and (summary["untried"] or "limit" in summary["left_out"]):
        sentences.append(
            "Shifts keep to the bounds and counts of the problem's fields, which the keys fields.* widen."
        )
    return [*sentences, about_claims(summary["claims"]), failure_sentence(summary)]


def _values_text(values: Sequence[float]) -> str:
    if len(values) > 3:
        return f"{len(values)} values from {values[0]:,g} to {values[-1]:,g}"
    return listed([f"{value:,g}" for value in values])


def reasons(summary: Entry, found: Entry) -> list[str]:
    """The failure of a break, or the decisions in which the solver is furthest from its rival."""
    if found["failure"]:
        return [found["failure"]["message"]]
    at_home = {own["name"]: own for own in summary["home"]["decisions"]}

    def weight(own: Entry) -> float:
        """A difference counts more if it has grown, and if it is something that the solver does."""
        now, before = (entry["solver"] - entry["rival"] for entry in (own, at_home[own["name"]]))
        return (abs(now) + abs(now - before)) * (1 if now > 0 else 0.25)

    differing = [
        own
        for own in found["decisions"]
        if own["name"] in at_home and abs(own["solver"] - own["rival"]) >= _LEAST_DIFFERENCE
    ]
    return [
        f"{own['name']}: {own['solver']:.0%}, and {own['rival']:.0%} for {summary['against']} "
        f"(at home {at_home[own['name']]['solver']:.0%} and {at_home[own['name']]['rival']:.0%})"
        for own in sorted(differing, key=weight, reverse=True)[:_REASONS]
    ]


def shifts_text(entry: Entry) -> str:
    """As the keys of a point are spelt in the tables."""
    return label_of(tuple(entry["shifts"].items()))


def shift_meanings(summary: Entry) -> dict[str, str]:
    """For each shift that was followed, one of its values and the words for that."""
    entries = [*summary["breaks"], *summary["close"], *summary["held"]]
    alone = {next(iter(own["shifts"])): own for own in entries if len(own["shifts"]) == 1}
    return {
        shifts_text(alone[name]): re.sub(" or (less|more)$", "", alone[name]["text"])
        for name in summary["shift_homes"]
        if name in alone
    }


def verdict_again(entry: Entry) -> str:
    """On a break of an earlier run."""
    if entry["is_broken"]:
        return "still fails" if entry["failure"] else "still behind"
    if entry["behind"] is None:
        return "left out"
    if entry["behind"] > 0:
        return "too close to call"
    return "mended" if (entry["high"] or 0) <= 0 else "about level"


def _figure(entry: Entry) -> str:
    if entry["behind"] is None:
        return f"it fails ({entry['failure']['kind']})" if entry["failure"] else "no figure"
    interval = "" if entry["low"] is None else f" [{percent(entry['low'])}, {percent(entry['high'])}]"
    return f"{percent(entry['behind'])}{interval} on {counted(entry['samples'], 'sample')}"


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    summary, lines = run.summary, []
    for place, found in enumerate(summary["breaks"]):
        worst = found["worst"] and f"; {percent(found['worst']['behind'])} at {shifts_text(found['worst'])}"
        lines.append(f"Break {place}, {shifts_text(found)}: {_figure(found)}{worst or ''}")
        lines += [f"    {why}" for why in reasons(summary, found)]
    again = [
        f"Earlier break {shifts_text(own)}: {verdict_again(own)}, {_figure(own)}" for own in summary["again"]
    ]
    return [finding(run), *further_sentences(run), "\n".join(again), "\n".join(lines)]


def headline(run: Run) -> str:
    """For a list of runs."""
    summary = run.summary
    return f"{summary['solver']}: {counted(len(summary['breaks']), 'break')}. {home_sentence(summary)}"
