"""Between the text of words, symbols and rules, and the numbers that kernels use for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.errors import InputError
from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.integers import limbs, read_number
from crpgram.families.instructions.language.notation import ANY_WORD, JOIN, Items, Rule, WrittenRule
from crpgram.families.instructions.language.parsing import SPELLING
from crpgram.families.instructions.language.rules import CASES, NONE, RULE, TEMPLATE, start_of
from crpgram.kit.compiled.jit import Record, Records


@dataclass(frozen=True)
class Alphabet:
    symbols: Words
    spellings: Words
    """The words that could close an inner slot: all of the corpus's."""
    largest: int
    """Not 0: an output is one whole number up to this, and there are no symbols."""
    borrowed: Words = ()
    """A query's words that are no symbols, but might stand for themselves."""

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[str, int]]:
        """Shared by the copies that `for_query` makes."""
        return dict(zip(self.symbols, count())), dict(zip(self.spellings, count()))

    def for_query(self, sentence: Words) -> Alphabet:
        borrowed = tuple(word for word in dict.fromkeys(sentence) if word not in self._numbers[0])
        copy = Alphabet(self.symbols, self.spellings, self.largest, borrowed)
        vars(copy)["_numbers"] = self._numbers
        return copy

    def number(self, symbol: str) -> int:
        """The symbols come first, then one number for all strangers, and then the borrowed."""
        if symbol in self.borrowed:
            return len(self.symbols) + 1 + self.borrowed.index(symbol)
        return self._numbers[0].get(symbol, len(self.symbols))

    def is_new(self, symbol: str, copies: bool) -> bool:
        """Whether no rule can give it. A word gives itself only if the model `copies`."""
        return symbol not in self._numbers[0] and not (copies and symbol in self.borrowed)

    def encode(self, output: Words) -> Iterable[int]:
        if not self.largest:
            return map(self.number, output)
        digits = re.fullmatch(r"(\d{1,30})(\.0)?", " ".join(output))
        if not digits or int(digits[1]) > self.largest:
            shown, most = " ".join(output)[:40], self.largest
            raise InputError(f"'{shown}' is not one whole number from 0 to {most:,}, in digits")
        return limbs(int(digits[1]))

    def spell(self, output: Sequence[int]) -> Words:
        if self.largest:
            return (str(read_number(output, 0)),) if len(output) else ()
        known, size = self.symbols, len(self.symbols)
        return tuple(known[n] if n < size else self.borrowed[n - size - 1] for n in output)

    def spellings_of(self, words: Iterable[str]) -> Records:
        return np.array([(self._numbers[1].get(w, -1), self.number(w)) for w in words], SPELLING)

    def shape_of(self, row: Record) -> Rule:
        template = None if row["seed"] else self._read_part(row, TEMPLATE)
        left, inner, right = (int(row[slot]) for slot in ("left", "inner", "right"))
        rule = Rule(left, right, template, (), inner, ANY_WORD * bool(inner))
        return rule._replace(groups_right=bool(row["groups_right"]), is_numeric=bool(self.largest))

    def from_record(self, row: Record, with_class: bool = False) -> Rule:
        """Its class and head mean something only beside other rules."""
        classes = (k for k in range(rules.MAX_CLASSES) if row["cases"] >> k & 1)
        return self.shape_of(row)._replace(
            own=self._read_part(row, rules.OWN_SYMBOLS),
            closer=self.spellings[row["closer"]] if row["inner"] else "",
            cases=tuple((k, self._read_part(row, CASES + k)) for k in classes),
            word_class=int(row["word_class"]) if with_class else None,
            head=int(row["head"]) if with_class else None,
        )

    def to_record(self, written: WrittenRule) -> Record:
        rule, row = written.rule, np.zeros(1, RULE)[0]
        for name in ("left", "inner", "right", "groups_right", "word_class", "head"):
            row[name] = getattr(rule, name) or 0
        row["rank"], row["closer"] = written.rank or 0, self._numbers[1].get(rule.closer, 0)
        row["cases"] = sum(1 << k for k in dict(rule.cases))
        is_function = any(slot != NONE for slot in (rule.left, rule.inner, rule.right))
        kind = rules.FUNCTIONS if is_function else rules.LEXICAL
        row["cache"] = rules.JUXTAPOSITION if written.word == JOIN else kind
        lists = {TEMPLATE: rule.template or (), rules.OWN_SYMBOLS: rule.own}
        for part, items in (lists | {CASES + k: items for k, items in rule.cases}).items():
            numbers = [n for i in items for n in (self.encode((i,)) if isinstance(i, str) else [i])]
            row["lengths"][part] = len(numbers)
            row["items"][start_of(part) : start_of(part) + len(numbers)] = numbers
        return row

    def _read_part(self, row: Record, part: int) -> Items:
        items = row["items"][start_of(part) : start_of(part) + int(row["lengths"][part])].tolist()
        if self.largest and part == rules.OWN_SYMBOLS:
            return self.spell(items)
        return tuple(item if item < 0 else self.symbols[item] for item in items)
