"""Pairs whose lines alternate: a sentence, and then its meaning."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from crpgram.corpus.broken import reject, sound
from crpgram.corpus.decoding import excerpt, pair
from crpgram.corpus.kinds import Instructions
from crpgram.errors import InputError

_Line = tuple[int, str]
_Shape = Callable[[str], bool]
_SAMPLE = 200
_COMMENTS = ("# ", "//")
_OPENING = re.compile(r"[(\[{]")
_NOT_PROSE = re.compile(r"[(\[{](\s|[^)\]}]*[(\[{_$:])|\w\(")
"""A bracket that is spaced, nested, around a symbol, or straight after a name."""
_SYMBOL = re.compile(r"[_$]|[a-z][A-Z\d]|\w:\w")
_LEAF = re.compile(r"(?<![^\s)])[^\s()]+")
_TAGGED_WORD = re.compile(r"\([A-Z][^\s()]* [^\s()]*[^\W\dA-Z_][^\s()]*\)")
_LETTERS = re.compile(r"[^\W\d_]+")


def _is_bracketed(line: str) -> bool:
    """Prose has brackets too, but seldom before its second word."""
    before, *rest = _OPENING.split(line, 1)
    return bool(rest) and sum(word.isalpha() and len(word) > 1 for word in before.split()) < 2


def _is_symbols(line: str) -> bool:
    """Such as `I_TURN_LEFT I_JUMP` or `inRoom block0`."""
    named = [token for token in line.split() if _LETTERS.search(token)]
    return bool(named) and all(token.isupper() or _SYMBOL.search(token) for token in named)


def shape_of_meanings(lines: Sequence[str]) -> _Shape | None:
    """The shape of most of every second line and of no other, but for a few slips."""
    lines = [line for line in lines if not line.startswith(_COMMENTS)][:_SAMPLE]
    for shape, is_evident in ((_is_bracketed, _are_terms), (_is_symbols, _are_sequences)):
        marks = list(map(shape, lines))
        places = [at for at, mark in enumerate(marks) if mark]
        slips = sum((b - a) % 2 for a, b in pairwise(places))
        bare = sum(_is_symbols(line) and not shape(line) for line in lines)
        is_few = len(places) < 2 or 3 * (len(places) + bare) < len(lines)
        if is_few or slips > max(len(lines) > 4, len(places) // 5):
            continue
        sentences, meanings = (
            [line for line, mark in zip(lines, marks, strict=True) if mark == side]
            for side in (False, True)
        )
        if _are_sentences(sentences) and is_evident(sentences, meanings):
            # Symbols that come first are headings. Brackets that do have lost their sentence.
            return None if marks[0] and shape is _is_symbols else shape
    return None


def _are_sentences(lines: list[str]) -> bool:
    """Most start with a word. They are not items' names, which differ only in a number."""
    spelt = [_LETTERS.findall(line) for line in lines]
    is_numbering = len(set(lines)) > 1 and all(words == spelt[0] for words in spelt)
    worded = sum(bool(_LETTERS.match(line.lstrip("¿¡'\""))) for line in lines)
    return not is_numbering and 2 * worded > len(lines) > 1


def _are_terms(sentences: list[str], meanings: list[str]) -> bool:
    """They are not asides in prose, nor trees: those tag their words, or spell the sentences."""
    said = _LETTERS.findall(" ".join(sentences))
    trees = " ".join(line for line in meanings if line.startswith("("))
    leaves = set(_LETTERS.findall(" ".join(_LEAF.findall(re.sub(r"\(\s*", " (", trees)))))
    whole = [line for line in meanings if line.count("(") == line.count(")")]
    terms = sum(bool(_NOT_PROSE.search(x)) and not _TAGGED_WORD.search(x) for x in whole)
    return 2 * terms > len(meanings) and sum(word in leaves for word in said) < 0.7 * len(said)


def _are_sequences(sentences: list[str], meanings: list[str]) -> bool:
    """They are not shouted prose or speakers' names. Their symbols recur, and look like no word."""
    said, symbols = " ".join(sentences).split(), " ".join(meanings).split()
    is_prose = any(symbol[-1] in ".,:!?" and len(symbol) > 1 for symbol in symbols)
    is_like = 5 * sum(map(_is_symbols, said)) > len(said)
    return not (is_prose or is_like) and len(symbols) > max(1.2 * len(meanings), len(set(symbols)))


def parse_alternating(text: str, source: str) -> Instructions:
    """Where blank lines set the pairs apart, no pair reaches across one."""
    runs = groupby(enumerate(map(str.strip, text.split("\n")), 1), lambda entry: bool(entry[1]))
    blocks = [[x for x in run if not x[1].startswith(_COMMENTS)] for full, run in runs if full]
    lines = [entry for block in blocks for entry in block]
    shape = shape_of_meanings([line[:2000] for _, line in lines[:_SAMPLE]])
    if 2 * sum(len(block) == 2 for block in blocks) < sum(map(bool, blocks)):
        blocks = [lines]
    couples = (couple for block in blocks for couple in _couples(block, shape, source))
    found = dict(sound(couples, lambda sides: pair(*sides), source))
    return Instructions(tuple(found.values()), source, lines=tuple(found))


def _couples(
    lines: list[_Line], shape: _Shape | None, source: str
) -> Iterator[tuple[int, tuple[str, str]]]:
    """A line with no partner is broken. It is found at once, so that no later pair is shifted."""
    marks = [bool(shape and shape(line[:2000])) for _, line in lines] + [False, False]
    at = 0
    while at < len(lines):
        number, line = lines[at]
        following = lines[at + 1][1] if at + 1 < len(lines) else ""
        # A meaning such as a lone name lacks the shape, and then a sentence comes next.
        is_bare = not marks[at + 2] and (_is_symbols(following) or len(following.split()) == 1)
        is_usual = not marks[at] and (marks[at + 1] or is_bare or not shape)
        if (following and is_usual) or (len(lines) == 2 and marks[1] >= marks[0]):
            yield number, (line, following)
            at += 2
            continue
        lack = "meaning with no sentence above" if marks[at] else "sentence with no meaning below"
        reject(InputError(f"{excerpt(line)} seems to be a {lack} it"), source, number)
        at += 1
