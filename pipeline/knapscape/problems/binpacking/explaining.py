"""A packing for a reader: in words, as a drawing, and where it went wrong."""

from collections import Counter
from typing import Any

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.problems.binpacking.optimum import fit
from knapscape.problems.problem import Mistake

_MOST_LABELLED = 30  # bins
_STEPS = 20_000_000


def in_words(sizes: Integers, packing: Integers) -> str:
    """Such as "3 bins: 2 × [6 + 6], [51]"."""
    bins = Counter(" + ".join(map(str, sizes[packing == number].tolist())) for number in np.unique(packing))
    loads = ", ".join(f"[{held}]" if count == 1 else f"{count} × [{held}]" for held, count in bins.items())
    return f"{_bins_text(bins.total())}: {loads}"


def loads_in_words(sizes: Integers, packing: Integers) -> str:
    """Such as "3 bins, with the loads 51, 2 × 12"."""
    loads = Counter(np.bincount(np.unique(packing, return_inverse=True)[1], sizes).astype(int).tolist())
    texts = [f"{count} × {load}" if count > 1 else str(load) for load, count in sorted(loads.items())[::-1]]
    return f"{_bins_text(loads.total())}, with the loads {', '.join(texts)}"


def _bins_text(count: int) -> str:
    return "1 bin" if count == 1 else f"{count:,} bins"


def draw(axes: Any, sizes: Integers, capacity: int, solution: Any) -> None:
    """A column for each bin. The items of a small instance show their sizes."""
    from matplotlib.colors import to_rgba_array
    from matplotlib.ticker import MaxNLocator

    bins = np.arange(len(sizes)) if solution is None else np.unique(solution, return_inverse=True)[1]
    bottoms, count = _bottoms(sizes, bins), bins.max() + 1
    if count > _MOST_LABELLED or axes.get_subplotspec().get_gridspec().ncols > 2:
        shades = to_rgba_array(["C0"] * len(sizes), np.linspace(1, 0.3, len(sizes)))
        width = min(12, 110 / count)
        axes.vlines(bins, bottoms + 0.01 * capacity, bottoms + sizes, colors=shades, linewidth=width)
    else:
        shades = to_rgba_array(["C0"] * len(sizes), np.linspace(0.45, 0.12, len(sizes)))
        axes.bar(bins, sizes, 0.85, bottoms, color=shades, edgecolor="white", linewidth=0.6)
        is_upright = count * len(str(sizes.max())) > 45
        for number, bottom, size in zip(bins, bottoms, sizes.tolist(), strict=True):
            if size >= capacity * (0.025 * len(str(size)) if is_upright else 0.045):
                style = {"ha": "center", "va": "center", "fontsize": 7, "rotation": 90 * is_upright}
                axes.text(number, bottom + size / 2, size, **style)
    axes.axhline(capacity, color="black", linewidth=0.6)
    title = "Item" if solution is None else _bins_text(count)
    axes.set(xlabel=title, ylabel="Load", ylim=(0, 1.04 * capacity))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.grid(False)


def first_mistake(
    sizes: Integers, capacity: int, packing: Integers, fewest: int, is_sorting: bool
) -> Mistake | None:
    """The first item after which the rest do not fit into the `fewest` bins. None if that is hard to tell.

    A solver that `is_sorting` takes the largest item first.
    """
    order = np.argsort(-sizes, kind="stable") if is_sorting else np.arange(len(sizes))
    bins = np.unique(packing, return_inverse=True)[1]
    reached, lost = 0, len(sizes)  # so many items can be placed as the solver does, and so many cannot
    while lost - reached > 1:
        middle = (reached + lost) // 2
        loads = np.bincount(bins[order[:middle]], sizes[order[:middle]]).astype(np.int64)
        loads, rest = loads[loads > 0], -np.sort(-sizes[order[middle:]])
        left = 0
        if len(loads) <= fewest:
            room = capacity - np.append(loads, np.zeros(fewest - len(loads), np.int64))
            spare = room[room >= rest[-1]].sum() - rest.sum()
            left = fit(rest, spare, _STEPS, room, np.empty_like(rest)) if spare >= 0 else 0
        if left < 0:
            return None
        reached, lost = (middle, lost) if left else (reached, middle)
    item, before = order[reached], order[:reached]
    held = " + ".join(map(str, sizes[before][bins[before] == bins[item]].tolist()))
    where = f"bin {bins[item]}, which holds {held}" if held else f"a new bin, number {bins[item]}"
    point = float(bins[item]), float(_bottoms(sizes, bins)[item] + sizes[item] / 2)
    return Mistake(lost, f"it puts an item of {sizes[item]} into {where}", point)


def _bottoms(sizes: Integers, bins: Integers) -> Floats:
    """The load of each item's bin before it arrives."""
    loads, bottoms = np.zeros((2, len(sizes)))
    for item, chosen in enumerate(bins.tolist()):
        bottoms[item], loads[chosen] = loads[chosen], loads[chosen] + sizes[item]
    return bottoms
