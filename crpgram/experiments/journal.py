"""What finished cells found, item by item, kept so that they need not be run again."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from crpgram.output import disk

Item = TypeVar("Item")
OPENING = '{"crpgram_cell": '
QUIET = 15.0
"""Seconds between lines of progress in a log, at least."""


class Journal(dict[str, Any]):
    """By cell. With a file, which has a line of JSON for each, it outlasts the process."""

    def __init__(self, path: Path | None) -> None:
        self.path = path and disk.require_free(path, OPENING, None)
        if self.path and self.path.is_file():
            with self.path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, LookupError):  # cut off by a crash
                        entry = json.loads(line)
                        self[entry["crpgram_cell"]] = entry["found"]

    def add(self, cell: str, found: Any) -> None:
        line = json.dumps({"crpgram_cell": cell, "found": found}, default=lambda x: x.tolist())
        self[cell] = json.loads(line)["found"]
        if self.path:
            with self.path.open("a", encoding="utf-8") as file:
                file.write("\n" * bool(file.tell()) + line)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """A bar in a terminal, and otherwise a line now and then. Both estimate the time left."""
    if sys.stderr and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, "cells", total, console=Console(stderr=True), transient=True)
        return
    started = said = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) > said + QUIET and done < total:
            left, said = (now - started) / done * (total - done), now
            estimate = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
            print(f"crpgram: {done} of {total} cells done; about {estimate} left", file=sys.stderr)
