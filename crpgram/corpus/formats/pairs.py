"""Instruction pairs as `IN: ... OUT: ...` lines, as episodes, and as parallel files."""

from __future__ import annotations

import re
from itertools import zip_longest

from crpgram.corpus.broken import reject, sound
from crpgram.corpus.decoding import excerpt, numbered_lines, pair, words
from crpgram.corpus.kinds import Instructions, Pair, Words
from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.errors import InputError

SECTION = re.compile(r"\*\s*(support|query|grammar)\s*\*", re.IGNORECASE)
IN = re.compile(r"(?<!\S)in\s?:", re.IGNORECASE)
OUT = re.compile(r"(?<!\S)out\s?:", re.IGNORECASE)
_ALLOWED = re.compile(r"allowed\s+outputs\s*:", re.IGNORECASE)


def parse_in_out(text: str, source: str) -> Instructions:
    """One pair a line. Section marks make the file an episode."""
    sections: dict[str, dict[int, Pair]] = {}
    records: dict[int, Pair] = {}
    grammar: list[tuple[int, str]] = []
    section = None
    for number, line in numbered_lines(text):
        if mark := SECTION.fullmatch(line):
            if section is None and records:
                sections["support"] = records
            section = mark[1].lower()
            if section in sections:
                cause = f"a second *{section.upper()}* section; a file holds one episode"
                raise InputError(cause, source, number)
            records = sections[section] = {}
        elif section == "grammar":
            grammar.append((number, line))
        elif not line.startswith("#"):
            try:
                records[number] = pair(*_sides(line))
            except InputError as error:
                reject(error, source, number)
    if section is None:
        return Instructions(tuple(records.values()), source, lines=tuple(records))
    support, queries = sections.get("support", {}), sections.get("query", {})
    return Instructions(
        tuple(support.values()),
        source,
        tuple(queries.values()),
        _declared_symbols(grammar, source),
        lines=tuple(support),
        query_lines=tuple(queries),
    )


def _sides(line: str) -> tuple[str, str]:
    if line.startswith("IN:") and line.count(":") == 2:
        given, marker, meant = line[3:].partition(" OUT:")
        if marker:
            return given, meant
    start = IN.match(line)
    if not start:
        raise InputError(f"the line does not start with IN: but {excerpt(line)}")
    rest = line[start.end() :]
    found = list(OUT.finditer(rest))
    if not found:
        raise InputError("the line has IN: but no OUT: marker")
    # A word such as `out:left` is data when a marker stands apart from its neighbours.
    outs = [out for out in found if _stands_apart(out)] or found
    second = IN.search(rest, outs[0].end())
    if (
        len(outs) > 1
        or any(_stands_apart(marker) for marker in IN.finditer(rest))
        or (second and second.start() < found[-1].start())
    ):
        cause = "the line has a second IN: or OUT: marker; put each record on its own line"
        raise InputError(cause)
    return rest[: outs[0].start()], rest[outs[0].end() :]


def _stands_apart(marker: re.Match[str]) -> bool:
    return not marker.string[marker.end() : marker.end() + 1].strip()


def _declared_symbols(grammar: list[tuple[int, str]], source: str) -> Words:
    """The symbols after `allowed outputs:`, up to the next rule."""
    symbols: list[str] = []
    listing = False
    for number, line in grammar:
        if IN.match(line) and OUT.search(line):
            raise InputError("a pair in the *GRAMMAR* section would be ignored", source, number)
        if heading := _ALLOWED.match(line):
            listing, line = True, line[heading.end() :]
        elif "->" in line:
            listing = False
        if listing and not line.startswith("# "):
            try:
                symbols += words(line, MAX_OUTPUT)
            except InputError as error:
                raise InputError(error.cause, source, number) from None
    return tuple(dict.fromkeys(symbols))


def parse_parallel(inputs: str, outputs: str, source: str, target: str) -> Instructions:
    """Line n of one text is the input, and line n of the other its output."""
    rows = {}
    sides = (text.removesuffix("\n").split("\n") for text in (inputs, outputs))
    for number, (given, meant) in enumerate(zip_longest(*sides), 1):
        if not (given or "").strip() and not (meant or "").strip():
            continue
        if given is None:
            raise InputError(f"this output has no input: {source} has ended", target, number)
        if meant is None:
            raise InputError(f"this input has no output: {target} has ended", source, number)
        rows[number] = given, meant
    items = dict(sound(rows.items(), lambda sides: pair(*sides), source))
    return Instructions(tuple(items.values()), source, lines=tuple(items))
