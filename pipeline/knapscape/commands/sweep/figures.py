"""Figures of a sweep. Figure numbers are those of Liefooghe and Malan (2023)."""

from collections.abc import Mapping, Sequence
from itertools import compress, cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from knapscape.commands.sweep.ranks import Ranks
from knapscape.constraints.parameters import LANDSCAPE, STRATEGIES, TECHNIQUES
from knapscape.reporting.style import FAINT, INK, MUTED, add_legend, budget_axis, colours, panels, short

# Lines that lie on top of each other, or are printed in grey, stay apart by their dashes and hollow markers.
_MARKERS = {"LP": "o", "QP": "s", "FR": "^", "BO": "v", "RS": "x", "LA": "D", "trees": "P", "auto": "*"}
_SPARE_MARKERS = "<>dhpX"
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.6)), (0, (4, 1.5, 1, 1.5)), (0, (2.5, 2.5)))
_LUMA = (0.299, 0.587, 0.114)  # how bright red, green and blue look


def _lines(strategies: Sequence[str]) -> list[dict[str, Any]]:
    """How each strategy is drawn. A later line is thinner, so that an earlier one shows beneath it."""
    spare, widths = cycle(_SPARE_MARKERS), np.linspace(2.4, 1.2, len(strategies))
    return [
        {
            "color": colour,
            "linestyle": dashes,
            "linewidth": width,
            "marker": _MARKERS.get(name) or next(spare),
            "markersize": 2.5 + 1.5 * width,
            "markerfacecolor": "none",
            "label": short(name),
        }
        for (name, colour), width, dashes in zip(
            colours(strategies).items(), widths, cycle(_DASHES), strict=False
        )
    ]


def _curves(axes: Axes, ranks: Ranks, values: np.ndarray) -> None:
    """Draw values [budgets, strategies]."""
    for curve, line in zip(values.T, _lines(ranks.strategies), strict=True):
        axes.plot(ranks.budgets, curve, **line)
    budget_axis(axes, ranks.budgets)


def _keys(strategies: Sequence[str]) -> list[Line2D]:
    return [Line2D([], [], **line) for line in _lines(strategies)]


def performance(ranks: Ranks, published: Mapping[int, Mapping[str, Sequence[float]]] | None = None) -> Figure:
    """Figures 1 and 4. `published` gives mean rank, best % and worst % by budget and strategy, to mark."""
    figure, axes = panels(1, 3, 3.6)
    palette, keys = colours(ranks.strategies), _keys(ranks.strategies)
    _curves(axes[0], ranks, ranks.rank.mean(axis=0))
    for strategy, colour in palette.items():
        means = [ranks.mean_rank(budget, strategy) for budget in ranks.budgets]
        low, high = [mean.low for mean in means], [mean.high for mean in means]
        axes[0].fill_between(ranks.budgets, low, high, color=colour, alpha=0.15, linewidth=0)
    axes[0].set(title="Mean rank (lower is better)", ylim=(0.85, len(palette) + 0.15))
    for panel, flags, word in ((axes[1], ranks.best, "best"), (axes[2], ranks.worst, "worst")):
        _curves(panel, ranks, 100 * flags.mean(axis=0))
        panel.set(title=f"Among the {word} (% of instances)", ylim=(-4, 104))
    if published:
        ring: dict[str, Any] = {
            "marker": "o",
            "markersize": 8,
            "markerfacecolor": "none",
            "markeredgewidth": 1.4,
        }
        for budget, rows in published.items():
            for strategy, values in rows.items():
                for panel, value in zip(axes, values, strict=True):
                    panel.plot([budget], [value], color=palette[strategy], **ring)
        keys.append(Line2D([], [], color=INK, linestyle="", label="Published", **ring))
    add_legend(figure, {}, *keys)
    return figure


def gaps(ranks: Ranks) -> Figure:
    """The share of feasible runs, and their mean gap, by budget."""
    figure, (left, right) = panels(1, 2, 3.4, sharex=True)
    _curves(left, ranks, 100 * ranks["success"].mean(axis=0))
    left.set(title="Feasible runs (%)", ylim=(-4, 104))
    gap = 100 * np.ma.masked_invalid(ranks["gap"]).mean(axis=0).filled(np.nan)
    _curves(right, ranks, gap)
    right.set_title(f"Gap of feasible runs to the {ranks.gap_reference} (%)")
    references, lines = ranks.summary["reference_gaps"], []
    for (name, level), dashes in zip(references.items(), cycle(("--", ":", "-.")), strict=False):
        label = f"{short(name)} (outside the budget)"
        lines.append(right.axhline(100 * level, color=MUTED, linestyle=dashes, linewidth=1.1, label=label))
    known = np.append(gap[~np.isnan(gap)], 100 * np.array(list(references.values())))
    if len(known) and known.min() > 0 and known.max() > 30 * known.min():
        right.set_yscale("log")
        right.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        right.yaxis.set_minor_formatter(NullFormatter())
    else:
        right.set_ylim(bottom=0)
    add_legend(figure, {}, *_keys(ranks.strategies), *lines)
    return figure


def landscape(ranks: Ranks) -> Figure:
    """Figure 2: box plots of the five features, at the powers of ten from 100 and at the last budget."""
    budgets, strategies = sorted({*ranks.decades, ranks.budgets[-1]}), ranks.strategies
    palette, width = colours(strategies), 0.8 / len(strategies)
    figure, axes = panels(2, 3, 5.2)
    for panel, feature in zip(axes, LANDSCAPE, strict=False):
        values = ranks[feature]
        for index, (strategy, colour) in enumerate(palette.items()):
            panel.boxplot(
                [ranks.at(values, budget, strategy) for budget in budgets],
                positions=np.arange(len(budgets)) - 0.4 + (index + 0.5) * width,
                widths=0.8 * width,
                whis=(0, 100),
                showcaps=False,
                showfliers=False,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": (colour, 0.55), "edgecolor": colour},
                whiskerprops={"color": colour, "linewidth": 0.8},
                medianprops={"color": INK, "linewidth": 0.9},
            )
        panel.set(title=feature, xlabel="Evaluations", xlim=(-0.5, len(budgets) - 0.5))
        panel.set_xticks(range(len(budgets)), [f"{budget:,}" for budget in budgets])
        panel.tick_params(axis="x", labelrotation=30 if len(budgets) > 4 else 0)
        panel.grid(False, axis="x")
    axes[-1].axis("off")
    add_legend(figure, palette)
    return figure


def selections(ranks: Ranks, strategies: Sequence[str]) -> Figure:
    """Figure 5: for each switching strategy, the share of runs under each technique up to each budget."""
    figure, axes = panels(1, len(strategies), 3.3, sharey=True)
    palette = colours(TECHNIQUES)
    shares = {technique: 100 * ranks[f"share_{technique}"].mean(axis=0) for technique in TECHNIQUES}
    for panel, strategy in zip(axes, strategies, strict=True):
        bottom = np.zeros(len(ranks.budgets) - 1)
        for technique, colour in palette.items():
            top = bottom + shares[technique][1:, ranks.strategies.index(strategy)]
            panel.stairs(top, ranks.budgets, baseline=bottom, fill=True, color=colour, linewidth=0)
            bottom = top
        budget_axis(panel, ranks.budgets)
        panel.set(title=strategy, xlim=(ranks.budgets[0], ranks.budgets[-1]), ylim=(0, 100))
    axes[0].set_ylabel("Runs under each technique (%)")
    add_legend(figure, palette)
    return figure


def winners(ranks: Ranks) -> Figure:
    """For each main budget, the strategy with the best mean rank in each cell of the (ρ, c) grid."""
    rhos, row = np.unique(ranks["rho"][:, 0, 0], return_inverse=True)
    ratios, column = np.unique(ranks["c"][:, 0, 0], return_inverse=True)
    budgets, palette = ranks.main_budgets, colours(ranks.strategies)
    paint = np.array([to_rgb(colour) for colour in (*palette.values(), FAINT)])
    figure, axes = panels(1, len(budgets), 3.9, sharey=True)
    for panel, budget in zip(axes, budgets, strict=True):
        totals = np.zeros((len(rhos), len(ratios), len(palette)))
        np.add.at(totals, (row, column), ranks.rank[:, ranks.budgets.index(budget)])
        leaders = totals == totals.min(axis=-1, keepdims=True)
        winner = np.where(leaders.sum(axis=-1) == 1, leaders.argmax(axis=-1), len(palette))
        panel.pcolormesh(paint[winner], edgecolors="white", linewidth=0.8)
        if len(ratios) * len(budgets) <= 26 and len(rhos) <= 20:
            for (y, x), index in np.ndenumerate(winner):
                tied = list(compress(ranks.strategies, leaders[y, x]))
                _name_cell(panel, x, y, tied, INK if paint[index] @ _LUMA > 0.55 else "white")
        for axis, values in ((panel.xaxis, ratios), (panel.yaxis, rhos)):
            step = 1 + (len(values) - 1) // (24 // max(2, len(budgets)))
            axis.set_ticks(np.arange(len(values))[::step] + 0.5, [f"{v:g}" for v in values[::step]], size=8)
        panel.set(title=f"After {budget:,} evaluations", xlabel="Capacity as a share of total weight, c")
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
        panel.grid(False)
    if np.isnan(rhos).all():  # with several constraints there is no choice of correlation
        axes[0].set_yticks([])
        figure.set_figheight(2.2)
    else:
        axes[0].set_ylabel("Correlation of profit and weight, ρ")
    add_legend(figure, palette | {"Tie": FAINT})
    return figure


def _name_cell(panel: Axes, x: int, y: int, tied: Sequence[str], ink: str) -> None:
    """Write the strategies that lead in one cell of `winners`."""
    names = [name if name in STRATEGIES else short(name.rpartition(".")[2], 7) for name in tied]
    label = "\n".join(names) if len(names) <= 3 else "tie"
    font: dict[str, Any] = {"size": 7 - len(names) / 3, "linespacing": 0.95, "color": ink}
    panel.text(x + 0.5, y + 0.5, label, ha="center", va="center", in_layout=False, **font)
