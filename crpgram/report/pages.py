"""The figures and the page of a run, a comparison or a grid."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from crpgram.display import tags
from crpgram.display.overview import grammar
from crpgram.display.tags import faint, section, table
from crpgram.errors import InputError
from crpgram.experiments.results import Comparison
from crpgram.experiments.table import Grid
from crpgram.fit import Fit
from crpgram.output import disk
from crpgram.report import curves, plots, runs
from crpgram.report.accuracy import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = Fit | Comparison | Grid
MOST_PROBLEMS = 200
ABOUT_TRACES = (
    "Each line is one chain, sweep by sweep. The log joint says how well a chain's grammar fits "
    "the items. In a run that has settled, it is level on the right and the chains overlap."
)


def figures(result: Result) -> dict[str, Figure]:
    """The report's plots as matplotlib figures, by name.

    A fit has "traces", and "scores" if it traces any against gold. A comparison has
    "differences". A grid has "score", "log_likelihood_per_item", "grammar_size" and "cpu_seconds";
    "differences" if it has several priors; and "traces" if it kept them.
    """
    if isinstance(result, Fit):
        return plots.plots_of_run(result.traces(), len(result.corpus))
    if isinstance(result, Comparison):
        return {"differences": plots.plot_differences(result)}
    if isinstance(result, Grid):
        return curves.plots_of_grid(result)
    raise InputError(f"expected a fit, a comparison or a grid, not {type(result).__name__}")


def write_report(
    result: Result, path: str | os.PathLike[str], *, test: Any = None, overwrite: bool = False
) -> None:
    """Write one self-contained HTML page about a fit, a comparison or a grid.

    A fit is scored on the held-out items in `test`, or else on an episode's queries. A file
    that is not a report is replaced only with `overwrite`.
    """
    if test is not None and not isinstance(result, Fit):
        raise InputError("only a run can be scored on a test corpus")
    disk.require_free(path, disk.PAGE, overwrite)
    with plots.for_a_page():
        images = tags.join(plots.embed(figure, name) for name, figure in figures(result).items())
    if isinstance(result, Fit):
        page = _of_run(result, images, test)
    elif isinstance(result, Comparison):
        page = _of_comparison(result, images)
    else:
        page = _of_grid(result, images)
    disk.write_output(path, page, disk.PAGE, overwrite)


def _of_run(fit: Fit, images: tags.Html, test: Any) -> str:
    summary, results = fit.summary(), Results(fit, test)
    prior = f", {summary['prior']} prior" if summary["prior"] else ""
    return tags.document(
        f"{summary['corpus'] or 'A corpus'}: model {summary['model']}{prior}",
        results.accuracy(),
        tags.warnings(results.warnings),
        results.errors(),
        grammar(fit.posterior.grammar(), fit.show()),
        runs.derivations(fit),
        results.predictions(),
        section("Traces", faint(ABOUT_TRACES), images),
        runs.diagnostics(fit),
        runs.settings(fit),
    )


def _of_comparison(comparison: Comparison, images: tags.Html) -> str:
    return tags.document(
        comparison.heading(),
        comparison.in_words(),
        section("Scores", table(comparison.table())),
        section("Paired differences", images),
    )


def _of_grid(grid: Grid, images: tags.Html) -> str:
    names = [*grid.factors(), "seed"]
    troubled = [row for row in grid if row["error"] or row["warnings"]]
    problems = [[*map(row.get, names), row["error"] or row["warnings"]] for row in troubled]
    failed = sum(row["status"] != "ok" for row in grid)
    counts = f"{len(troubled)} of {len(grid)} cells had problems, and {failed} failed; see below"
    return tags.document(
        grid.heading(),
        tags.warnings([counts] if troubled else []),
        grid.in_sections(),
        section("Plots", images),
        section(
            "Problems", table([[*names, "problem"], *problems[:MOST_PROBLEMS]]) if problems else ""
        ),
    )
