"""Warnings about input. A folder of like files gets one of each, not one for each file."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from crpgram.errors import CrpgramWarning, InputError

_Notice = tuple[str, str | None, int | None]
_held: ContextVar[list[_Notice] | None] = ContextVar("held", default=None)


def warn(cause: str, source: str | None = None, line: int | None = None) -> None:
    """Tell the user something about their input."""
    if (held := _held.get()) is None:
        warnings.warn(str(InputError(cause, source, line)), CrpgramWarning, stacklevel=3)
    else:
        held.append((cause, source, line))


@contextmanager
def gathered() -> Iterator[None]:
    """Hold warnings until the end. They are dropped if the reading fails, as it is then moot."""
    held: list[_Notice] = []
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)
    alike: dict[str, list[_Notice]] = {}
    for notice in held:
        alike.setdefault(re.sub(r"\d+", "", notice[0]), []).append(notice)
    for (cause, source, line), *others in alike.values():
        more = f" (likewise in {len(others):,} more file(s))" if others else ""
        warn(cause + more, source, line)
