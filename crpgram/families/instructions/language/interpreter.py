"""The one interpreter: from the rules of a sentence's words to its tree and its output.

Each node's output is its template with the arguments' outputs filled in. Where meanings are
numbers, the template's items are added up. An ill-formed span yields its words' own symbols.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.corpus.limits import MAX_OUTPUT
from crpgram.families.instructions.language import parsing
from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.integers import LIMBS, read_number, write_number
from crpgram.families.instructions.language.parsing import NODE, PLACE, RESERVED_RULES, parse
from crpgram.families.instructions.language.rules import OWN, OWN_SYMBOLS, TEMPLATE, start_of
from crpgram.families.instructions.prior.base import seeded_item, seeded_length
from crpgram.families.instructions.prior.weights import Base
from crpgram.kit.compiled.jit import Record, Records, leaf, routine

TOO_LONG = MAX_OUTPUT + 1
ABSENT = -1


class Workspace(NamedTuple):
    """Room for one sentence."""

    nodes: Records
    """The tree, parents before children."""
    places: Records
    output: np.ndarray
    """Each node's output, in a span of its own. Most of it is never touched."""


def new_workspace(words: int) -> Workspace:
    nodes = 4 * words + 2
    output = np.empty(nodes * (MAX_OUTPUT + 2 * kinds.MAX_ITEMS), np.int16)
    return Workspace(np.zeros(nodes, NODE), np.zeros(words + 1, PLACE), output)


@leaf
def output_span(work: Workspace, index: int) -> slice:
    """Where a node's output is: nowhere if it is too long. The sentence's is that of node 0."""
    node = work.nodes[index]
    return slice(node.offset, node.offset + (0 if node.length == TOO_LONG else node.length))


@routine
def interpret(
    base: Base, rules: Records, reading: np.ndarray, spellings: Records, work: Workspace
) -> tuple[int, bool]:
    """Returns the output's length, which may be TOO_LONG, and whether it is well-formed.

    `reading` has the index in `rules` of each word's rule. If there are several words, the rule
    of juxtaposition comes first.
    """
    nodes, largest, end = work.nodes, base.sources[0].largest, 0
    count, well_formed = parse(rules, reading, spellings, work.places, nodes)
    for index in range(count - 1, -1, -1):
        node = nodes[index]
        rule = rules[node.rule if node.at == parsing.NOWHERE else reading[node.at]]
        node.offset, node.word_class = end, _class_of(rule, nodes, node)
        if largest:
            node.length = _add_up(rule, work, node, largest)
        elif kinds.is_primitive(rule) and node.children == 0:  # the usual leaf, more quickly
            node.length = rule.lengths[OWN_SYMBOLS]
            _write_own(rule, OWN_SYMBOLS, spellings[node.at].symbol, work.output, end)
        else:
            node.length = _write(base, rule, spellings[max(node.at, 0)].symbol, work, node)
        end += 0 if node.length == TOO_LONG else node.length
    return nodes[0].length, well_formed


@leaf
def _class_of(rule: Record, nodes: Records, node: Record) -> int:
    if node.children == 0 or rule.head == kinds.THE_WORD:
        return rule.word_class
    is_last = rule.head == kinds.LAST_ARGUMENT
    return nodes[node.child + (node.children - 1 if is_last else 0)].word_class


@leaf
def _write(base: Base, rule: Record, itself: int, work: Workspace, node: Record) -> int:
    """Write a node's symbols at its offset, and return how many."""
    output, end = work.output, node.offset
    is_seeded = rule.seed != 0 and node.rule >= RESERVED_RULES
    firsts = first_symbols(rule, work, node) if is_seeded else 0
    for at in range(seeded_length(base, rule, firsts) if is_seeded else _count(rule, node)):
        item = seeded_item(base, rule, firsts, at) if is_seeded else _item(rule, node, at)
        if item >= 0:
            output[end], end = item, end + 1
        elif item == OWN:
            has_case = kinds.has_case(rule, node.word_class)
            part = kinds.CASES + node.word_class if has_case else OWN_SYMBOLS
            end = _write_own(rule, part, itself, output, end)
        else:
            child = work.nodes[node.child + kinds.argument_of(item)]
            start, step, length = viewed(child.offset, child.length, kinds.view_of(item))
            if child.length == TOO_LONG or end - node.offset + length > MAX_OUTPUT:
                return TOO_LONG
            for symbol in range(length if step == 1 else 0):  # apart, so that it is vectorised
                output[np.uint64(end + symbol)] = output[np.uint64(start + symbol)]
            for symbol in range(0 if step == 1 else length):
                output[np.uint64(end + symbol)] = output[np.uint64(start - symbol)]
            end += length
        if end - node.offset > MAX_OUTPUT:
            return TOO_LONG
    return end - node.offset


@leaf
def _write_own(rule: Record, part: int, itself: int, output: np.ndarray, end: int) -> int:
    for position in range(rule.lengths[part]):
        item = rule.items[start_of(part) + position]
        output[end + position] = itself if item == kinds.ITSELF else item
    return end + rule.lengths[part]


@leaf
def viewed(offset: int, length: int, view: int) -> tuple[int, int, int]:
    """Where a view of an output starts, the step to its next symbol, and its length."""
    if view == kinds.WHOLE or length == 0:
        return offset, 1, length
    if view in (kinds.REVERSED, kinds.LAST):
        return offset + length - 1, -1, length if view == kinds.REVERSED else 1
    if view in (kinds.FIRST, kinds.BUT_LAST):
        return offset, 1, 1 if view == kinds.FIRST else length - 1
    return offset + 1, 1, length - 1 if view == kinds.BUT_FIRST else max(length - 2, 0)


@routine
def _add_up(rule: Record, work: Workspace, node: Record, largest: int) -> int:
    """Write a node's number. A missing argument counts as 0, or as 1 where it is multiplied."""
    own = read_number(rule.items, start_of(OWN_SYMBOLS)) if rule.lengths[OWN_SYMBOLS] else 0
    total = 0
    for position in range(_count(rule, node)):
        item, term = _item(rule, node, position), own
        if item != OWN:
            child = work.nodes[node.child + kinds.argument_of(item)]
            term = read_number(work.output, child.offset)
            is_product = kinds.view_of(item) == kinds.TIMES
            if child.length == TOO_LONG or (is_product and float(term) * own > 2.0 * largest):
                return TOO_LONG
            if is_product:
                term = own if child.rule == parsing.MISSING else term * own
        total += term
    write_number(work.output, node.offset, total)
    return LIMBS if total <= largest else TOO_LONG


@leaf
def _count(rule: Record, node: Record) -> int:
    return rule.lengths[TEMPLATE] if node.rule >= RESERVED_RULES else node.children + 1


@leaf
def _item(rule: Record, node: Record, position: int) -> int:
    """An item of the node's template. Without a rule, that is OWN and then every child."""
    if node.rule >= RESERVED_RULES:
        return rule.items[position]
    return OWN if position == 0 else kinds.argument_item(position - 1, kinds.WHOLE)


@routine
def first_symbols(rule: Record, work: Workspace, node: Record) -> int:
    """What a rule with a seed depends on, as one number: how its outer arguments start."""
    left = _first_symbol(work, node.child) if rule.left != kinds.NONE else ABSENT
    last = node.child + node.children - 1
    right = _first_symbol(work, last) if rule.right != kinds.NONE else ABSENT
    return (left + 1) * 2**16 + right + 1


@leaf
def _first_symbol(work: Workspace, index: int) -> int:
    node = work.nodes[index]
    return work.output[node.offset] if 0 < node.length < TOO_LONG else ABSENT
