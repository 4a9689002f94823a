"""The base generator's settings as tables of probabilities, one for each shared restaurant."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.alphabet import Alphabet
from crpgram.families.instructions.language.rules import FUNCTIONS, LEXICAL, MAX_ITEMS, SLOTS
from crpgram.families.instructions.settings import BaseGenerator, Extras, Juxtaposition
from crpgram.kit.compiled.jit import Record, Records, leaf, record

SHAPES = ("primitive", "postfix", "prefix", "infix")
"""Indexed by (takes a left argument) + 2 * (takes a right argument)."""
CLOSED_SHAPES = (0.35, 0.05, 0.35, 0.25)
"""How often a function with a closing word has each of those on its outside."""
KINDS = len(SLOTS)

SOURCE = record(
    share=np.float64,  # how often a word's new table orders from this source's restaurant
    shapes=(np.float64, len(SHAPES)),
    word_slot=np.float64,
    patterns=(np.float64, 4 * KINDS**2),  # by `pattern_number`
    has_extras=np.bool_,
    lengths=(np.float64, MAX_ITEMS + 1),
    case_lengths=(np.float64, rules.MAX_CASE + 1),
    constant=np.float64,  # that an item is a symbol
    repetition=np.float64,  # that one item is drawn and repeated
    plain=np.float64,  # that the template is [x1] [x2] outright
    reversed=np.float64,
    plain_view=np.int64,  # the view of the first item in those two
    dependence=np.float64,
    own=np.float64,
    views=np.float64,
    itself=np.float64,
    agreement=np.float64,
    classes=np.int64,
    serves_classes=np.bool_,
    concentration=np.float64,  # of the classes' restaurant; the others' may be sampled
    closers=np.int64,  # how many spellings there are
    largest=np.int64,  # not 0: meanings are numbers up to this
    lowest_rank=np.int64,
    ranks=np.int64,
    rank_is_shared=np.bool_,  # a keyword has one rank, whichever words mean it
)


class Base(NamedTuple):
    sources: Records
    """The generator behind each shared restaurant."""
    symbols: np.ndarray
    """The probability of each output symbol."""

    @property
    def copies(self) -> bool:
        """Whether a word may stand for itself."""
        return bool(self.sources["itself"][LEXICAL])


@leaf
def pattern_number(left: int, right: int, inner: int, groups_right: int) -> int:
    return ((left * KINDS + right) * 2 + (inner != rules.NONE)) * 2 + groups_right


@leaf
def set_pattern(rule: Record, number: int) -> None:
    rule.groups_right, rule.inner = number % 2, rules.PHRASE if number // 2 % 2 else rules.NONE
    rule.left, rule.right = divmod(number // 4, KINDS)


def make_base(
    base: BaseGenerator,
    joining: Juxtaposition,
    extras: Extras | None,
    alphabet: Alphabet,
    is_cached: bool,
) -> Base:
    def only(shape: str) -> list[bool]:
        return [name == shape for name in SHAPES]

    shapes, symbols, spellings = [*map(only, base.keywords)], alphabet.symbols, alphabet.spellings
    sources: Records = np.zeros(FUNCTIONS + max(len(shapes), 1), SOURCE).view(np.recarray)
    sources.lengths = _normalised(base.template_lengths, MAX_ITEMS + 1)
    sources.constant, sources.ranks, sources.classes = base.constant, base.ranks, 1
    sources.closers, sources.largest = len(spellings), base.largest_number
    lexical, juxtaposition = sources[LEXICAL], sources[rules.JUXTAPOSITION]
    functions = sources[FUNCTIONS:]

    lexical.share, lexical.shapes, lexical.ranks = base.primitive, only("primitive"), 1
    lexical.lengths = _normalised(base.primitive_lengths, MAX_ITEMS + 1)
    lexical.constant, lexical.repetition = 1.0, base.repetition

    juxtaposition.shapes, juxtaposition.word_slot = only("infix"), joining.word_slot
    juxtaposition.plain, juxtaposition.reversed = joining.plain, joining.reversed
    if joining.loosest:
        juxtaposition.lowest_rank, juxtaposition.ranks = base.ranks, 1

    functions.share = (1 - base.primitive) / len(functions)
    functions.shapes = shapes or _normalised([0, base.postfix, base.prefix, base.infix], 4)
    functions.word_slot, functions.dependence = base.word_slot, base.argument_dependence
    functions.rank_is_shared = bool(shapes)
    if base.largest_number:
        functions.plain, functions.reversed = 1 - base.multiplier_after, base.multiplier_after
        functions.plain_view = rules.TIMES

    if extras:
        sources.has_extras = True
        functions.own, functions.views = extras.own_symbols, extras.views
        lexical.itself = extras.itself * len({*symbols} & {*spellings}) / max(len(symbols), 1)
        short = lexical.lengths[: rules.MAX_CASE + 1]
        if extras.agreement and extras.classes > 1 and short.any() and not base.largest_number:
            sources.classes, sources.case_lengths = extras.classes, short / short.sum()
            functions.agreement = extras.agreement
    for number, source in enumerate(sources):
        source.patterns = _patterns(source, extras if number >= FUNCTIONS else None)
    if lexical.classes > 1:
        sources = np.concatenate([sources, sources[:1]]).view(np.recarray)
        sources[-1].share, sources[-1].serves_classes = 0.0, True
        sources[-1].concentration = extras.class_concentration if extras and is_cached else np.inf
    weights = [base.symbol_weights.get(symbol, 1.0) for symbol in symbols]
    return Base(sources.view(np.ndarray).view(SOURCE), _normalised(weights, len(weights)))


def _patterns(source: Record, extras: Extras | None) -> np.ndarray:
    """Slots are drawn independently, and drawn again if they give too many arguments.

    A function of symbols needs one argument for sure. Otherwise `w x1? -> W [x1]` could stand in
    for every primitive, and the cache would make that cheap.
    """
    names = ("closing_word", "optional_slot", "several_words", "right_grouping")
    closing, optional, several, right_grouping = (getattr(extras, name, 0.0) for name in names)
    word, phrase = source.word_slot, 1 - source.word_slot
    slots = {
        rules.NONE: 1.0,
        rules.ONE_WORD: word * (1 - several),
        rules.TWO_WORDS: word * several / 2,
        rules.THREE_WORDS: word * several / 2,
        rules.PHRASE: phrase * (1 - optional),
        rules.OPTIONAL: phrase * optional,
    }
    table, shapes = np.zeros(len(source.patterns)), source.shapes.tolist()
    for left, inner, right in product(slots, (rules.NONE, rules.PHRASE), slots):
        shape = (left != rules.NONE) + 2 * (right != rules.NONE)
        prob = closing * CLOSED_SHAPES[shape] if inner else (1 - closing) * shapes[shape]
        needs_none = shape and {left, inner, right} <= {rules.NONE, rules.OPTIONAL}
        is_few = sum(map(rules.width, (left, inner, right))) <= rules.MOST_ARGUMENTS
        if is_few and (source.largest or not needs_none):
            to_right = right_grouping * (SHAPES[shape] == "infix")
            for side, share in enumerate((1 - to_right, to_right)):
                number = pattern_number(left, right, inner, side)
                table[number] = prob * (slots[left] * slots[right]) * share
    return table / table.sum()


def _normalised(weights: Sequence[float], size: int) -> np.ndarray:
    return np.pad(weights, (0, size - len(weights))) / sum(weights)
