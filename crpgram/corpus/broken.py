"""Broken items. Every reader hands them to `reject`, which refuses the file unless told to skip."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from crpgram.corpus.notices import gathered, warn
from crpgram.errors import InputError

Entry = TypeVar("Entry")
Item = TypeVar("Item")
_SHOWN = 10
_skipped: ContextVar[list[InputError] | None] = ContextVar("skipped", default=None)


class TooLongError(InputError):
    """An item is past a limit. `text` is its input, which `predict` still has to account for."""

    text: Any = ""


def too_long(cause: str, text: Any) -> TooLongError:
    error = TooLongError(cause)
    error.text = text
    return error


@contextmanager
def skipping(is_wanted: bool = True) -> Iterator[list[InputError]]:
    """Gives a list that gathers what is rejected meanwhile."""
    faults: list[InputError] = []
    token = _skipped.set(faults if is_wanted else None)
    try:
        yield faults
    finally:
        _skipped.reset(token)


def is_skipping() -> bool:
    return _skipped.get() is not None


def reject(error: InputError, source: str, line: int | None, number: int = 0) -> None:
    """Raise or note an item's error: at its line, or with its number if it has no line."""
    error.source, error.line = source, error.line or line
    if not error.line:
        error.cause = f"item {number}: {error.cause}"
    error.args = (error.cause, error.source, error.line)
    if (faults := _skipped.get()) is None:
        raise error from None
    faults.append(error.with_traceback(None))


def sound(
    entries: Iterable[tuple[Any, Entry]], convert: Callable[[Entry], Item | None], source: str
) -> Iterator[tuple[Any, Item]]:
    """The line and item of each entry that is not broken. `convert` gives None for no item."""
    for number, (line, entry) in enumerate(entries, 1):
        try:
            item = convert(entry)
        except InputError as error:
            reject(error, source, line, number)
        else:
            if item is not None:
                yield line, item


def first_sound(read: Callable[[Entry], Item], attempts: Iterable[Entry]) -> Item:
    """The first reading that is not refused. If all are, the first one's error stands."""
    errors = []
    for attempt in dict.fromkeys(attempts):
        try:
            with gathered():
                return read(attempt)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def listed(faults: Sequence[InputError], source: str) -> str:
    """Where the faults are, and what the first one is."""
    places = [
        f"line {fault.line}" + ("" if fault.source == source else f" of {fault.source}")
        for fault in faults[:_SHOWN]
        if fault.line
    ]
    if not places:
        return "; ".join(fault.cause for fault in faults[:3]) + "; ..." * bool(faults[3:])
    more = ", ..." * bool(faults[_SHOWN:])
    return f"{', '.join(places)}{more} ({'the first: ' * bool(faults[1:])}{faults[0].cause})"


def warn_of_skipped(faults: Sequence[InputError], source: str) -> None:
    warn(f"skipped {len(faults):,} broken item(s): {listed(faults, source)}", source)
