"""Rules as plain, hashable values, for the generative story; and interpreting those."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.interpreter import (
    TOO_LONG,
    Workspace,
    first_symbols,
    interpret,
    new_workspace,
)
from crpgram.families.instructions.parsing import RESERVED_RULES, SPELLING
from crpgram.families.instructions.posterior import Outcome
from crpgram.families.instructions.rules import (
    CASES,
    LEXICAL,
    MAX_CLASSES,
    NONE,
    OWN,
    RULE,
    start_of,
)
from crpgram.families.instructions.sources import SOURCE, Base
from crpgram.kit.compiled.jit import Record, Records, kernel

NUMBERS = (
    "cache",
    "left",
    "right",
    "inner",
    "groups_right",
    "rank",
    "closer",
    "word_class",
    "head",
)


class Meaning(NamedTuple):
    """By default, a primitive."""

    cache: int = LEXICAL
    left: int = NONE
    right: int = NONE
    inner: int = NONE
    groups_right: int = 0
    rank: int = 0
    closer: int = 0
    word_class: int = 0
    head: int = 0
    template: tuple[int, ...] = (OWN,)
    own: tuple[int, ...] = ()
    cases: tuple[tuple[int, tuple[int, ...]], ...] = ()
    serial: int = 0
    """Not 0: a function that depends on first symbols, whose templates the world keeps."""

    @classmethod
    def of(cls, row: Record) -> Meaning:
        items = row["items"].tolist()
        lists = [tuple(items[start_of(p) :][:n]) for p, n in enumerate(row["lengths"].tolist())]
        cases = tuple((k, lists[CASES + k]) for k in range(MAX_CLASSES) if row["cases"] >> k & 1)
        return cls._make(
            [*(int(row[name]) for name in NUMBERS), *lists[:CASES], cases, int(row["seed"])]
        )

    def record(self) -> Record:
        row = np.zeros(1, RULE)[0]
        for name in NUMBERS:
            row[name] = getattr(self, name)
        row["cases"] = sum(1 << k for k, _ in self.cases)
        for part, items in (
            *enumerate([self.template, self.own]),
            *((CASES + k, x) for k, x in self.cases),
        ):
            row["lengths"][part] = len(items)
            row["items"][start_of(part) : start_of(part) + len(items)] = items
        return row


@lru_cache(maxsize=100_000)
def outcome_of(
    meanings: tuple[Meaning, ...], spellings: bytes, largest: int
) -> tuple[Outcome, tuple[int, int] | None]:
    """The outcome; and the innermost token that has a serial, with its `first_symbols`."""
    rules, work = np.zeros(RESERVED_RULES + len(meanings), RULE), new_workspace(len(meanings))
    rules[RESERVED_RULES:] = [meaning.record() for meaning in meanings]
    base = Base(np.zeros(1, SOURCE), np.zeros(0))
    base.sources["largest"] = largest
    reading = np.arange(RESERVED_RULES, len(rules), dtype=np.int32)
    tokens, firsts = np.frombuffer(spellings, SPELLING).copy(), np.zeros(len(work.nodes), np.int64)
    length, is_well_formed = _interpret(base, rules, reading, tokens, work, firsts)
    output = work.output[work.nodes["offset"][0] :][: 0 if length == TOO_LONG else length]
    outcome = Outcome(output.tobytes(), is_well_formed, length == TOO_LONG)
    for index in np.flatnonzero(work.nodes["rule"] >= RESERVED_RULES)[::-1]:
        token = int(work.nodes["rule"][index]) - RESERVED_RULES
        if meanings[token].serial:
            return outcome, (token, int(firsts[index]))
    return outcome, None


@kernel
def _interpret(
    base: Base,
    rules: Records,
    reading: np.ndarray,
    spellings: Records,
    work: Workspace,
    firsts: np.ndarray,
) -> tuple[int, bool]:
    result = interpret(base, rules, reading, spellings, work)
    for index in range(len(firsts)):
        if work.nodes[index].children:
            firsts[index] = first_symbols(rules[work.nodes[index].rule], work, work.nodes[index])
    return result
