"""The one writer. It replaces no file of the user's, and a crash or a rival cannot tear its own."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crpgram.errors import InputError

PAGE = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
)
"""How a report begins, which is how it is known again."""


def is_own(path: Path, opening: str) -> bool:
    """Whether this is a file that crpgram wrote with that opening."""
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(opening)) == opening
    return False


def require_free(name: str | os.PathLike[str], opening: str, overwrite: bool | None) -> Path:
    """The path, if nothing there would be lost but crpgram's own output of this kind.

    `overwrite` is None where the user has no such choice.
    """
    path = Path(name).expanduser()
    if not overwrite and path.is_file() and path.stat().st_size and not is_own(path, opening):
        advice = "move it away" if overwrite is None else "name another, or use --overwrite"
        raise InputError(f"this file was not written by this command; {advice}", os.fspath(name))
    return path


def write_output(name: str | os.PathLike[str], text: str, opening: str, overwrite: bool) -> None:
    """Write a file that the user named."""
    path, content = require_free(name, opening, overwrite), text.encode(errors="backslashreplace")
    try:
        if path.exists() and not path.is_file():  # such as a pipe
            path.write_bytes(content)
        else:
            write_whole(path.resolve(), content)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", os.fspath(name)) from None


def draft_of(path: Path) -> Path:
    """Where a file is written before it takes its name."""
    return path.with_name(f".{path.name}.partial")


def write_whole(path: Path, content: bytes) -> None:
    """Whatever happens, the file holds either what it did or all of `content`."""
    try:
        write_draft(path, content)
        publish(path)
    finally:
        remove(draft_of(path))


def write_draft(path: Path, content: bytes) -> None:
    with draft_of(path).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def publish(path: Path) -> None:
    """Put the file's draft in its place, in one step."""
    move(draft_of(path), path)


def move(old: Path, path: Path) -> None:
    """Rename a file in one step, so that a power cut cannot undo it."""
    os.replace(old, path)
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def locked(path: Path, refusal: InputError) -> Iterator[None]:
    """Hold the lock of this name, or raise `refusal`. The system drops it if the process dies."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(path, blocking=False, thread_local=False).acquire()
    except Timeout:
        raise refusal from None
    with lock:
        try:
            yield
        finally:
            remove(path)  # a rival who has just opened it sees that it is gone
