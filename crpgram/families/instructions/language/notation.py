"""Rules as people write them: `x1 kiki x2 -> [x2] [x1]`. docs/instructions.md has every form."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from crpgram.corpus.decoding import words
from crpgram.corpus.kinds import Words
from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.errors import InputError
from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.rules import MAX_ITEMS, NONE, OPTIONAL, OWN, PHRASE

JOIN = ""
"""Stands for juxtaposition where a word is expected."""
ANY_WORD, ANY_SYMBOLS = "_", "[own]"
"""Stand for the word and its own symbols in a shape that words share."""
EMPTY, DEPENDENT = "(nothing)", "(depends on the arguments)"
MOST_SEEDS = 2**31 - 1
VIEW_NAMES = ("", "rev", "first", "last", "butfirst", "butlast", "middle")
RUNS = (NONE, rules.ONE_WORD, rules.TWO_WORDS, rules.THREE_WORDS)

VARIABLE = re.compile(r"u[123]|x[123]\??")
MENTION = re.compile(r"(?:(\w+)\()?\[([ux]\d)\](?(1)\))")
REMARK = re.compile(r"(.*?)\s*\((rank|class|head|groups|seed) ([^()]*)\)\s*")
CHOICE = re.compile(r"\{(.*?(?: \| class \d+:.*?)+)\}")

Items = tuple[str | int, ...]


class Rule(NamedTuple):
    """A rule apart from its word and rank. Items are as in `rules.py`, with symbols as text."""

    left: int
    right: int
    template: Items | None
    """None if it depends on the arguments' first symbols."""
    own: Items = ()
    inner: int = NONE
    closer: str = ""
    groups_right: bool = False
    cases: tuple[tuple[int, Items], ...] = ()
    word_class: int | None = None
    head: int | None = None
    is_numeric: bool = False

    def variables(self) -> list[list[str]]:
        """The names of the arguments in the left, the inner and the right slot."""
        numbers = iter(range(1, rules.MOST_ARGUMENTS + 1))
        return [
            [f"{'x' if slot in (PHRASE, OPTIONAL) else 'u'}{next(numbers)}" for _ in range(count)]
            for slot in (self.left, self.inner, self.right)
            for count in [rules.width(slot)]
        ]

    def write(self, word: str) -> str:
        left, inner, right = self.variables()
        names = [*left, *inner, *right]
        for side, slot in ((left, self.left), (right, self.right)):
            side[:] = [name + "?" * (slot == OPTIONAL) for name in side]
        pattern = " ".join(filter(None, [*left, word, *inner, self.closer, *right]))
        remarks = ["(groups right)"] * self.groups_right
        if self.word_class is not None:
            remarks.append(f"(class {self.word_class + 1})")
        if self.head is not None and names:
            remarks.append(f"(head {(names[0], names[-1], 'word')[self.head]})")
        return " ".join([pattern, "->", self.meaning(word, names), *remarks])

    def meaning(self, word: str, names: Sequence[str]) -> str:
        """The right side, given the names of the arguments."""

        def spell(items: Items) -> str:
            return " ".join(word if item == rules.ITSELF else str(item) for item in items)

        def write(item: str | int) -> str:
            if isinstance(item, str) or item == OWN:
                return item if isinstance(item, str) else own
            name, view = f"[{names[rules.argument_of(item)]}]", rules.view_of(item)
            if view == rules.TIMES:
                return f"{name} * {own}"
            return f"{VIEW_NAMES[view]}({name})" if view else name

        if self.template is None:
            return DEPENDENT
        own = ANY_SYMBOLS if word == ANY_WORD and names and self.own == () else spell(self.own)
        if self.cases:
            cases = (f"class {number + 1}: {spell(items) or EMPTY}" for number, items in self.cases)
            own = "{" + " | ".join([own or EMPTY, *cases]) + "}"
        between = " + " if self.is_numeric else " "
        return between.join(filter(None, map(write, self.template))) or EMPTY

    def symbols(self) -> list[str]:
        lists = (self.template or (), self.own, *(items for _, items in self.cases))
        return [item for items in lists for item in items if isinstance(item, str)]


class WrittenRule(NamedTuple):
    word: str
    rule: Rule
    rank: int | None
    """Counted from 0, though people count from 1."""
    seed: int = 0
    """Not 0: it stands for all the templates of a rule that depends on its arguments."""

    def write(self) -> str:
        remarks = [f"(seed {self.seed})"] * bool(self.seed)
        remarks += [] if self.rank is None else [f"(rank {self.rank + 1})"]
        return " ".join([self.rule.write(self.word), *remarks])


def read_rule(text: str, is_numeric: bool = False) -> WrittenRule:
    """Read what `WrittenRule.write` writes. The remarks at its end may come in any order."""
    try:
        return _read_rule(text, is_numeric)
    except InputError as error:
        raise InputError(f"the rule '{text}' {error.cause}") from None


def _read_rule(text: str, is_numeric: bool) -> WrittenRule:
    remarks = {}
    while match := REMARK.fullmatch(text):
        text, remarks[match[2]] = match[1], match[3]
    tokens = words(text, MAX_OUTPUT)
    if "->" not in tokens[1:]:
        raise InputError("needs an arrow, as in: x1 fep -> [x1] [x1]")
    arrow = tokens.index("->", 1)
    word, rule, names = _read_pattern(tokens[:arrow])
    right_side = " ".join(tokens[arrow + 1 :])
    seed = _count(remarks.get("seed"), "seed")
    if seed is None:
        rule = (_read_sum if is_numeric else _read_template)(rule, names, right_side, word)
    elif right_side == DEPENDENT and names and 0 <= seed < MOST_SEEDS and not is_numeric:
        rule = rule._replace(template=None)
    else:
        raise InputError(f"can have a seed, from 1 to {MOST_SEEDS}, only after {DEPENDENT}")
    heads = dict.fromkeys(names[-1:], rules.LAST_ARGUMENT) | {"word": rules.THE_WORD}
    heads |= dict.fromkeys(names[:1], rules.FIRST_ARGUMENT)
    if remarks.get("head", "word") not in heads:
        raise InputError("needs its first or last argument, or 'word', as its head")
    if remarks.get("groups", "left") not in ("left", "right"):
        raise InputError("must say (groups left) or (groups right)")
    rank, word_class = (_count(remarks.get(name), name) for name in ("rank", "class"))
    rule = rule._replace(word_class=word_class, head=heads.get(remarks.get("head", "")))
    rule = rule._replace(groups_right=remarks.get("groups") == "right")
    return WrittenRule(word, rule, rank, 0 if seed is None else seed + 1)


def _count(text: str | None, name: str) -> int | None:
    if text is not None and not text.isdecimal():
        raise InputError(f"needs a whole number as its {name}")
    return None if text is None else int(text) - 1


def _read_pattern(tokens: Words) -> tuple[str, Rule, list[str]]:
    """The word, a rule with the slots filled in, and the names of the arguments."""
    marks = "".join("v" if tokens[1:] and VARIABLE.fullmatch(t) else "w" for t in tokens)
    names = [token.rstrip("?") for token, mark in zip(tokens, marks, strict=True) if mark == "v"]
    form = re.fullmatch("(v)()()(v)", marks) or re.fullmatch("(v*)(w)(vw|)(v*)", marks)
    if not form or len(names) > rules.MOST_ARGUMENTS or len(set(names)) < len(names):
        raise InputError(
            "must have one word, and perhaps a closing word, among up to three arguments, as in: "
            "x1 kiki x2, blick u1 u2 u3, or append x1 , x2"
        )
    left, word, closed, right = (tokens[slice(*form.span(group))] for group in range(1, 5))
    if closed and not re.fullmatch(r"x\d", closed[0]):
        raise InputError("must have a phrase, such as x1, before its closing word")
    inner, closer = (PHRASE, closed[1]) if closed else (NONE, "")
    return "".join(word), Rule(_slot(left), _slot(right), (), (), inner, closer), names


def _slot(variables: Words) -> int:
    if all(name.startswith("u") for name in variables):
        return RUNS[len(variables)]
    if len(variables) > 1:
        raise InputError("has a phrase beside another argument; only words, as in u1 u2, can be")
    return OPTIONAL if variables[0].endswith("?") else PHRASE


def _read_template(rule: Rule, names: list[str], text: str, word: str) -> Rule:
    def read(part: str) -> Items:
        return () if part.strip() == EMPTY else tuple(_item(t, names) for t in part.split())

    if not names:
        rule = rule._replace(template=(OWN,), own=read(text))
    elif choice := CHOICE.search(text):
        own, *cases = re.split(r" \| class (\d+):", choice[1])
        numbered = zip(cases[::2], cases[1::2], strict=True)
        listed = tuple((int(number) - 1, read(part)) for number, part in numbered)
        template = (*read(text[: choice.start()]), OWN, *read(text[choice.end() :]))
        rule = rule._replace(template=template, own=read(own), cases=listed)
    else:
        shared = {ANY_SYMBOLS: OWN} if word == ANY_WORD else {}
        rule = rule._replace(template=tuple(shared.get(str(item), item) for item in read(text)))
    if max(len(rule.template or ()), len(rule.own)) > MAX_ITEMS or text == DEPENDENT:
        raise InputError(f"needs a template of at most {MAX_ITEMS} items")
    inside = [*rule.own, *(item for _, items in rule.cases for item in items)]
    if any(len(items) > rules.MAX_CASE for _, items in rule.cases) or int in map(type, inside):
        raise InputError(f"needs nothing but symbols in braces, at most {rules.MAX_CASE} a class")
    if any(" | class " in part for part in CHOICE.split(text, 1)[::2]):
        raise InputError("needs one choice, in a function, as in: [x1] {ler | class 2: lar}")
    return rule


def _item(token: str, names: list[str]) -> str | int:
    if not re.search(r"\[[ux]\d\??\]", token):
        return token
    mention = MENTION.fullmatch(token)
    if not mention or (mention[1] or "") not in VIEW_NAMES:
        views = ", ".join(f"{name}([x1])" for name in VIEW_NAMES[1:])
        raise InputError(f"has '{token}', but an argument is written as [x1], {views}")
    if mention[2] not in names:
        raise InputError(f"uses [{mention[2]}], which is not on its left side")
    return rules.argument_item(names.index(mention[2]), VIEW_NAMES.index(mention[1] or ""))


def _read_sum(rule: Rule, names: list[str], text: str, word: str) -> Rule:
    template: list[int] = []
    numbers: set[str] = set()
    for term in text.split("+"):
        match = re.fullmatch(r"(\[[ux]\d\])(?:\*(\d+|\[own\]))?|(\d+)", term.replace(" ", ""))
        if not match or len(numbers := numbers | {match[2], match[3]} - {None}) > 1:
            raise InputError("must be a sum with one number in it, as in: [x1] * 100 + [x2]")
        item = OWN if match[3] else int(_item(match[1], names))
        times = rules.argument_item(rules.argument_of(item), rules.TIMES)
        template.append(times if match[2] else item)
    if len(template) > rules.MOST_ARGUMENTS + 1:
        raise InputError(f"has more than {rules.MOST_ARGUMENTS + 1} terms")
    own = tuple(numbers - {ANY_SYMBOLS})
    return rule._replace(template=tuple(template), own=own, is_numeric=True)
