"""One rule for each word, and one for juxtaposition."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import product

from crpgram.corpus.kinds import Words
from crpgram.corpus.queries import query_words
from crpgram.errors import unknown
from crpgram.families.instructions.language.encoding import with_join
from crpgram.families.instructions.language.notation import JOIN, Rule, WrittenRule
from crpgram.families.instructions.language.rules import JUXTAPOSITION, OPTIONAL
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.whole.precedence import Slots, can_compete
from crpgram.families.instructions.whole.running import Reader
from crpgram.kit.compiled.jit import Records


class WholeGrammar:
    """It prints as the setting `clamp` reads it. Grammars that work alike compare equal."""

    def __init__(self, problem: Problem, words: Sequence[str], records: Records) -> None:
        self._problem, self._records = problem, records
        self._numbers = {word: number for number, word in enumerate(words)}

    @property
    def words(self) -> list[str]:
        return sorted(self._numbers.keys() - {JOIN})

    @property
    def rules(self) -> list[str]:
        """Primitives first, then from tight to loose, with no gaps between the ranks."""
        is_loosest = self._problem.base.sources[JUXTAPOSITION]["lowest_rank"] > 0
        ranks = sorted({each.rank for each in self._written if each.rank is not None})
        lines = []
        for each in sorted(self._written, key=lambda x: (x.rank is not None, x.rank, x.word)):
            rank = None if each.word == JOIN and is_loosest else each.rank
            lines.append(each._replace(rank=None if rank is None else ranks.index(rank)).write())
        return lines

    def run(self, text: str | Sequence[str]) -> str | None:
        """The output. There is none if the input is ill-formed, or the output past the limit."""
        sentence = query_words(text, lambda: self._numbers)
        for word in sentence:
            if word not in self._numbers:
                raise unknown("word", word, self.words)
        output = self.output(sentence)
        return None if output is None else " ".join(output)

    def output(self, sentence: Words) -> Words | None:
        return self._reader.output(sentence, [self._numbers[word] for word in with_join(sentence)])

    def __str__(self) -> str:
        return "\n".join(self.rules)

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WholeGrammar) and self._essence == other._essence

    def __hash__(self) -> int:
        return hash(self._essence)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._problem, self._records)

    @cached_property
    def _written(self) -> list[WrittenRule]:
        alphabet, words = self._problem.corpus.alphabet, sorted(self._numbers)
        records = [self._records[self._numbers[word]] for word in words]
        rules = _tidy_classes([alphabet.from_record(row, with_class=True) for row in records])
        return [
            WrittenRule(word, rule, int(row["rank"]) if is_function else None, int(row["seed"]))
            for word, rule, row in zip(words, rules, records, strict=True)
            for is_function in [rule.left or rule.inner or rule.right]
        ]

    @cached_property
    def _essence(self) -> Hashable:
        """The rules without their ranks, and who wins where two of them can compete."""
        ranked = [
            (word, Slots(rule.left, rule.right, word != JOIN), rank, rule.groups_right)
            for word, rule, rank, _ in self._written
            if rank is not None
        ]
        wins = frozenset(
            (word, rival)
            for (word, slots, rank, holds), (rival, its_slots, its_rank, _) in product(
                ranked, ranked
            )
            if rank + holds > its_rank and can_compete(slots, its_slots)
        )
        plain = (x._replace(rule=x.rule._replace(groups_right=False)) for x in self._written)
        return tuple(each._replace(rank=None).write() for each in plain), wins


def _tidy_classes(rules: list[Rule]) -> list[Rule]:
    """Merge the classes that all rules treat alike, and number them as they first occur."""

    def effect(word_class: int) -> Hashable:
        return tuple(dict(rule.cases).get(word_class, rule.own) for rule in rules if rule.cases)

    # An argument that is left out has the first class, which must then keep its number.
    used = [0] * any(OPTIONAL in (rule.left, rule.right) for rule in rules)
    used += [rule.word_class or 0 for rule in rules]
    examples = {effect(word_class): word_class for word_class in used}
    tidy = []
    for rule in rules:
        owns = [dict(rule.cases).get(word_class, rule.own) for word_class in examples.values()]
        if len(owns) == 1:
            tidy.append(rule._replace(own=owns[0], cases=(), word_class=None, head=None))
            continue
        own = owns[0] if len(set(owns)) == 1 else rule.own
        cases = tuple((number, items) for number, items in enumerate(owns) if items != own)
        word_class = list(examples).index(effect(rule.word_class or 0))
        tidy.append(rule._replace(own=own, cases=cases, word_class=word_class))
    return tidy
