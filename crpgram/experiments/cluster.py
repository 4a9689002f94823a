"""Running cells on a Dask cluster.

Dask blames a worker's death on every task that was queued there, and passes the fatal one on to
other workers. So each worker runs its cells in a child process, and outlives any of them.
"""

from __future__ import annotations

import multiprocessing
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from crpgram.corpus.notices import warn
from crpgram.errors import InputError
from crpgram.experiments.cells import Cell, Recipe, failure, run_cell
from crpgram.experiments.results import Row
from crpgram.experiments.workers import DIED

CONNECT_SECONDS = 10
IDLE_SECONDS = 2.0
"""How long to wait for a result before looking whether there are workers."""
IDLE_CHILD = 30
"""Seconds without a cell after which a child process ends."""
_children = threading.local()


def run_on_cluster(cells: Sequence[Cell], scheduler: str) -> Iterator[tuple[Cell, Row]]:
    """Dask gives the cells of a lost worker to the others."""
    try:
        from dask import delayed
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("a scheduler needs Dask: install crpgram with its 'dask' extra") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        # Corpora are tasks, and not scattered data, which would be lost with a worker.
        shared = {cell.corpora.digest: cell.corpora.packed for cell in cells}
        shared = {digest: delayed(packed, traverse=False) for digest, packed in shared.items()}
        tasks = [
            delayed(run_apart)(shared[cell.corpora.digest], delayed(cell.recipe, traverse=False))
            for cell in cells
        ]
        futures = dict(zip(client.compute(tasks), cells, strict=True))
        for future in _watched(as_completed(futures, loop=client.loop), client, scheduler):
            if future.status not in ("finished", "error", "lost", "pending"):
                raise InputError(f"lost the scheduler at {scheduler}; run again to do the rest")
            try:
                result = future.result()
            except KilledWorker:
                result = failure(DIED)
            except Exception as error:
                result = failure(error)
            yield futures[future], result


def _watched(completed: Any, client: Any, scheduler: str) -> Iterator[Any]:
    """The futures as they end, with a warning whenever the cluster is left without workers."""
    due, had_workers = time.monotonic() + IDLE_SECONDS, True
    while not completed.is_empty():
        if completed.has_ready():
            yield next(completed)
        elif time.monotonic() < due:
            time.sleep(0.01)
        else:
            due, has_workers = time.monotonic() + IDLE_SECONDS, had_workers
            with suppress(Exception):  # a lost scheduler cancels the futures
                has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                warn(f"the scheduler at {scheduler} has no workers; waiting for one to join")
            had_workers = has_workers


def run_apart(packed: bytes, recipe: Recipe) -> Row:
    """`run_cell` in this thread's child process, which is started anew after it dies."""
    from joblib.externals.loky import ProcessPoolExecutor

    multiprocessing.current_process().daemon = False  # as a daemon, a worker may have no child
    child = vars(_children).get("executor") or ProcessPoolExecutor(1, timeout=IDLE_CHILD)
    try:
        _children.executor = child
        return child.submit(run_cell, packed, recipe).result()
    except BrokenProcessPool:
        del _children.executor
        return failure(DIED)
