"""The figures of a grid."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from crpgram.experiments.results import MEASURES
from crpgram.experiments.table import GAPS, Grid, level_label, mean_and_error
from crpgram.report.plots import COLOURS, add_legend, finite, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKERS = "osD^v"
APART = 3
"""Points between the series of one figure, so that equal values do not hide each other."""


def plot_grid(grid: Grid, measure: str) -> Figure:
    """A measure's mean over seeds, with its standard error.

    Along a factor that is a number, such as the size or a concentration, it makes curves.
    """
    factors = grid.factors() or ["corpus"]
    numeric = [name for name in factors if all(_is_number(row[name]) for row in grid)]
    if numeric:
        return _curves(grid, measure, numeric[-1], [f for f in factors if f != numeric[-1]])
    groups = grid.groups(factors)
    figure, ((axis,),) = new_figure(1, 1, 1.0 + 0.28 * min(len(groups), 150))
    for place, rows in enumerate(groups.values()):
        values = [row[measure] for row in rows]
        mean, error = map(finite, mean_and_error(values))
        axis.plot([*map(finite, values)], [place] * len(rows), "|", color=COLOURS[-1], alpha=0.5)
        axis.errorbar(mean, place, xerr=error, fmt="o", color=COLOURS[0])
    axis.set_yticks(range(len(groups)), [_name(factors, levels) for levels in groups])
    axis.set(ylim=(len(groups) - 0.5, -0.5), xlabel=grid.label(measure))
    return figure


def plots_of_grid(grid: Grid) -> dict[str, Figure]:
    measured = [name for name in MEASURES if any(row[name] is not None for row in grid)]
    found = {measure: plot_grid(grid, measure) for measure in measured}
    if gaps := grid.differences():
        found["differences"] = plot_grid_differences(grid, gaps)
    if points := grid.traces():
        found["traces"] = plot_grid_traces(points, grid.factors())
    models = ", ".join(dict.fromkeys(str(row["model"]) for row in grid))
    for figure in found.values():
        figure.suptitle(literal(f"model {models}"), fontsize=10)
    return found


def plot_grid_differences(grid: Grid, gaps: list[dict[str, Any]]) -> Figure:
    """Each pair of priors, with its 95% interval: along the size if that varies, else in a row."""
    along = [name for name in grid.factors() if _is_number(gaps[0].get(name))][-1:]
    others = ["priors", *(name for name in grid.factors() if name not in ("prior", *along))]
    figure, (axes,) = new_figure(1, 2, 3.6)
    for axis, name in zip(axes, GAPS, strict=True):
        axis.axhline(0, color=COLOURS[-1], linewidth=0.8)
        series = Grid(gaps).groups(others)
        for number, (levels, rows) in enumerate(series.items()):
            places = [row[along[0]] if along else number for row in rows]
            middle, high = (
                np.array([finite(row[key]) for row in rows]) for key in (name, f"{name}_high")
            )
            label = _name(others, levels)
            _series(axis, number, len(series), label, places, middle, high - middle)
        axis.set_ylabel(f"difference in {grid.label(name)}", fontsize=9)
        _mark_places(axis, [gap[along[0]] for gap in gaps] if along else [*range(len(series))])
        axis.set_xlabel(_axis_name(along[0]) if along else "")
        axis.xaxis.set_visible(bool(along))
    add_legend(figure, axes[0], 3)
    return figure


def plot_grid_traces(points: list[dict[str, Any]], factors: list[str]) -> Figure:
    """The temperature, and the median log joint over seeds and chains with its middle half."""
    figure, axes = new_figure(2, 1, 4.6, sharex=True, height_ratios=(1, 2))
    for number, (levels, rows) in enumerate(Grid(points).groups(factors).items()):
        by_sweep = sorted(Grid(rows).groups(["sweep"]).items())
        sweeps, colour = [sweep for (sweep,), _ in by_sweep], COLOURS[number % len(COLOURS)]
        logs = ([row["log_joint"] for row in own] for _, own in by_sweep)
        low, median, high = np.array(
            [np.quantile(own, (0.25, 0.5, 0.75), method="nearest") for own in logs]
        ).T
        axes[0, 0].plot(sweeps, [own[0]["temperature"] for _, own in by_sweep], color=colour)
        axes[1, 0].plot(sweeps, median, color=colour, label=_name(factors, levels))
        axes[1, 0].fill_between(sweeps, low, high, color=colour, alpha=0.2, linewidth=0)
    axes[0, 0].set_ylabel("temperature")
    axes[1, 0].set(xlabel="sweep", ylabel="log joint")
    add_legend(figure, axes[1, 0], 4)
    return figure


def _curves(grid: Grid, measure: str, along: str, others: list[str]) -> Figure:
    figure, ((axis,),) = new_figure(1, 1, 3.4)
    series = grid.groups(others)
    for number, (levels, rows) in enumerate(series.items()):
        points = sorted(Grid(rows).groups([along]).items())
        found = [mean_and_error(row[measure] for row in cells) for _, cells in points]
        means, errors = ([*map(finite, column)] for column in zip(*found, strict=True))
        places = [x for (x,), _ in points]
        _series(axis, number, len(series), _name(others, levels), places, means, errors)
    _mark_places(axis, [row[along] for row in grid])
    axis.set_xlabel(_axis_name(along))
    axis.set_ylabel(grid.label(measure))
    if others:
        add_legend(figure, axis, 3)
    return figure


def _series(axis: Any, number: int, count: int, label: str, *points: Any) -> None:
    """One of so many series of places, values and errors."""
    from matplotlib.transforms import offset_copy

    style = {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}
    shift = (number - (count - 1) / 2) * APART * min(1, 5 / count)
    for part in axis.errorbar(*points, label=label, capsize=3, **style).get_children():
        part.set_transform(offset_copy(axis.transData, axis.figure, shift, units="points"))


def _mark_places(axis: Any, values: list[float]) -> None:
    places = sorted(set(values))
    if places[0] > 0 and places[-1] > 10 * places[0]:
        axis.set_xscale("log")
    if len(places) <= 12:
        axis.set_xticks(places, [f"{place:g}" for place in places])
        axis.minorticks_off()


def _name(factors: list[str], levels: tuple[Any, ...]) -> str:
    """A group's label. A bare number would not say what it is the value of."""
    parts = (
        f"{name} {level}" if isinstance(level, int | float) else level_label(level)
        for name, level in zip(factors, levels, strict=True)
    )
    return " " + literal(", ".join(parts))  # a legend hides labels that start with _


def _axis_name(factor: str) -> str:
    return "training items" if factor == "size" else literal(factor)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
