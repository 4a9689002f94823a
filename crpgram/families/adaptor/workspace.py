"""Charts are large, so a thread has one only while it works, and together they have a limit."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from crpgram.families.adaptor.data import MAX_CHART, Language
from crpgram.families.adaptor.layout import Work, new_work

_lent: list[int] = []
_change = threading.Condition()


@contextmanager
def workspace(language: Language, longest: int) -> Iterator[Work]:
    """Space for lines up to this length. It waits for others to leave room, so do not nest it."""
    symbols = len(language.compiled.names)
    size = symbols * longest**2
    with _change:
        _change.wait_for(lambda: not _lent or sum(_lent) + size <= MAX_CHART)
        _lent.append(size)
    try:
        yield new_work(symbols, longest, language.most_events(longest))
    finally:
        with _change:
            _lent.remove(size)
            _change.notify_all()
