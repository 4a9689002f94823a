"""The matplotlib figures. They use no global state and need no screen."""

from __future__ import annotations

import base64
import io
import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from crpgram.display.summaries import score_label
from crpgram.display.tags import Html, tag
from crpgram.experiments.paired import TIE
from crpgram.experiments.results import Comparison
from crpgram.inference.traces import Traces

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
WIDTH = 9.0
MOST_POINTS = 1500
MOST_STATISTICS = 8
SWEPT = "items"
"""The statistic by which a model that anneals a subset says how many items a sweep covered."""
GOLD_SCORES = ("token_f", "boundary_f", "many_to_one", "f1")


def plots_of_run(traces: Traces, items: int) -> dict[str, Figure]:
    scores = [name for name in traces if name in GOLD_SCORES]
    others = [name for name in traces if name not in (*scores, "log_joint", SWEPT)]
    found = {"scores": plot_scores(traces, scores)} if scores else {}
    return found | {"traces": plot_traces(traces, ["log_joint", *others[:MOST_STATISTICS]], items)}


def plot_scores(traces: Traces, names: list[str]) -> Figure:
    """How well each chain's present analysis of the training items matches the gold one."""
    sweeps = np.arange(len(traces.temperature))
    sweeps = sweeps[:: len(sweeps) // MOST_POINTS + 1]
    figure, (axes,) = new_figure(1, len(names), 2.8, sharey=True)
    for axis, name in zip(axes, names, strict=True):
        _plot_chains(axis, traces[name], sweeps)
        axis.set(xlabel="sweep", ylabel=f"{score_label(name)} against gold", ylim=(0, 1.02))
    add_legend(figure, axes[0], 8)
    return figure


def plot_traces(traces: Traces, names: list[str], items: int) -> Figure:
    """The temperature and these traces, over all sweeps and in the posterior.

    A log joint of fewer items is higher, so sweeps that saw only a subset are shaded.
    """
    sweeps = np.arange(len(traces.temperature))
    views = {"all sweeps": sweeps}
    if traces.in_posterior.any():
        views["sweeps in the posterior"] = sweeps[traces.in_posterior]
    figure, axes = new_figure(len(names) + 1, len(views), 1.5 * len(names) + 1.9, sharex="col")
    for column, (title, shown) in zip(axes.T, views.items(), strict=True):
        shown = shown[:: len(shown) // MOST_POINTS + 1]
        column[0].plot(shown + 1, traces.temperature[shown], color=COLOURS[-1], linewidth=1.2)
        column[0].set_title(title, fontsize=10)
        column[-1].set_xlabel("sweep")
        for axis, name in zip(column[1:], names, strict=True):
            _plot_chains(axis, traces[name], shown)
    if SWEPT in traces and (is_subset := (traces[SWEPT] < items).any(axis=0)).any():
        edges = np.flatnonzero(np.diff(np.r_[False, is_subset, False])).reshape(-1, 2) + 0.5
        label = "only a subset of the items, so the log joint is higher"
        for axis, (start, stop) in product(axes[:, 0], edges):
            axis.axvspan(start, stop, color=COLOURS[4], alpha=0.15, linewidth=0, label=label)
    for axis, name in zip(axes[:, 0], ["temperature", *names], strict=True):
        axis.set_ylabel(literal(name.replace("_", " ").replace(".", "\n")), fontsize=9)
    if len(sweeps) and traces.temperature.max() > 20 * traces.temperature.min():
        axes[0, 0].set_yscale("log")
    add_legend(figure, axes[1, 0], 8)
    return figure


def plot_differences(comparison: Comparison) -> Figure:
    """Each paired difference, with its 95% interval. A band marks a tie."""
    gaps, score = comparison["differences"], comparison["score"]
    labels = {"log_likelihood_per_item": "log-likelihood an item", score: score_label(score)}
    if "log_bayes_factor" in gaps[0]:
        labels["log_bayes_factor"] = "log evidence"
    figure, axes = new_figure(1, len(labels), 1.2 + 0.4 * len(gaps), sharey=True)
    for axis, (key, label) in zip(axes[0], labels.items(), strict=True):
        axis.axvline(0, color=COLOURS[-1], linewidth=0.8)
        for place, gap in enumerate(gaps):
            value, error = finite(gap[key]["difference"]), finite(gap[key]["standard_error"])
            interval = gap[key].get("interval")
            reach = finite(interval[1]) - value if interval else 2 * error
            axis.errorbar(value, place, xerr=reach, fmt="o", color=COLOURS[0], capsize=3)
            seeds = [*map(finite, gap[key].get("by_seed", ()))]
            axis.plot(seeds, [place + 0.2] * len(seeds), "|", color=COLOURS[-1], alpha=0.6)
        axis.set_xlabel(f"{label}, with 95% interval")
        axis.locator_params("x", nbins=5)
    axes[0, 0].axvspan(-TIE, TIE, color=COLOURS[-1], alpha=0.1, linewidth=0)
    axes[0, 0].set_yticks(range(len(gaps)), [" - ".join(gap["priors"]) for gap in gaps])
    axes[0, 0].set_ylim(len(gaps) - 0.5, -0.5)
    return figure


@contextmanager
def for_a_page() -> Iterator[None]:
    """Draw in matplotlib's own style, whatever the user's is, and leave text to the browser."""
    matplotlib = _matplotlib()
    style = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(style | {"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _matplotlib() -> Any:
    """Its import fails on a backend that it lacks, such as Jupyter's. Figures here need none."""
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        try:
            with suppress(ValueError):
                import_module("matplotlib").rcParams["backend"] = backend
        finally:
            os.environ["MPLBACKEND"] = backend
    return import_module("matplotlib")


def embed(figure: Figure, description: str) -> Html:
    """The figure as an image inside the page."""
    figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return tag("img", src=source, alt=description)


def _plot_chains(axis: Any, trace: np.ndarray, sweeps: np.ndarray) -> None:
    for chain, values in enumerate(trace):
        style = {"color": COLOURS[chain % len(COLOURS)], "linewidth": 0.7, "alpha": 0.85}
        axis.plot(sweeps + 1, values[sweeps], label=f"chain {chain + 1}", **style)


def new_figure(rows: int, columns: int, height: float, **sharing: Any) -> tuple[Figure, Any]:
    _matplotlib()
    from crpgram.report.canvas import Canvas

    figure = Canvas((WIDTH, height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
        axis.tick_params(labelsize=9)
        axis.ticklabel_format(useOffset=False)
    return figure, axes


def add_legend(figure: Figure, axis: Any, columns: int) -> None:
    handles, labels = axis.get_legend_handles_labels()
    if handles:
        style: dict[str, Any] = {"loc": "outside lower center", "frameon": False, "fontsize": 9}
        named = dict(zip(labels, handles, strict=True))
        figure.legend(list(named.values()), list(named), ncols=columns, **style)


def literal(text: str) -> str:
    """Text that matplotlib will not take for mathematics."""
    return text.replace("$", r"\$")


def finite(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else math.nan
