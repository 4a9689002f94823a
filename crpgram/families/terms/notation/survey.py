"""Telling a corpus's syntax from a sample of its outputs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from crpgram.errors import InputError
from crpgram.families.terms.notation.syntax import Syntax, is_symbol
from crpgram.families.terms.notation.term import INFIX, PREFIX

SURVEYED = 1000
"""How many distinct outputs are looked at."""
SOME, NEARLY_ALL = 0.2, 0.9
"""Shares of those. A habit that fewer than SOME have is taken for a slip."""
MOST_SYMBOLS = 500
"""Among more than these, no arities are sought."""


def syntax_of(outputs: Sequence[str], is_inferred: bool = True) -> Syntax:
    """Unless it `is_inferred`, the syntax is plain calls or s-expressions."""
    if not is_inferred:
        texts = [text for text in outputs if "(" in text]
        texts = texts[:: len(texts) // 200 + 1]
        is_lisp = 2 * sum(text.startswith("(") for text in texts) > len(texts)
        return _with_gaps(Syntax("lisp" if is_lisp else "calls"), texts)
    texts = list(dict.fromkeys(outputs))
    texts = texts[:: len(texts) // SURVEYED + 1]
    brackets = max("()", "[]", key=lambda pair: sum(_opens_first(t, pair[0]) for t in texts))
    bracketed = [text for text in texts if brackets[0] in text]
    ending = _ending(texts, brackets)
    if ending:
        texts, bracketed = ([t.removesuffix(ending) for t in own] for own in (texts, bracketed))
    if len(bracketed) < SOME * sum(" " in text for text in texts) and not _are_infixed(texts):
        return Syntax("row", ending=ending, arities=arities_of(texts) or _leaders(texts))
    lisp = Syntax("lisp", brackets, ending=ending)
    if 2 * sum(_looks_like_lisp(text, lisp) for text in bracketed) > len(bracketed):
        is_bare = _share(lisp, [t for t in texts if " " in t], is_bare=True) > SOME
        return _with_gaps(replace(lisp, is_bare=is_bare), texts)
    calls = Syntax("calls", brackets, ending=ending, has_operators=True)
    has_squares = brackets == "()" and any("[" in text for text in texts)
    if has_squares and not any(re.search(r"[\w)\]] ?\[", text) for text in texts):
        calls = replace(calls, has_squares=True)
    calls = replace(calls, infix_words=_infix_words(texts, calls))
    if _share(calls, texts, has_operators=False, has_squares=False) > 0:  # names like `c&` or `[x`
        plain = replace(calls, has_operators=False, has_squares=False)
        calls = min(calls, plain, key=lambda syntax: sum(not _parses(t, syntax) for t in texts))
    return _with_gaps(replace(calls, is_bare=_share(calls, texts, is_bare=True) > SOME), texts)


def arities_of(texts: Sequence[str]) -> dict[str, int]:
    """The arities under which each row is one term in prefix notation, if there are such.

    A term has one more node than it has arguments in all, so each row gives a linear equation.
    """
    rows = [text.split() for text in texts if text]
    last = {row[-1] for row in rows}
    heads = sorted({symbol for row in rows for symbol in row} - last)
    if not 0 < len(heads) <= MOST_SYMBOLS:
        return {}
    counts = np.array([[own[head] for head in heads] for own in map(Counter, rows)], float)
    solution = np.linalg.lstsq(counts, [len(row) - 1.0 for row in rows], rcond=None)[0]
    arities = {h: round(x) for h, x in zip(heads, solution.round(6).tolist(), strict=True)}
    whole = 0
    for row in rows:
        *before, open_slots = accumulate((arities.get(symbol, 0) - 1 for symbol in row), initial=1)
        whole += open_slots == 0 and min(before) > 0
    is_told = whole >= NEARLY_ALL * len(rows) and min(arities.values()) >= 0
    return arities if is_told else {}


def _leaders(texts: Sequence[str]) -> dict[str, int]:
    """Failing that, a symbol that is common but never ends a row is applied to what follows it."""
    rows = [text.split() for text in texts if text]
    counts, last = Counter(symbol for row in rows for symbol in row), {row[-1] for row in rows}
    return {s: 1 for s, count in counts.items() if s not in last and count > SOME * len(rows)}


def _opens_first(text: str, opening: str) -> bool:
    found = re.search(r"[(\[]", text)
    return found is not None and found[0] == opening


def _ending(texts: Sequence[str], brackets: str) -> str:
    pattern = re.compile(rf"(?:(?<={re.escape(brackets[1])}) ?| )[.;]$")
    endings = Counter(found[0] for text in texts if (found := pattern.search(text)))
    return endings.most_common(1)[0][0] if 2 * endings.total() > len(texts) else ""


def _are_infixed(texts: Sequence[str]) -> bool:
    """Whether rows such as `a & b` have operators between their names, and only there."""
    kinds = ["".join("+" if is_symbol(token) else "a" for token in text.split()) for text in texts]
    longer = [kind for kind in kinds if kind[2:]]
    return sum(bool(re.fullmatch(r"\+?a(\+\+?a)+", k)) for k in longer) > NEARLY_ALL * len(longer)


def _looks_like_lisp(text: str, lisp: Syntax) -> bool:
    """By the text's shape, in which a name is `a` and an operator is `+`."""
    tokens, brackets = lisp.pattern.findall(text), dict(zip(lisp.brackets, "()", strict=True))
    if any(token.endswith(",") for token in tokens):  # in a list, a comma can only end a word
        return tokens[0] in brackets and "," not in tokens and not tokens[1].endswith(",")
    shape = "".join(brackets.get(token) or ("+" if is_symbol(token) else "a") for token in tokens)
    has_list = re.search(r"\)\(|\(aa|\(a\+\)|\(\+a[a(]*a|^\(\+", shape)
    has_infix = re.search(r"^\(a\+[a(+]|\)\+[a+]|\)[a+]\(.*[^)]\)$", shape)
    return bool(has_list or (shape[0] == "(" and not has_infix))


def _infix_words(texts: Sequence[str], calls: Syntax) -> frozenset[str]:
    """Words that stand only between two terms, and often straight after a closing bracket."""
    uses, after_bracket, between = Counter[str](), Counter[str](), Counter[str]()
    opening, closing = calls.brackets[0], calls.brackets[1]
    for text in texts:
        tokens = ["", *calls.pattern.findall(text), ""]
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            uses[token] += 1
            if token not in calls.marks and (after == opening or after not in calls.marks):
                after_bracket[token] += before == closing
                between[token] += before == closing or (before != "" and not is_symbol(before))
    return frozenset(
        word
        for word, count in after_bracket.items()
        if count > 1 and between[word] == uses[word] and not is_symbol(word)
    )


def _share(syntax: Syntax, texts: Sequence[str], **changes: bool) -> float:
    """The share of the texts that parse only with these changes to the syntax."""
    other = replace(syntax, **changes)  # type: ignore[arg-type]
    return sum(not _parses(t, syntax) and _parses(t, other) for t in texts) / (len(texts) or 1)


def _parses(text: str, syntax: Syntax) -> bool:
    try:
        syntax.read(text)
    except InputError:
        return False
    return True


def _with_gaps(syntax: Syntax, texts: Sequence[str]) -> Syntax:
    """With the spacing that most uses of each mark and operator have."""
    votes: Counter[tuple[str, str]] = Counter()
    marks = set(syntax.marks) - {""}
    for text in texts:
        for left, right in pairwise(syntax.pattern.finditer(text)):
            vote = 1 if left.end() < right.start() else -1
            votes["after", left[0]] += vote
            # The gap before a bracket that follows an operator or a comma belongs to that.
            is_taken = left[0] in ",=" or is_symbol(left[0]) and left[0] != ")"  # noqa: RUF021
            votes["before", right[0]] += vote * (right[0] not in "([" or not is_taken)
        if syntax.has_operators and _parses(text, syntax):
            nodes = syntax.read(text).walk()
            marks |= {n.head for n in nodes if n.roles and n.roles[0] in (PREFIX, INFIX)}
    gaps = {
        mark: (" " * (votes["before", mark] > 0), " " * (votes["after", mark] > 0))
        for mark in marks
        if is_symbol(mark) and (("before", mark) in votes or ("after", mark) in votes)
    }
    return replace(syntax, gaps=gaps)
