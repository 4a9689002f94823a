"""Trees in Penn-style brackets, in any layout.

Brackets alone decide where a tree ends. Layout only helps to say which tree is broken, and where
the next one starts.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crpgram.corpus.broken import is_skipping, reject, too_long
from crpgram.corpus.decoding import excerpt
from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.limits import MAX_BRACKETS, MAX_DEPTH, MAX_SENTENCE
from crpgram.corpus.trees import TOO_DEEP, TOO_LONG
from crpgram.errors import InputError

COMMENT = re.compile(r"#|%|;|//|\*x\*|<[^\n()]*>[ \t]*$", re.MULTILINE)
_COMMENT_LINE = re.compile(rf"(?:{COMMENT.pattern}).*", re.MULTILINE)
_TRAILING_COMMENT = re.compile(r"(?<=\s)(?:#|%|;|//)[^()\n]*+$", re.MULTILINE)
_NEXT = re.compile(r"\S")
_LINE_OPENING = re.compile(r"\n([^\S\n]*+)\((?=\s*+([^\s()]*+))")
_UNINDENTED = re.compile(r"^([^\S\n]*+)\([^)\n]*+\n\1\(", re.MULTILINE)
_BRACKETS = re.compile(r"\([^\s()]*|\)")
_UNCLOSED = "the tree that starts on this line lacks a ')'"


def _tokens(letter: str) -> re.Pattern[str]:
    """Matches `(LABEL`, a whole `(LABEL word)`, `)` or a word."""
    word = rf"{letter}++(?:[\xa0\u2007\u202f]++{letter}++)*+"
    return re.compile(rf"\(\s*+({letter}*+)(?:\s++({word})\s*+\))?|\)|{word}")


_PLAIN = _tokens(r"[^\s()]")
_ESCAPING = _tokens(r"(?:\\[()]|[^\s()])")


class _Fault(NamedTuple):
    """What is wrong with the text from `start` to `end`."""

    cause: str
    start: int
    end: int


class _BrokenTreeError(Exception):
    def __init__(self, cause: str, position: int) -> None:
        self.cause, self.position = cause, position


def parse_trees(text: str, source: str) -> Treebank:
    """Every tree in the text, as it stands."""
    if text.count("(") > MAX_BRACKETS:
        raise InputError(f"the file has more than the limit of {MAX_BRACKETS:,} brackets", source)
    # `\)` is an escaped bracket, or a backslash that ends a word: take the reading that works.
    patterns = [_ESCAPING, _PLAIN] if "\\)" in text or "\\(" in text else [_PLAIN]
    readings = []
    for pattern in patterns:
        readings.append(_Reader(text, pattern).read(is_skipping()))
        if not readings[-1][1]:
            break
    trees, faults = min(readings, key=lambda reading: (len(reading[1]), -len(reading[0])))
    for fault, line in zip(faults, _lines(text, (fault.start for fault in faults)), strict=True):
        span = text[fault.start : fault.end].rstrip()
        below = span.count("\n") * is_skipping()
        cause = f"{fault.cause}; it ends on line {line + below}" if below else fault.cause
        is_long = cause.startswith(TOO_LONG)
        error = too_long(cause, _BRACKETS.sub(" ", span)) if is_long else InputError(cause)
        reject(error, source, line)
    lines = _lines(text, (start for start, _ in trees))
    return Treebank(tuple(tree for _, tree in trees), source, lines=tuple(lines))


def _lines(text: str, positions: Iterable[int]) -> Iterator[int]:
    line, previous = 1, 0
    for position in positions:
        line += text.count("\n", previous, position)
        previous = max(previous, position)
        yield line


class _Reader:
    """One pass over a text, with one reading of backslashes."""

    def __init__(self, text: str, tokens: re.Pattern[str]) -> None:
        self.text, self.tokens = text, tokens
        self.preterminals: dict[str, Node] = {}
        self.roots: set[str] = set()
        self.unindented = bool(_UNINDENTED.search(text))
        self.unclosed = text.count("(") > text.count(")")

    def read(self, skip_broken: bool) -> tuple[list[tuple[int, Node]], list[_Fault]]:
        text = self.text
        trees: list[tuple[int, Node]] = []
        faults: list[_Fault] = []
        # A misplaced bracket ends a tree early, and its other parts then pass for trees. So a
        # stray ')' or word is laid to the anchor: the last tree that was laid out as a whole one.
        anchor, margin, before = 0, sys.maxsize, 0
        previous = position = 0
        while found := _NEXT.search(text, position):
            start = found.start()
            line_start = text.rfind("\n", position, start) + 1
            begins_line = line_start > 0 or position == 0
            if comment := (_COMMENT_LINE if begins_line else _TRAILING_COMMENT).match(text, start):
                position = comment.end()
                continue
            # In `( (S ...) )`, losing the first bracket leaves the tree one column in.
            slack = bool(trees) and not trees[-1][1].label
            at_margin = begins_line and start - line_start <= margin + slack and found[0] != ")"
            if at_margin or self._follows_on(previous, position, start):
                anchor, before = start, len(trees)
                margin = start - line_start if begins_line else margin
            try:
                tree, position = self._tree(start, margin)
            except _BrokenTreeError as error:
                if found[0] == "(" or not (trees or faults):
                    anchor, before = start, len(trees)
                position = self._next_tree(anchor, start, margin)
                faults.append(_Fault(self._placed(error, anchor), anchor, position))
                if not skip_broken:
                    break
                del trees[before:]
            else:
                trees.append((start, tree))
                if start == anchor:
                    self.roots.add(tree.label)
            previous = start
        return trees, faults

    def _label(self, start: int) -> str | None:
        opening = self.tokens.match(self.text, start)
        return opening[1] if opening else None

    def _follows_on(self, previous: int, end: int, start: int) -> bool:
        """Whether a root's label comes after a one-line tree or after a blank line."""
        return self._label(start) in self.roots and (
            self.text.find("\n", previous, end) < 0 or self.text.count("\n", end, start) > 1
        )

    def _placed(self, error: _BrokenTreeError, anchor: int) -> str:
        below = self.text.count("\n", anchor, error.position)
        return f"{error.cause}, {below} line(s) further down" if below else error.cause

    def _openings(self, start: int, end: int, margin: int) -> Iterator[re.Match[str]]:
        """The lines that open a bracket no further right than the margin."""
        lines = _LINE_OPENING.finditer(self.text, start, end)
        return (line for line in lines if len(line[1]) <= margin)

    def _next_tree(self, anchor: int, start: int, margin: int) -> int:
        own = self._label(anchor)
        for line in self._openings(start, len(self.text), margin):
            if not self.unindented or line[2] == own or line[2] in self.roots:
                return line.start()
        return len(self.text)

    def _swallows_a_tree(self, start: int, end: int, margin: int) -> bool:
        """Whether a line in this span is laid out and labelled as the start of another tree."""
        if self.unindented:
            return False
        labels = {line[2] for line in self._openings(start, end, margin)}
        self.unindented = bool(labels - self.roots - {self._label(start)})
        return bool(labels) and not self.unindented

    def _tree(self, start: int, margin: int) -> tuple[Node, int]:
        if self.text[start] == ")":
            raise _BrokenTreeError("one ')' too many, or a '(' is missing", start)
        if self.text[start] != "(":
            stray = self.text[start : start + 50].partition("\n")[0]
            raise _BrokenTreeError(f"{excerpt(stray)} stands outside any tree", start)
        try:
            tree, end = self._nodes(start)
        except _BrokenTreeError as error:
            # What seems wrong further on is then only the next tree, read as a part of this one.
            if (
                error.cause in (TOO_DEEP, TOO_LONG)
                and (self.unclosed or not self.unindented)
                and any(self._openings(start, error.position, margin))
            ):
                raise _BrokenTreeError(_UNCLOSED, start) from None
            raise
        if self._swallows_a_tree(start, end, margin):
            cause = f"{_UNCLOSED} and a later one has one too many; if they are one, indent it"
            raise _BrokenTreeError(cause, start)
        return tree, end

    def _nodes(self, start: int) -> tuple[Node, int]:
        text, preterminals, name = self.text, self.preterminals, self._name
        stack: list[tuple[str, list[Node | str]]] = []
        length = 0
        for token in self.tokens.finditer(text, start):
            piece, label, word = token.group(0, 1, 2)
            if label is not None and len(stack) == MAX_DEPTH:
                raise _BrokenTreeError(TOO_DEEP, token.start())
            if word:
                if piece not in preterminals:
                    preterminals[piece] = Node(name(label), (name(word),))
                node = preterminals[piece]
                length += 1
            elif label is not None:
                if stack and not label:
                    raise self._unlabelled(token, start)
                stack.append((name(label), []))
                continue
            elif piece == ")":
                label, children = stack.pop()
                if not children and label and not any(map(str.isalnum, label)):
                    children, length = [label], length + 1  # punctuation, as in `(.)`
                if not children:
                    raise _BrokenTreeError(f"the node ({label[:40]}) is empty", token.start())
                node = Node(label, tuple(children))
            else:
                if stack[-1][1] and text[token.start() - 1] == "\n" and COMMENT.match(piece):
                    raise _BrokenTreeError(f"{_UNCLOSED} before a comment", token.start())
                stack[-1][1].append(name(piece))
                length += 1
                if length <= MAX_SENTENCE:
                    continue
            if length > MAX_SENTENCE:  # which also bounds a node's width
                raise _BrokenTreeError(TOO_LONG, token.start())
            if not stack:
                return node, token.end()
            stack[-1][1].append(node)
        cut = "the file ends inside the tree that starts on this line: a ')' is missing"
        raise _BrokenTreeError(cut, start)

    def _unlabelled(self, token: re.Match[str], start: int) -> _BrokenTreeError:
        if self.text[token.start() - 1] == "\n":
            return _BrokenTreeError(_UNCLOSED, start)
        return _BrokenTreeError(
            "a bracket is missing, or an inner node has no label", token.start()
        )

    def _name(self, piece: str) -> str:
        if "\\" in piece:
            piece = piece.replace("\\(", "(").replace("\\)", ")")
        return sys.intern(piece)
