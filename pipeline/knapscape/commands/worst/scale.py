"""How the worst case depends on size, for a reader: the worst of each size, and whether it lasts."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knapscape.commands.worst.examples import estimate, number
from knapscape.reporting.tables import aligned, listed

Ladder = Mapping[str, Any]
"""As `summary.json` has it under `lasting`."""

_COLUMNS = 20


def by_size_rows(sizes: Mapping[str, Sequence[Mapping[str, Any]]], nouns: str) -> Iterator[str]:
    """For the terminal. Where there are many sizes, a column has the worst of several."""
    for axis, rows in sizes.items():
        if axis == "items" and "optimum" in sizes:
            continue
        step = math.ceil(len(rows) / _COLUMNS)
        groups = [rows[start : start + step] for start in range(0, len(rows), step)]
        spans = ["-".join(dict.fromkeys(f"{row['size']:g}" for row in (own[0], own[-1]))) for own in groups]
        worst = [max(own, key=lambda row: row["severity"]) for own in groups]
        lines = [
            [nouns if axis == "items" else axis, *spans],
            [
                "severity",
                *("≥" * (not row["proved"]) + number(float(f"{row['severity']:.4g}")) for row in worst),
            ],
        ]
        if any(row["standard_error"] for row in worst):
            lines.append(["±", *(f"{2 * row['standard_error']:.2g}" for row in worst)])
        if axis == "optimum":
            lines.insert(1, ["solver", *(number(row["score"]) for row in worst)])
        for start in range(1, len(spans) + 1, _COLUMNS // 2):
            yield aligned([[line[0], *line[start : start + _COLUMNS // 2]] for line in lines])


def about_lasting(summary: Mapping[str, Any]) -> Iterator[str]:
    """The sentences of the finding."""
    ladders, nouns = summary["lasting"], summary["item_noun"]
    for ladder in ladders:
        first, last, trend = ladder["sizes"][0], ladder["sizes"][-1], ladder["trend"]
        ratio = estimate(last)
        ratio += "" if last["proved"] or trend == "fades" else " or more"
        reached = f"{ratio} on {last['items']:,} {nouns}{_with_grown(ladder)}"
        if ladder["kind"] == "range":
            if trend == "grows":
                yield (
                    f"It grows with the numbers' range, with no bound in sight: to {ratio} where the large "
                    f"ones are {last['k']:,} times as large."
                )
            elif len(ladders) == 1 and trend != "unknown":
                yield "No wider range of numbers was found to make it grow without bound."
        elif trend == "unknown":
            if ladder is ladders[0]:
                cause = ladder["end"] or f"The scores vary too much to tell: repeated, it has {reached}"
                yield f"Whether it lasts on large instances is not known. {cause}."
            elif not ladder["end"]:
                yield f"Another recipe has {reached}, but its scores vary too much to show a trend."
        elif trend == "grows":
            yield f"It grows with the number of {nouns}, with no bound in sight: to {reached}."
        elif ladder["kind"] == "lasting":
            if trend != "fades":
                rising = ", and it is still rising" * (trend == "rises")
                yield f"At larger sizes, the highest found that lasts is {reached}{rising}."
        elif trend == "fades":
            known = "" if last["proved"] else ", as far as the best known solutions show"
            yield f"Repeated, the worst case fades to {reached}{known}."
        elif trend == "rises":
            yield f"Repeated, the worst case reaches {reached}, and is still rising."
        elif last["severity"] - 1 < 0.95 * (first["severity"] - 1):
            yield f"Repeated, the worst case falls, and then holds at {reached}."
        else:
            yield f"Repeated, the worst case holds at {reached}."
    yield from _beyond_the_search(summary)


def _beyond_the_search(summary: Mapping[str, Any]) -> Iterator[str]:
    """A recipe's smaller instances may be worse than both its largest and all that the search has kept."""
    shown = [ladder["sizes"] for ladder in worth_showing(summary["lasting"]) if ladder["cuts"]]
    if shown and not summary["stochastic"]:
        top = max((size for sizes in shown for size in sizes), key=lambda size: size["severity"])
        if top["severity"] > max(summary["severity"], *(sizes[-1]["severity"] for sizes in shown)):
            ratio = estimate(top) + ("" if top["proved"] else " or more")
            yield f"On {top['items']:,} {summary['item_noun']}, a recipe goes higher, to {ratio}."


def scaled_higher(summary: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The worst size of any recipe that is shown, if it lies above the run's severity."""
    first = -1 if summary["stochastic"] else 0  # the highest of several means would be high by luck
    sizes = [size for ladder in worth_showing(summary["lasting"]) for size in ladder["sizes"][first:]]
    top = max(sizes, key=lambda size: size["severity"], default=None)
    if not top or summary["severity"] is None:
        return None
    noise = 2 * math.hypot(top["standard_error"] or 0, summary["standard_error"] or 0)
    return top if top["severity"] - summary["severity"] > noise + 1e-4 else None


def _with_grown(ladder: Ladder) -> str:
    """The single numbers that grow with the items, at the last size."""
    k = ladder["sizes"][-1]["k"]
    grown = [f"{key} = {number(k * ladder['instance'][key])}" for key in ladder["grown"] if ladder["cuts"]]
    return f" with {listed(grown)}" if grown else ""


def worth_showing(ladders: Sequence[Ladder]) -> list[Ladder]:
    """The worst case, and those that do not fade. A wider range is news only if it grows."""
    lasts = ("holds", "rises", "grows", "unknown")
    trends = {"worst": (*lasts, "fades"), "lasting": lasts, "range": ("grows",)}
    told = [ladder for ladder in ladders if not (ladder["trend"] == "unknown" and ladder["end"])]
    return [ladder for ladder in told if ladder["trend"] in trends[ladder["kind"]]]


def recipe_text(ladder: Ladder) -> str:
    """Such as "sizes: k × 6, then 2k × 10; capacity: 16"."""
    instance, grown, parts = ladder["instance"], ladder["grown"], []
    if keys := ladder["repeated"]:
        items = [", ".join(map(str, own)) for own in zip(*(instance[key] for key in keys), strict=True)]
        items = [f"({item})" if keys[1:] else item for item in items]
        blocks = []
        for motif, times in _blocks(items, ladder["cuts"]):
            runs = [(item, len(list(run))) for item, run in itertools.groupby(motif)]
            text = ", ".join(
                f"{count} × {item}" if count > 2 else ", ".join([item] * count) for item, count in runs
            )
            blocks.append(f"{_times(times)} × {f'[{text}]' if motif[1:] else text}")
        parts.append(f"{listed(keys)}: {', then '.join(blocks)}")
    for key, value in instance.items():
        if key not in keys:
            parts.append(f"{key}: {_expression(value, grown.get(key)).replace(' * k', 'k')}")
    return "; ".join(parts)


def recipe_function(ladder: Ladder) -> str:
    """Python that makes the instance for any k."""
    lines = []
    for key, value in ladder["instance"].items():
        text = _expression(value, ladder["grown"].get(key))
        if key in ladder["repeated"]:
            blocks = _blocks(value, ladder["cuts"])
            text = " + ".join(f"{motif} * {'k' if times == 1 else f'{times} * k'}" for motif, times in blocks)
        lines.append(f'        "{key}": {text},')
    return "\n".join([f"def {ladder['kind']}_case(k):", "    return {", *lines, "    }"])


def _blocks(items: list[Any], cuts: Sequence[int]) -> list[tuple[list[Any], int]]:
    """Each stretch as its shortest motif, and how often that comes. Equal neighbours are joined."""
    blocks: list[tuple[list[Any], int]] = []
    for start, end in itertools.pairwise([0, *cuts]):
        own = items[start:end]
        length = next(size for size in range(1, len(own) + 1) if own == own[:size] * (len(own) // size))
        motif, times = own[:length], len(own) // length
        if blocks and blocks[-1][0] == motif:
            times += blocks.pop()[1]
        blocks.append((motif, times))
    return blocks


def _expression(value: Any, least: float | None) -> str:
    """`value`, in which the numbers from `least` on are multiplied by k."""
    if least is None:
        return repr(value)
    if isinstance(value, list):
        return f"[{', '.join(_expression(own, least) for own in value)}]"
    return f"{value} * k" if value >= least else repr(value)


def _times(count: int) -> str:
    return "k" if count == 1 else f"{count}k"
