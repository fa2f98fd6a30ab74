"""The critical-difference diagram and the performance profile."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from knapscape.arrays import Floats
from knapscape.reporting.style import INK, add_legend, colours, panels, short


def untold_stretches(names: list[str], told_apart: Collection[frozenset[str]]) -> list[tuple[int, int]]:
    """The first and the last place of each longest stretch of `names` in which no pair is `told_apart`."""
    stretches: list[tuple[int, int]] = []
    for first in range(len(names)):
        last = first
        while last + 1 < len(names) and not any(
            frozenset((name, names[last + 1])) in told_apart for name in names[first : last + 1]
        ):
            last += 1
        if last > first and (not stretches or last > stretches[-1][1]):
            stretches.append((first, last))
    return stretches


def _palette(shown: Collection[str], portfolio: Sequence[str]) -> dict[str, str]:
    """The colours of the rest of the page, unless two of the `shown` solvers would share one."""
    palette = colours(portfolio)
    return palette if len({palette[name] for name in shown}) == len(shown) else colours(list(shown))


def critical_differences(
    ranks: Mapping[str, float], told_apart: Collection[frozenset[str]], portfolio: Sequence[str]
) -> Figure:
    """The solvers on a line of mean `ranks`, which must rise. A bar joins those that are not `told_apart`."""
    names, values = list(ranks), list(ranks.values())
    bars, half = untold_stretches(names, told_apart), math.ceil(len(names) / 2)
    depth = 0.4 * len(bars) + half + 0.6
    figure, [axes] = panels(1, 1, 0.9 + 0.25 * depth)
    low, high = math.floor(values[0]), max(math.ceil(values[-1]), math.floor(values[0]) + 1)
    margin, palette = 0.03 * (high - low), _palette(names, portfolio)
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < half
        row = 0.4 * len(bars) + 1 + (place if is_left else len(names) - 1 - place)
        end = low - margin if is_left else high + margin
        axes.plot([rank, rank, end], [0, row, row], color=palette[name], linewidth=1.2, clip_on=False)
        axes.text(
            end, row, f" {short(name, 32)} ({rank:.2f}) ", ha="right" if is_left else "left", va="center"
        )
    for row, (first, last) in enumerate(bars, 1):
        ends = [values[first] - margin / 4, values[last] + margin / 4]
        axes.plot(ends, [0.4 * row] * 2, color=INK, linewidth=3, solid_capstyle="butt", zorder=3)
    axes.set(xlim=(low - margin, high + margin), ylim=(depth, 0), yticks=[], xlabel="Mean rank")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
    return figure


def shortfalls(scores: Floats, maximise: bool) -> tuple[Floats, bool]:
    """How far each of scores[instances, solvers] is from its instance's best, and whether those are ratios.

    They are differences unless all scores are positive. A failure is infinitely far.
    """
    best = (np.fmax if maximise else np.fmin).reduce(scores, axis=1, keepdims=True)
    are_ratios = not (scores <= 0).any()
    if are_ratios:
        return np.nan_to_num(best / scores if maximise else scores / best, nan=np.inf), True
    return np.nan_to_num(abs(scores - best), nan=np.inf), False


def performance_profile(
    distances: Mapping[str, Floats], are_ratios: bool, portfolio: Sequence[str]
) -> Figure:
    """For each solver, the share of instances on which it is within a distance of the best."""
    figure, [axes] = panels(1, 1, 3.8)
    start, palette = float(are_ratios), _palette(distances, portfolio)
    furthest = max(own[np.isfinite(own)].max(initial=start) for own in distances.values())
    end = start + 1.05 * ((furthest - start) or 0.01)
    for (name, own), dashes in zip(distances.items(), itertools.cycle(["-", "--", "-.", ":"]), strict=False):
        steps = np.unique(
            [start, *np.quantile(np.minimum(own, end), np.linspace(0, 1, 2001), method="lower"), end]
        )
        shares = np.searchsorted(np.sort(own), steps, "right") / len(own)
        axes.step(steps, 100 * shares, where="post", color=palette[name], linestyle=dashes, label=short(name))
    title = "Ratio to the best solver's score" if are_ratios else "Difference from the best solver's score"
    axes.set(xlabel=title, ylabel="Instances within it (%)", xlim=(start, end), ylim=(0, 102))
    add_legend(figure, {}, *axes.lines)
    return figure
