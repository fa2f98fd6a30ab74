"""The curve of each shift, and home drawn beside each break."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from knapscape.problems.fields.base import correlation
from knapscape.reporting.style import INK, MUTED, add_legend, panels, sample, short
from knapscape.reporting.subject import titled_panels

Instance = Mapping[str, np.ndarray]

_CURVE, _BREAK = "#332288", "#CC3311"
_MOST_DOTS, _BINS = 1500, 100


def curves(table: pd.DataFrame, homes: Mapping[str, float], jagged: Sequence[str], level: float) -> Figure:
    """A panel for each shift in `homes`, from the rows of shifts.parquet that have it alone.

    Breaks lie above the share `level`.
    """
    applied = table[list(homes)].notna()
    home = table[table["shifts"] == "home"]
    figure, axes = titled_panels(list(homes))
    for panel, (name, usual) in zip(axes, homes.items(), strict=True):
        alone = table[applied[name] & ~table["shifts"].str.contains(",")]
        rows = pd.concat([alone, home.assign(**{name: usual})]).sort_values(name)
        values, behind = rows[name].to_numpy(), 100 * rows["behind"].to_numpy(float)
        reach = np.nan_to_num(100 * rows["high"].to_numpy(float) - behind)
        panel.axhline(0, color=INK, linewidth=0.7)
        is_home = (rows["shifts"] == "home").to_numpy()
        style = ".:" if name in jagged else ".-"
        panel.errorbar(values, np.where(is_home, np.nan, behind), reach, fmt=style, color=_CURVE, linewidth=1)
        panel.errorbar(values[is_home], behind[is_home], reach[is_home], fmt="s", color=MUTED, markersize=4)
        is_break, has_failed = rows["break"].notna().to_numpy(), rows["failures"].to_numpy() > 0
        panel.plot(values[is_break], behind[is_break], "o", color=_BREAK, zorder=3)
        panel.plot(
            values[has_failed],
            np.ones(has_failed.sum()),
            "x",
            color=_BREAK,
            clip_on=False,
            in_layout=False,
            transform=panel.get_xaxis_transform(),
        )
        if level:
            panel.axhline(100 * level, color=_BREAK, linewidth=0.7, linestyle=":")
        low, high = np.nanmin([*behind, 0]), np.nanmax([*behind, 100 * level])
        if high > low:  # one wide interval must not flatten the curve
            panel.set_ylim(
                max(panel.get_ylim()[0], 1.5 * low - high / 2), min(panel.get_ylim()[1], 1.5 * high - low / 2)
            )
        panel.axvline(usual, color=MUTED, linestyle="--", linewidth=0.8)
        if len(values) and values.min() > 0 and values.max() > 15 * values.min():
            panel.set_xscale("log")
            panel.xaxis.set_major_locator(
                LogLocator(subs=(1, 3) if values.max() < 50 * values.min() else (1,))
            )
            panel.xaxis.set(
                major_formatter=FuncFormatter(lambda value, _: f"{value:,g}"), minor_locator=NullLocator()
            )
    figure.supylabel("Behind the rival (%)", fontsize="medium")
    add_legend(
        figure,
        {},
        Line2D([], [], color=MUTED, linestyle="--", marker="s", label="Home"),
        Line2D([], [], color=_BREAK, marker="o", linestyle="", label="The least break"),
        Line2D([], [], color=_BREAK, marker="x", linestyle="", label="The solver failed"),
        *(
            [Line2D([], [], color=_BREAK, linestyle=":", label="Twice as far behind as at home")]
            if level
            else []
        ),
    )
    return figure


def beside_home(
    home: Sequence[Instance],
    broken: Sequence[Instance],
    graphs: Sequence[str],
    shifts: Sequence[str],
    title: str,
    nouns: str,
) -> Figure | None:
    """The distribution that has moved most, and one sample of each. None if instances hold no lists."""
    at_home, shifted = ([_lists_of(own, graphs) for own in instances] for instances in (home, broken))
    if not at_home[0]:
        return None
    pooled = {
        key: [np.concatenate([own[key] for own in side]) for side in (at_home, shifted)] for key in at_home[0]
    }
    moved = max(pooled, key=lambda key: scipy.stats.ks_2samp(*pooled[key], method="asymp").statistic)
    figure, (together, *axes) = panels(1, 3, 2.7)
    figure.suptitle(short(title, 90), x=0.01, ha="left", fontsize="large")
    _histograms(together, moved, *pooled[moved])
    together.set_ylabel(f"{nouns.capitalize()} (%)")
    linked = [key for key, values in at_home[0].items() if len(values) == len(at_home[0][moved])]
    keys = linked[:2] if moved in linked[:2] else [linked[0], moved]
    if any(name.endswith(("order", "runs")) for name in shifts):
        keys = [max(linked, key=lambda key: correlation(shifted[0][key][1:], shifted[0][key][:-1]))]
    if len(keys) > 1:
        axes[1].sharex(axes[0])
    axes[1].sharey(axes[0])
    for panel, side, lists, instance, colour in zip(
        axes, ("Home", "Break"), (at_home[0], shifted[0]), (home[0], broken[0]), (MUTED, _BREAK), strict=True
    ):
        _one_sample(panel, lists, keys, colour)
        singles = [f"{key} {value:,.6g}" for key, value in instance.items() if not np.ndim(value)]
        panel.set_title(f"{side}: {short(', '.join([f'{len(lists[moved]):,} {nouns}', *singles[:1]]), 34)}")
    return figure


def _lists_of(instance: Instance, graphs: Sequence[str]) -> dict[str, np.ndarray]:
    """One number for each item, by what it means."""
    lists = {}
    for key, value in instance.items():
        if key in graphs:
            lists[f"degree in {key}"] = value.sum(axis=1)
        elif np.ndim(value) == 2 and value.shape[1] == 2:
            lists |= {f"{key} x": value[:, 0], f"{key} y": value[:, 1]}
        elif np.ndim(value) in (1, 2) and np.size(value):
            lists[key] = np.atleast_2d(value).mean(axis=0)
    return {key: values.astype(float) for key, values in lists.items()}


def _histograms(panel: Axes, key: str, home: np.ndarray, broken: np.ndarray) -> None:
    both = np.concatenate([home, broken])
    low, width = both.min(), np.ptp(both)
    edges: Any = _BINS // 3
    if not (both % 1).any():  # bars of unequally many whole numbers would look ragged
        step = np.ceil((width + 1) / (_BINS if width <= _BINS else edges))
        edges = np.arange(low - 0.5, low + width + step, step)
    edges = np.histogram_bin_edges(both, edges)
    panel.hist(home, edges, weights=np.full(len(home), 100 / len(home)), color=MUTED, alpha=0.5, label="Home")
    weights = np.full(len(broken), 100 / len(broken))
    panel.hist(broken, edges, weights=weights, histtype="step", color=_BREAK, label="Break")
    panel.set(xlabel=short(key), title="All samples")
    panel.legend()


def _one_sample(panel: Axes, lists: Mapping[str, np.ndarray], keys: Sequence[str], colour: str) -> None:
    up = lists[keys[-1]]
    across, dots = lists[keys[0]] if len(keys) > 1 else np.arange(len(up)), sample(len(up), _MOST_DOTS)
    panel.scatter(across[dots], up[dots], 10 if len(up) < 300 else 3, colour, linewidths=0)
    panel.scatter(across[0], up[0], 22, "none", marker="s", edgecolors=INK)
    panel.set(xlabel=short(keys[0]) if len(keys) > 1 else "Place in the order", ylabel=short(keys[-1]))
