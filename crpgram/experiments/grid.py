"""Running a grid of experiments into one CSV."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from crpgram import catalog
from crpgram.corpus.notices import warn
from crpgram.errors import InputError
from crpgram.experiments import sheet
from crpgram.experiments.cells import Cell
from crpgram.experiments.cluster import run_on_cluster
from crpgram.experiments.journal import with_progress
from crpgram.experiments.plan import plan_cells
from crpgram.experiments.table import Grid
from crpgram.experiments.workers import DIED, run_locally
from crpgram.inference.jobs import count_jobs


def sweep(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Grid:
    """Train and test every combination that an experiment lists, and return a row for each.

    `experiment` is a TOML file, or a mapping with the same keys. Each row is saved to the CSV
    file `out` as it is ready, and rows that are there already are not run again. `jobs` is the
    number of processes; with the address of a `scheduler`, a Dask cluster does the work instead.
    """
    count_jobs(jobs)
    cells = _plan(experiment)
    path = None if out is None else Path(out)
    path = path.resolve() if path and path.is_symlink() else path
    with sheet.sole_writer(path) if path else nullcontext():
        journal = sheet.journal_of(path)
        rows = sheet.settle(path, cells) if path else {}
        if waiting := [cell for cell in cells if rows.get(cell.id, {}).get("status") != "ok"]:
            has_died = any(row["error"] == DIED for row in rows.values())
            if scheduler:
                results = run_on_cluster(waiting, scheduler)
            else:
                results = run_locally(waiting, count_jobs(jobs), here=jobs == 1 and not has_died)
            for cell, result in with_progress(results, len(waiting)):
                rows[cell.id] = cell.row(result)
                if "outcome" in result:
                    journal.add(cell.id, result["outcome"])
                if path:
                    sheet.append(path, rows[cell.id])
            if path:
                sheet.settle(path, cells)
    grid = Grid((rows[cell.id] for cell in cells), journal)
    for column, what in (("error", "failed"), ("warnings", "had warnings")):
        if texts := [row[column] for row in grid if row[column]]:
            warn(f"{len(texts)} of {len(cells)} cells {what}; the first: {texts[0]}")
    return grid


def _plan(experiment: str | os.PathLike[str] | Mapping[str, Any]) -> list[Cell]:
    if isinstance(experiment, Mapping):
        return plan_cells(experiment, Path())
    path = Path(experiment)
    try:
        return plan_cells(catalog.read_toml(path), path.parent)
    except InputError as error:
        if error.source:
            raise
        raise InputError(error.cause, str(path), catalog.line_about(path, error.cause)) from None
