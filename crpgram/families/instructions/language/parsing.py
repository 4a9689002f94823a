"""The first half of the interpreter: from the rules of a sentence's words to its tree.

Words whose rules have an inner slot are first matched with their closing words, innermost first.
Such a pair, with all between, then counts as one word. A span is split by the loosest rule that
fits it: on a tie the rightmost, unless an earlier one groups to the right. A span that nothing
fits is ill-formed.
"""

from __future__ import annotations

import numpy as np

from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.rules import NONE, OPTIONAL, PHRASE, width
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine

MISSING, ILL_FORMED, RESERVED_RULES = 0, 1, 2
"""In place of a rule: for an optional argument that is not there, and a span that nothing fits."""
NOWHERE, UNNEEDED = -1, (NONE, OPTIONAL)
LONG = 24
"""Words. A longer span takes two shortcuts, or a long list would cost the square of its length."""

SPELLING = record(
    word=np.int32,  # the token's number as a closing word
    symbol=np.int32,  # the number of the output symbol that is spelt like it
)
PLACE = record(
    last=np.int32,  # where the token's closing word stands; without one, where it does itself
    number=np.int32,  # how many words come before it within its pair
    enclosing=np.int32,  # while it waits for its closing word, the one that has waited longer
    # How the scan of the long span that starts at `scanned_from` stood on reaching this token:
    scanned_from=np.int32,
    to_beat=np.int32,
    best=np.int32,
    is_gap=np.int16,
    earlier_slot=np.int16,
)
NODE = record(
    start=np.int32,  # the span, in positions of the reading
    stop=np.int32,
    rule=np.int32,
    at=np.int32,  # the position of the rule's word, or NOWHERE
    child=np.int32,  # the first; the others follow it
    children=np.int32,
    offset=np.int32,  # where its output stands in the workspace
    length=np.int32,
    word_class=np.int32,
)


@leaf
def parse(
    rules: Records, reading: np.ndarray, spellings: Records, places: Records, nodes: Records
) -> tuple[int, bool]:
    """Fill in the nodes, parents first. Returns how many, and whether all are well-formed."""
    first = int(len(reading) > 1)
    _match_closers(rules, reading, spellings, places, first)
    highest = _prepare_shortcuts(rules, reading, places) if len(reading) > LONG else 0
    index, count, well_formed = 0, _add_node(nodes, 0, first, len(reading)), True
    while index < count:
        node = nodes[index]
        index, node.child, node.rule, node.at = index + 1, count, MISSING, NOWHERE
        if node.start + 1 == node.stop and kinds.is_primitive(rules[reading[node.start]]):
            node.rule, node.at = reading[node.start], node.start  # the usual leaf, more quickly
        elif node.start < node.stop:
            count = _split(rules, reading, places, nodes, node, highest)
        node.children = count - node.child
        well_formed &= node.rule != ILL_FORMED
    return count, well_formed


@leaf
def _match_closers(
    rules: Records, reading: np.ndarray, spellings: Records, places: Records, first: int
) -> None:
    waiting, number = NOWHERE, 0
    for at in range(first, len(reading)):
        places[at].last = at
        if waiting != NOWHERE and rules[reading[waiting]].closer == spellings[at].word:
            opener = places[waiting]
            opener.last, number, waiting = at, opener.number, opener.enclosing
        elif rules[reading[at]].inner != NONE:
            places[at].enclosing, waiting = waiting, at
        places[at].number = number
        number += 1


@leaf
def _split(
    rules: Records, reading: np.ndarray, places: Records, nodes: Records, node: Record, highest: int
) -> int:
    """Choose the node's rule and add its children. Returns the new count of nodes."""
    start, stop, count = node.start, node.stop, node.child
    at, is_gap = _loosest(rules, reading, places, start, stop, highest)
    after = places[max(at, start)].last + 1
    if is_gap or (at == NOWHERE and after < stop):
        node.rule, middle = (reading[0], at) if is_gap else (ILL_FORMED, after)
        return _add_node(nodes, _add_node(nodes, count, start, middle), middle, stop)
    if at == NOWHERE:
        node.rule, node.at = ILL_FORMED, start
        return _add_node(nodes, count, start + 1, stop - 1) if stop - start > 2 else count
    node.rule, node.at, rule = reading[at], at, rules[reading[at]]
    count = _add_arguments(places, nodes, count, rule.left, start, at)
    if rule.inner != NONE:
        count = _add_node(nodes, count, at + 1, after - 1)
    return _add_arguments(places, nodes, count, rule.right, after, stop)


@leaf
def _loosest(
    rules: Records, reading: np.ndarray, places: Records, start: int, stop: int, highest: int
) -> tuple[int, bool]:
    """The position of the word that splits a span, or NOWHERE; and if it is the gap before it."""
    joining, words = rules[reading[0]], places[stop - 1].number - places[start].number + 1
    to_beat, best, is_gap, at, earlier_slot = 0, NOWHERE, False, start, PHRASE
    if words > LONG:
        at = _scanned_part(places, start, stop)
    if at > start:
        place = places[at]
        to_beat, best, is_gap = place.to_beat, place.best, place.is_gap != 0
        earlier_slot = place.earlier_slot
    for before in range(places[at].number - places[start].number, words):
        if words > LONG:
            if to_beat > highest and before > kinds.MOST_ARGUMENTS:
                break
            place = places[at]
            place.scanned_from, place.earlier_slot = start, earlier_slot
            place.to_beat, place.best, place.is_gap = to_beat, best, is_gap
        rule, following, after = rules[reading[at]], places[at].last + 1, words - before - 1
        if rule.left == NONE and earlier_slot == NONE and joining.rank >= to_beat:  # noqa: SIM102
            if _takes(joining.left, before) and _takes(joining.right, after + 1):
                to_beat, best, is_gap = joining.rank + joining.groups_right, at, True
        if rule.rank >= to_beat and _takes(rule.left, before) and _takes(rule.right, after):
            is_closed = rule.inner == NONE or following > at + 2
            # An optional slot gives way to a neighbour that needs this word for its own argument.
            yields = rule.left == OPTIONAL and before > 0 and earlier_slot not in UNNEEDED
            if rule.right == OPTIONAL and after > 0:
                yields |= rules[reading[following]].left not in UNNEEDED
            if is_closed and not yields:
                to_beat, best, is_gap = rule.rank + rule.groups_right, at, False
        at, earlier_slot = following, rule.right
    return best, is_gap


@routine
def _prepare_shortcuts(rules: Records, reading: np.ndarray, places: Records) -> int:
    """Forget earlier scans. Returns the highest rank that could split a span far from its start."""
    highest, may_join, joining = -1, False, rules[reading[0]]
    for at in range(1, len(reading)):
        rule, places[at].scanned_from = rules[reading[at]], NOWHERE
        highest = max(highest, rule.rank) if rule.left in (PHRASE, OPTIONAL) else highest
        may_join |= rule.inner != NONE
        may_join |= at > 1 and rule.left == NONE and rules[reading[at - 1]].right == NONE
    is_far = may_join and joining.left in (PHRASE, OPTIONAL)
    return max(highest, joining.rank) if is_far else highest


@routine
def _scanned_part(places: Records, start: int, stop: int) -> int:
    """How far the scan of a longer span with the same start holds for this one.

    It holds up to the last few words, since only their slots can tell where the span stops.
    """
    if places[start].scanned_from == start:
        for at in range(stop - 1, start, -1):
            after = places[stop - 1].number - places[at].number
            if places[at].scanned_from == start and after >= kinds.MOST_ARGUMENTS:
                return at
    return start


@leaf
def _takes(slot: int, words: int) -> bool:
    return words >= 1 if slot == PHRASE else slot == OPTIONAL or words == width(slot)


@leaf
def _add_arguments(
    places: Records, nodes: Records, count: int, slot: int, start: int, stop: int
) -> int:
    for _ in range(width(slot) - 1):
        following = places[start].last + 1
        count, start = _add_node(nodes, count, start, following), following
    return count if slot == NONE else _add_node(nodes, count, start, stop)


@leaf
def _add_node(nodes: Records, count: int, start: int, stop: int) -> int:
    nodes[count].start, nodes[count].stop = start, stop
    return count + 1
