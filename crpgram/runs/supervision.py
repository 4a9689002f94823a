"""Seeing a run to its end: a progress bar, checkpoints, and stopping on a signal.

The main thread only waits and writes, so it can always answer a signal. A sweep cannot be cut
short. If it does not end in time, its chains are given up for the last checkpoint.
"""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from crpgram.inference.model import Plain
from crpgram.inference.runner import Run, Sweep
from crpgram.runs.storage import Folder, encode

Result = TypeVar("Result")

SLICE = 0.1
"""Seconds of sweeps between looks at the run."""
LEAST_INTERVAL = 1.0
"""Seconds between checkpoints, if they are quick."""
WORK_PER_CHECKPOINT = 15
"""Otherwise, the sweeps after a checkpoint take this many times as long as it did."""
SWEEP_GRACE, SAVE_GRACE = 0.8, 1.4
"""Seconds after a signal by which the sweep under way, and then the checkpoint, must be ready."""


def supervise(
    run: Run, jobs: int | None, folder: Folder | None, fall_back: Callable[[Plain], None]
) -> None:
    """Do the remaining sweeps, keeping the folder up to date.

    If a sweep fails or is given up, `run` is no longer consistent, and `fall_back` gets the
    checkpoint to use instead. A signal is passed on to its own handler once the run is safe.
    """
    if run.finished and (folder is None or (_is_saved(run, folder) and not folder.is_replacement)):
        return
    with _signals_deferred() as signals, folder.writing() if folder else nullcontext():
        try:
            with _progress_bar(run.sampling.sweeps) as show:
                _sweep_and_save(run, jobs, folder, fall_back, signals, show)
        except _TooSlowError:
            pass
        except BaseException:
            if folder and folder.is_replacement and not can_answer(folder.checkpoint):
                folder.give_up()
            raise
        if folder:
            settle(folder)


def settle(folder: Folder) -> None:
    """Let a run overwrite the old one only if it has something to answer with."""
    if folder.is_replacement and can_answer(folder.checkpoint):
        folder.take_over()
    elif folder.is_replacement:
        folder.give_up()


def can_answer(checkpoint: Plain) -> bool:
    return any(chain["samples"] or chain["best"] for chain in checkpoint["chains"])


def _sweep_and_save(
    run: Run,
    jobs: int | None,
    folder: Folder | None,
    fall_back: Callable[[Plain], None],
    signals: _Signals,
    show: Callable[[Sweep], None],
) -> None:
    def take_checkpoint() -> Plain:
        taken = signals.wait_for(run.dump, SAVE_GRACE)
        if folder:
            folder.update(taken, signals.wait_for(lambda: encode(taken), SAVE_GRACE))
        return taken

    checkpoint = signals.wait_for(run.dump, SAVE_GRACE)
    sweeps = run.sweeps(jobs, SLICE)
    due = 0.0 if folder else time.monotonic() + LEAST_INTERVAL
    while not (run.finished or signals.caught):
        try:
            show(signals.wait_for(lambda: next(sweeps), SWEEP_GRACE))
        except BaseException:
            fall_back(checkpoint)
            raise
        started = time.monotonic()
        if started >= due and not (run.finished or signals.caught):
            checkpoint = take_checkpoint()
            cost = time.monotonic() - started
            due = started + cost + max(LEAST_INTERVAL, WORK_PER_CHECKPOINT * cost)
    if folder and not _is_saved(run, folder):
        take_checkpoint()


def _is_saved(run: Run, folder: Folder) -> bool:
    saved = folder.checkpoint
    places = [(chain["restarts"], len(chain["trace"]["log_joint"])) for chain in saved["chains"]]
    is_level = places == [(chain.restarts, chain.sweeps) for chain in run.chains]
    return is_level and saved["sampling"]["sweeps"] == run.sampling.sweeps


class _TooSlowError(Exception):
    """A signal came, and the work under way did not end in time."""


class _Signals:
    """The first signal that asked to stop, and when it came."""

    def __init__(self) -> None:
        self.caught, self._time = 0, 0.0

    def catch(self, number: int, frame: object) -> None:
        if not self.caught:
            self.caught, self._time = number, time.monotonic()

    def wait_for(self, work: Callable[[], Result], grace: float) -> Result:
        """Do the work on another thread, but wait only `grace` seconds after a signal."""
        future: Future[Result] = Future()

        def perform() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=perform, name="crpgram").start()
        while not wait([future], timeout=0.05).done:
            if self.caught and time.monotonic() > self._time + grace:
                raise _TooSlowError
        return future.result()


@contextmanager
def _signals_deferred() -> Iterator[_Signals]:
    """Hold Ctrl-C and SIGTERM back until the end, then give them to their own handlers."""
    signals = _Signals()
    handlers: dict[int, Any] = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    handlers[number] = signal.signal(number, signals.catch)
        yield signals
    finally:
        for kept, handler in handlers.items():
            signal.signal(kept, handler)
    if signals.caught:
        signal.raise_signal(signals.caught)
        raise KeyboardInterrupt  # the handler returned, but the run has stopped all the same


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[Sweep], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda sweep: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=total)

        def show(sweep: Sweep) -> None:
            text = f"T = {sweep.temperature:6.2f}, log joint {max(sweep.log_joint):10.1f}"
            bar.update(task, completed=sweep.number, description=text)

        yield show
