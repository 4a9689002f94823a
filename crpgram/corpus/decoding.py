"""From bytes to clean text, and from text to words."""

from __future__ import annotations

import gc
import gzip
import io
import json
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from crpgram.corpus.broken import TooLongError, too_long
from crpgram.corpus.kinds import Pair, Words
from crpgram.corpus.limits import MAX_BYTES, MAX_CHARACTERS, MAX_LINES, MAX_OUTPUT, MAX_SENTENCE
from crpgram.errors import InputError

STANDARD_INPUT = "standard input"

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document; unpack it, or save it as CSV or text",
    b"\xd0\xcf\x11\xe0": "an office document; save it as CSV or text",
    b"{\\rtf": "rich text; save it as plain text",
    b"%PDF-": "a PDF document, not plain text",
    b"PAR1\x15": "a Parquet file; save it as CSV or JSON Lines",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data; run 'git lfs pull'",
}
_CONTROLS = [chr(code) for code in (*range(9), *range(14, 32))]
_CHAT_CONTROLS = re.compile("\x15[^\x15\n]*\x15|\x02[\x01-\x04]")  # times, underlining, italics
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_SURROGATE = re.compile("[\ud800-\udfff]")


@contextmanager
def collector_paused() -> Iterator[None]:
    """A corpus is millions of tuples with no cycle, which Python would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def excerpt(text: object) -> str:
    """The start of some input, quoted for a message."""
    shown = str(text)
    return repr(shown if len(shown) <= 40 else shown[:37] + "...")


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The text of a file, or of standard input for "-": in NFC, with Unix line ends."""
    name = os.fspath(path)
    source = STANDARD_INPUT if name == "-" else name
    try:
        if name != "-":
            with open(os.path.expanduser(name), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        elif hasattr(sys.stdin, "buffer"):
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            data = sys.stdin.read(MAX_BYTES + 1).encode() if sys.stdin else b""
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot read the file: {reason.lower()}", source) from None
    return decode(data, source, encoding)


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """The text that these bytes hold. `encoding` is the one to take if they are not Unicode."""
    if data.startswith(b"\x1f\x8b") and len(data) <= MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError("the gzip file is damaged or cut off", source) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"the file holds more than the limit of {MAX_BYTES:,} bytes", source)
    for start, what in _NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"the file is {what}", source)
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding '{encoding}'; try utf-8 or latin-1", source) from None
    unicode = json.detect_encoding(data)  # UTF-8, UTF-16 or UTF-32, by the first four bytes
    try:
        return _plain_text(data, source, unicode)
    except InputError:
        if not encoding or unicode in _MARKED:
            raise
    return _plain_text(data, source, encoding)


def _plain_text(data: bytes, source: str, encoding: str) -> str:
    advice = "if it is text, name its encoding with the 'encoding' option, as in --encoding cp1252"
    try:
        text = data.decode(encoding).removesuffix("\x1a")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, "ignore")
        line = len(re.findall(r"\r*\n|\r", before)) + 1
        raise InputError(f"this is not valid {encoding}; {advice}", source, line) from None
    if "\r" in text:
        # The doubled form is what Python's csv module writes on Windows by default.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if ("\x15" in text or "\x02" in text) and ("\n*" in text or text.startswith("*")):
        text = _CHAT_CONTROLS.sub("", text)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"the file has more than the limit of {MAX_LINES:,} lines", source)
    if places := [position for position in map(text.find, _CONTROLS) if position >= 0]:
        cause = f"the control character {text[min(places)]!r} is not plain text; {advice}"
        raise InputError(cause, source, line_at(text, min(places)))
    return normalise(text)


def normalise(text: str) -> str:
    """NFC, without the byte-order marks that joining files leaves in the middle."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\ufeff", ""))


def line_at(text: str, position: int) -> int:
    """The number of the line that holds this character."""
    return text.count("\n", 0, position) + 1


def unquoted(cell: str) -> str:
    """A cell without the quotation marks that a spreadsheet puts around the whole of it."""
    quoted = '"' in cell and _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip():
            yield number, line


def words(text_or_tokens: str | Iterable[str], limit: int = MAX_SENTENCE) -> Words:
    """Split text at white space, or check ready-made tokens. Corpora and queries share this."""
    if isinstance(text_or_tokens, str):
        text = text_or_tokens
        if len(text) > MAX_CHARACTERS:
            cause = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"
            raise too_long(cause, text)
        if not text.isascii():
            text = _valid(text.replace("\u200b", " "))
        tokens = tuple(map(sys.intern, text.split()))
    elif isinstance(text_or_tokens, Iterable) and not isinstance(text_or_tokens, dict | set):
        tokens = tuple(map(token, islice(text_or_tokens, limit + 1)))
    else:
        raise InputError(f"expected text or a list of words, not {excerpt(text_or_tokens)}")
    if len(tokens) > limit:
        text = " ".join(tokens)
        raise too_long(f"{excerpt(text)} is longer than the limit of {limit:,} words", text)
    return tokens


def token(word: object) -> str:
    """One ready-made word or label. It may hold a non-breaking space, but no other."""
    if not isinstance(word, str):
        raise InputError(f"a word must be a string, not {excerpt(word)}")
    clean = _valid(str(word)).strip()
    if not clean or " " in clean or "\t" in clean or "\n" in clean:
        raise InputError(f"{excerpt(word)} is not one word")
    return sys.intern(clean)


def _valid(text: str) -> str:
    if not text.isascii() and _SURROGATE.search(text):
        raise InputError(f"{excerpt(text)} is not valid Unicode")
    return normalise(text)


def pair(given: str | Iterable[str], meant: str | Iterable[str]) -> Pair:
    """An instruction and its output, which alone may be empty."""
    if not (instruction := words(given)):
        raise InputError("the input is empty")
    try:
        return Pair(instruction, words(meant, MAX_OUTPUT))
    except TooLongError as error:
        raise too_long(error.cause, instruction) from None
