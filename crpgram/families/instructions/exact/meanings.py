"""Rules as plain, hashable values, for the generative story; and interpreting those."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language import interpreter
from crpgram.families.instructions.language.interpreter import TOO_LONG, first_symbols, interpret
from crpgram.families.instructions.language.parsing import RESERVED_RULES, SPELLING
from crpgram.families.instructions.language.rules import CASES, LEXICAL, NONE, OWN, RULE, start_of
from crpgram.families.instructions.prediction.posterior import Outcome
from crpgram.families.instructions.prior.weights import SOURCE, Base
from crpgram.kit.compiled.jit import Record, kernel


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
        cases = tuple((k, x) for k, x in enumerate(lists[CASES:]) if row["cases"] >> k & 1)
        numbers = (int(row[name]) for name in NUMBERS)
        return cls._make([*numbers, *lists[:CASES], cases, int(row["seed"])])

    def record(self) -> Record:
        row = np.zeros(1, RULE)[0]
        for name in NUMBERS:
            row[name] = getattr(self, name)
        row["cases"] = sum(1 << k for k, _ in self.cases)
        lists = dict(enumerate([self.template, self.own])) | {CASES + k: x for k, x in self.cases}
        for part, items in lists.items():
            row["lengths"][part] = len(items)
            row["items"][start_of(part) : start_of(part) + len(items)] = items
        return row


_interpret, _first_symbols = kernel(interpret), kernel(first_symbols)
NUMBERS = Meaning._fields[: Meaning._fields.index("template")]


@lru_cache(maxsize=100_000)
def outcome_of(
    meanings: tuple[Meaning, ...], spellings: bytes, largest: int
) -> tuple[Outcome, tuple[int, int] | None]:
    """The outcome; and the innermost token that has a serial, with its `first_symbols`."""
    rules = np.zeros(RESERVED_RULES + len(meanings), RULE)
    work = interpreter.new_workspace(len(meanings))
    rules[RESERVED_RULES:] = [meaning.record() for meaning in meanings]
    base = Base(np.zeros(1, SOURCE), np.zeros(0))
    base.sources["largest"] = largest
    reading = np.arange(RESERVED_RULES, len(rules), dtype=np.int32)
    tokens = np.frombuffer(spellings, SPELLING).copy()
    length, is_well_formed = _interpret(base, rules, reading, tokens, work)
    output = work.output[work.nodes["offset"][0] :][: 0 if length == TOO_LONG else length]
    outcome = Outcome(output.tobytes(), is_well_formed, length == TOO_LONG)
    for node in work.nodes[work.nodes["rule"] >= RESERVED_RULES][::-1]:
        if meanings[token := int(node["rule"]) - RESERVED_RULES].serial:
            return outcome, (token, _first_symbols(rules[node["rule"]], work, node))
    return outcome, None
