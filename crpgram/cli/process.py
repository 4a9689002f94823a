"""What a command does as the owner of its process: it leaves on a signal, and explains a wait."""

from __future__ import annotations

import atexit
import gc
import os
import shlex
import signal
import socket
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from crpgram.cli.common import say

DEADLINE = 1.7
"""Seconds after a signal at which the process ends, whatever it is doing."""
QUIET = 2.0
"""Seconds between lines about compiling, at least."""
STOPPING = (signal.SIGINT, signal.SIGTERM)


def start_lightly() -> None:
    """Spare the process two costs that outweigh a small job. Call this before importing NumPy.

    Importing and compiling make millions of lasting objects, which the collector would search
    again and again, and once more at exit. And nothing here gains from a pool of BLAS threads.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def leave_on_signals(options: Namespace) -> None:
    """End on Ctrl-C or SIGTERM with one line and the shell's usual status.

    No exception is raised, since Numba can swallow one or crash on it. Nothing needs undoing: a
    run that is sampling saves itself first, and its files are replaced in one step.
    """
    farewell = _farewell(options)
    leaving = threading.Lock()

    def leave(number: int) -> NoReturn:
        if leaving.acquire(blocking=False):
            with suppress(OSError):
                os.write(2, os.fsencode(f"crpgram: {farewell()}\n"))
        os._exit(128 + number)

    def handle(number: int, frame: object) -> None:
        workers = sys.modules.get("multiprocessing.process")
        if workers and workers.active_children():  # their pool stops them as it unwinds
            raise KeyboardInterrupt
        leave(number)

    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handle)
    threading.Thread(target=_watch, args=(_signal_socket(), leave), daemon=True).start()


def _signal_socket() -> socket.socket:
    """Gets each signal's number at once. A handler has to wait until compiled code returns."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    return receiver


def _watch(receiver: socket.socket, leave: Callable[[int], None]) -> None:
    while (number := receiver.recv(1)[0]) not in STOPPING:
        pass
    time.sleep(DEADLINE)
    leave(number)


def _farewell(options: Namespace) -> Callable[[], str]:
    """The last line, which says how to carry on if this command has a saved run."""
    name = options.command.__name__
    if name not in ("train", "resume") or not (
        run := options.out if name == "train" else options.run
    ):
        return lambda: "interrupted"
    command = ["crpgram", "resume", run]
    if options.model:
        command += ["--model", options.model]
    if options.operations:
        command += ["--operations", options.operations]
    if name == "resume" and options.sweeps is not None:
        command += ["--sweeps", str(options.sweeps)]

    def written() -> int | None:
        with suppress(OSError, ValueError):
            return os.stat(os.path.join(os.path.expanduser(run), "run.json")).st_mtime_ns
        return None

    before = written() if name == "train" else None
    advice = f"interrupted; carry on with: {shlex.join(command)}"
    return lambda: "interrupted" if written() == before else advice


def explain_compiling() -> None:
    """Say why there is a wait if kernels have to be compiled, and now and then how it is going."""
    from crpgram.kit.compiled.cache import LISTENERS

    starts: list[float] = []
    said = 0.0

    def explain(kernel: str, is_kept: bool) -> None:
        nonlocal said
        starts.append(now := time.monotonic())
        if not starts[1:] and is_kept:
            say("compiling for this machine, which takes a while once; the result is cached")
        elif not starts[1:]:
            say("compiling, as there is no writable cache; set NUMBA_CACHE_DIR to keep it")
        elif now > max(said, starts[0]) + QUIET:
            say(f"compiled {len(starts) - 1} parts in {now - starts[0]:.0f} s; now {kernel}")
            said = now

    LISTENERS.append(explain)
