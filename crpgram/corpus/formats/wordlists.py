"""Text to be segmented: wordseg's lines of phones, and word lists with counts or gold analyses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

from crpgram.corpus.broken import skipping, sound
from crpgram.corpus.decoding import excerpt, numbered_lines, words
from crpgram.corpus.formats.cells import DELIMITERS, Line, filled, part_finder, split_table
from crpgram.corpus.formats.columns import plain
from crpgram.corpus.kinds import Text, Words
from crpgram.corpus.limits import MAX_COUNT
from crpgram.corpus.notices import warn
from crpgram.errors import InputError

WORD_END, SYLLABLE_END = ";eword", ";esyll"
COUNT_NAMES = {"count", "counts", "freq", "frequency", "n"}
_WORD_NAMES = {"word", "words", "form", "wordform", "type", "token"}
ANALYSIS_NAMES = {"analysis", "analyses", "morphs", "morphemes", "segments", "segmentation"}
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?")
_SPACED = re.compile(rf"{_NUMBER.pattern}\s+\S+|\S*[^\s,;]\s+{_NUMBER.pattern}|[^\s,;|]+")
_AFTER_WORD = re.compile(r":?\s+")
_LABEL = re.compile(r"(?<=\S)[:/]\S+")
_CUT = re.compile(r"[-+|=\xb7]")
_COUNT = re.compile(r"(\d{1,19}|\d{1,3}(?:[,'\s]\d{3}){1,5})(?:[.,]0{1,2})?")
_ALTERNATIVE = re.compile(r",\s+")


def parse_wordseg(text: str, source: str) -> Text:
    """Phones between spaces, and `;eword` after each word. Syllable marks are passed over."""
    units = dict(sound(numbered_lines(text), _phones, source))
    items = tuple(tuple(map("".join, phones)) for phones in units.values())
    return Text(items, source, units=tuple(units.values()), lines=tuple(units))


def _phones(line: str) -> tuple[Words, ...] | None:
    if WORD_END not in line:
        raise InputError(f"the line has no {WORD_END}, which ends each word")
    line = line.replace(SYLLABLE_END, " ")
    words(line.replace(WORD_END, " "))  # limits
    return tuple(filter(None, map(words, line.split(WORD_END)))) or None


def _cells(text: str, source: str) -> list[Line]:
    """The cells of each line, between tabs, a spreadsheet's separators, or else spaces."""
    lines = [line.strip() for line in text[:20_000].split("\n") if line.strip()][:200]
    spaced = [_AFTER_WORD.split(line, 1) for line in lines]
    glossed = [c for c in spaced if c[1:] and not {*",;|"} & {*c[0]} and _is_analysis(*c)]
    if 2 * sum("\t" in line for line in lines) > len(lines):
        rows = split_table(text, source, (), "\t")
    elif 2 * len(glossed) > len(lines):
        rows = (Line(number, _AFTER_WORD.split(line, 1)) for number, line in numbered_lines(text))
    elif 2 * sum(bool(_SPACED.fullmatch(line)) for line in lines) < len(lines):
        rows = split_table(text, source, (), DELIMITERS)
    else:
        rows = (Line(number, line.split(None, 2)) for number, line in numbered_lines(text))
    return [Line(number, [cell.strip() for cell in cells]) for number, cells in rows]


def _header(rows: list[Line], second: set[str]) -> tuple[int, tuple[int, int]] | None:
    """Which of the first rows names a column of words and one of `second`, and those columns."""
    for index, row in enumerate(rows[:5]):
        cells = list(map(plain, row.cells))
        forms = [at for at, name in enumerate(cells) if name in _WORD_NAMES]
        others = [at for at, name in enumerate(cells) if name in second]
        if forms and others:
            return index, (forms[0], others[0])
    return None


def _entries(
    text: str,
    source: str,
    second: set[str],
    fits: Callable[[str, str], object],
    convert: Callable[[str, str], Any],
) -> tuple[list[Any], dict[str, Any]]:
    """What `convert` makes of each word and its other cell, and then their lines and parts.

    With no header, the two stand in the order that `fits`.
    """
    rows = _cells(text, source)
    if header := _header(rows, second):
        top, (first, other) = header
        if titles := [row for row in rows[:top] if filled(row.cells) > 1]:
            warn(f"left out {len(titles)} row(s) above the header", source, titles[0].line)
        names, rows = rows[top].cells, rows[top + 1 :]
    else:
        couples = [row.cells for row in rows[:200] if row.cells[1:]]
        forwards, backwards = (sum(bool(fits(c[a], c[1 - a])) for c in couples) for a in (0, 1))
        first, other = (1, 0) if backwards > forwards else (0, 1)
        names = [""] * (Counter(map(len, couples)).most_common(1)[0][0] if couples else 2)
        if rows and second is ANALYSIS_NAMES and plain(rows[0].cells[0]) in _WORD_NAMES:
            rows = rows if fits(rows[0].cells[0], rows[0].cells[-1]) else rows[1:]
    part_of = part_finder(names, rows[:50], (first, other))

    def entry(cells: list[str]) -> tuple[Any, str] | None:
        is_whole = len(cells) > max(first, other) and not filled(cells[len(names) :])
        if cells[0].startswith("#") and not (is_whole and fits(cells[first], cells[other])):
            return None
        if not is_whole or not cells[first]:
            what = "count" if second is COUNT_NAMES else "morphs"
            raise InputError(f"expected a word and its {what}, not {excerpt(' '.join(cells))}")
        return convert(cells[first], cells[other]), part_of(cells)

    found = dict(sound(rows, entry, source))
    beside = {"lines": tuple(found), "parts": tuple(part for _, part in found.values() if part)}
    return [value for value, _ in found.values()], beside


def _sample(lines: Sequence[str]) -> list[Line]:
    try:
        with skipping():
            return _cells("\n".join(line for line in lines if not line.startswith("# ")), "")
    except InputError:
        return []


def has_header(lines: Sequence[str], second: set[str]) -> bool:
    return bool(_header(_sample(lines[:10]), second))


def has_counts(lines: Sequence[str]) -> bool:
    """Whether lines hold one word with a number on the same side: most, or all but lone words."""
    rows = _sample(lines)
    couples = [row.cells for row in rows if filled(row.cells) == 2 == filled(row.cells[:2])]
    lone = sum(filled(row.cells) == 1 and " " not in row.cells[0] for row in rows)
    for side in (0, 1):
        forms = [c[side] for c in couples if _is_count(c[side], c[1 - side]) and " " not in c[side]]
        worded = sum(any(map(str.isalpha, form)) for form in forms)
        is_most = 3 * len(forms) >= 2 * len(rows) or len(forms) + lone == len(rows)
        if is_most and 2 * worded > len(forms) and rows[1:] and (forms[1:] or lone > 1):
            return True
    return bool(_header(rows, COUNT_NAMES))


def _is_count(word: str, cell: str) -> bool:
    return bool(_COUNT.fullmatch(cell) or _NUMBER.fullmatch(cell))


def parse_counts(text: str, source: str) -> Text:
    """One word a line, with its count before or after it, under an optional header."""
    found, beside = _entries(
        text, source, COUNT_NAMES, _is_count, lambda word, cell: (words(word), count_in(cell))
    )
    counts = tuple(count for _, count in found)
    if len(counts) > 3 and 2 * counts[-1] == sum(counts):
        cause = "the last count is the sum of the rest; if it is a total, remove it"
        warn(cause, source, beside["lines"][-1])
    return Text(tuple(item for item, _ in found), source, counts=counts, **beside)


def count_in(cell: str) -> int:
    """How often a word occurs. `1.300` is refused, as it may be 1300 or 1.3."""
    found = _COUNT.fullmatch(cell.strip())
    if not found or not 1 <= (count := int(re.sub(r"\D", "", found[1]))) <= MAX_COUNT:
        raise InputError(f"a count is a whole number from 1 to {MAX_COUNT:,}, not {excerpt(cell)}")
    return count


def has_analyses(lines: Sequence[str]) -> bool:
    """Whether most rows hold a word and then much the same letters, and some of those are cut."""
    rows = _sample(lines)
    for side in (0, 1):
        couples = [(row.cells[side], row.cells[1 - side]) for row in rows if row.cells[1:]]
        alike = [(word, cell) for word, cell in couples if _is_analysis(word, cell)]
        if 2 * len(alike) > len(rows) and any(_analyses(*couple)[0][1:] for couple in alike):
            return True
    return bool(_header(rows, ANALYSIS_NAMES))


def _is_analysis(word: str, cell: str) -> bool:
    """An analysis may restore letters, as `bake ing` does for `baking`."""
    if " " in word or max(len(word), len(cell)) > 200 or len(word) > len(cell):
        return False
    spelt = ["".join(morphs).lower() for morphs in _analyses(word, cell)]
    return word.lower() in spelt or any(
        SequenceMatcher(None, word.lower(), letters).ratio() >= 0.8 for letters in spelt
    )


def _analyses(word: str, cell: str) -> tuple[Words, ...]:
    """The alternatives in a cell. SIGMORPHON's files put `@@` before each morph but the first."""
    found = []
    for analysis in _ALTERNATIVE.split(cell.replace(" @@", " ")):
        bare = _LABEL.sub("", analysis)
        if "".join(morphs := words(analysis)) != word:
            marked = bare if _CUT.search(word) else _CUT.sub(" ", bare)
            morphs = words(_cut(word, analysis) or _cut(word, bare) or marked)
        found += [morphs] if morphs else []
    return tuple(found)


def _cut(word: str, analysis: str) -> str | None:
    """The word with a space wherever the analysis adds a sign, if it otherwise spells the word."""
    letters, at = [], 0
    for sign in analysis:
        if sign.lower() == word[at : at + 1].lower():
            letters.append(sign if sign == word[at] else sign.lower())
            at += 1
        elif sign.isalnum():
            return None
        else:
            letters.append(" ")
    return "".join(letters) if at == len(word) else None


def parse_analyses(text: str, source: str) -> Text:
    """A word, and then its morphs. A comma and a space start an alternative."""
    found, beside = _entries(text, source, ANALYSIS_NAMES, _is_analysis, _analysed)
    misspelt = [line for line, entry in zip(beside["lines"], found, strict=True) if entry[2]]
    if misspelt:
        cause = f"{len(misspelt)} word(s) have an analysis whose morphs do not spell the word"
        warn(cause, source, misspelt[0])
    items, analyses = (tuple(entry[at] for entry in found) for at in (0, 1))
    return Text(items, source, analyses=analyses, **beside)


def _analysed(word: str, cell: str) -> tuple[Words, tuple[Words, ...], bool]:
    """The item, its analyses, and whether any of them fails to spell it."""
    whole = "".join(words(word))
    if not (given := _analyses(whole, cell)):
        raise InputError(f"{excerpt(word)} has no morphs")
    faithful = [morphs for morphs in given if "".join(morphs).lower() == whole.lower()]
    return faithful[0] if faithful else (whole,), given, len(faithful) < len(given)
