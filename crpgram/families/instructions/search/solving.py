"""Reading a rule off one item: what must a token mean, if all the other tokens are right?

The token is given a trial rule that yields a marker. Where the marker lands in the output says
which part of the observed output is the token's to explain. That part is then cut into views of
the token's arguments, and symbols.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import interpreter, rules
from crpgram.families.instructions.language.integers import LIMBS, read_number, write_number
from crpgram.families.instructions.language.interpreter import TOO_LONG, Workspace, viewed
from crpgram.families.instructions.language.rules import OWN, OWN_SYMBOLS, TEMPLATE, VIEWS
from crpgram.families.instructions.prior.grammar import SPARE
from crpgram.families.instructions.sampler.likelihood import read
from crpgram.families.instructions.sampler.state import State
from crpgram.kit.compiled.jit import Record, leaf, routine

MARKER = 2**15 - 1
NOT_FOUND = -1
WHOLE_WEIGHT, VIEW_WEIGHT, SYMBOL_WEIGHT = 0.3, 0.02, 0.01
"""How readily a cut uses each kind of piece."""


@routine
def try_token(state: State, token: int) -> int:
    """Interpret the token's sentence with the trial rule. Returns the token's node, if any."""
    sentences, nodes = state.sentences, state.sentences.work.nodes
    table, sentences.readings[token] = sentences.readings[token], SPARE
    length, _ = read(state.grammar, sentences, sentences.rows[state.lookup.tokens[token].sentence])
    sentences.readings[token], index, count = table, 0, 1
    while index < count and length != TOO_LONG:
        if nodes[index].rule == SPARE:
            return index
        index, count = index + 1, count + nodes[index].children
    return NOT_FOUND


@routine
def solve_own(state: State, token: int, part: int) -> bool:
    """Find the trial rule's own symbols. With `part` CASES, find them for the class at hand."""
    rule = state.grammar.rules[SPARE]
    if state.grammar.base.sources[0].largest:
        return _solve_number(state, token, rule)
    node = try_token(state, token)
    if node == NOT_FOUND:
        return False
    if part == rules.CASES:
        word_class = state.sentences.work.nodes[node].word_class
        part, rule.cases = part + word_class, rule.cases | 1 << word_class
    rule.lengths[part], rule.items[rules.start_of(part)] = 1, MARKER
    try_token(state, token)
    start, stop = _marked_span(state, token)
    room = rules.MAX_ITEMS if part == OWN_SYMBOLS else rules.MAX_CASE
    if start == NOT_FOUND or stop - start > room:
        return False
    rule.lengths[part] = 0
    for symbol in state.sentences.seen[start:stop]:
        rules.append_item(rule, part, symbol)
    _prefer_itself(state, token, rule)
    return True


@routine
def solve_template(state: State, token: int, rng: Generator) -> bool:
    """Find a template for the trial rule's pattern. Its first run of symbols are its own."""
    rule, work, ways = state.grammar.rules[SPARE], state.sentences.work, state.sentences.row
    rule.lengths[TEMPLATE], rule.items[0] = 1, MARKER
    index = try_token(state, token)
    start, stop = _marked_span(state, token)
    if index == NOT_FOUND or start == NOT_FOUND:
        return False
    source, node = state.grammar.base.sources[rule.cache], work.nodes[index]
    target, pieces = state.sentences.seen[start:stop], node.children * VIEWS
    # The total weight of the ways to cut the target from each position on.
    ways[len(target)] = 1.0
    for at in range(len(target) - 1, -1, -1):
        ways[at] = SYMBOL_WEIGHT * ways[at + 1]
        for piece in range(pieces):
            weight, length = _piece(source, rule, work, node, piece, target[at:])
            ways[at] += weight * ways[at + length]
    at, rule.lengths[TEMPLATE] = 0, 0
    lengths = rule.lengths
    while at < len(target) and max(lengths[TEMPLATE], lengths[OWN_SYMBOLS]) < rules.MAX_ITEMS:
        point, item, length = rng.random() * ways[at], int(target[at]), 1
        for piece in range(pieces):
            weight, size = _piece(source, rule, work, node, piece, target[at:])
            point -= weight * ways[at + size]
            if point < 0:
                item, length = rules.argument_item(piece // VIEWS, piece % VIEWS), size
                break
        _extend(rule, item, source.own > 0)
        at += length
    _prefer_itself(state, token, rule)
    return at == len(target)


@routine
def _marked_span(state: State, token: int) -> tuple[int, int]:
    """The span of the observed outputs that the marker stands for. Only lengths are compared."""
    sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
    work, markers, first = state.sentences.work, 0, 0
    output = work.output[interpreter.output_span(work, 0)]
    for position in range(len(output) - 1, -1, -1):
        if output[position] == MARKER:
            markers, first = markers + 1, position
    left_over = sentence.seen_stop - sentence.seen_start - (len(output) - markers)
    if markers == 0 or left_over < 0 or left_over % markers:
        return NOT_FOUND, NOT_FOUND
    return sentence.seen_start + first, sentence.seen_start + first + left_over // markers


@routine
def _piece(
    source: Record, rule: Record, work: Workspace, node: Record, piece: int, target: np.ndarray
) -> tuple[float, int]:
    """The weight and the length of a view of an argument, if the target starts with it."""
    argument, view = divmod(piece, VIEWS)
    child = work.nodes[node.child + argument]
    if view != rules.WHOLE and not (source.views and child.length > 1):
        return 0.0, 0
    start, step, length = viewed(child.offset, child.length, view)
    if not 0 < length <= len(target) or child.length == TOO_LONG:
        return 0.0, 0
    for position in range(length):
        if work.output[start + step * position] != target[position]:
            return 0.0, 0
    weight = WHOLE_WEIGHT if view == rules.WHOLE else VIEW_WEIGHT * rules.is_phrase(rule, argument)
    return weight, length


@leaf
def _extend(rule: Record, item: int, has_own: bool) -> None:
    length = rule.lengths[TEMPLATE]
    if item >= 0 and has_own and rule.lengths[OWN_SYMBOLS] == 0:
        rules.append_item(rule, TEMPLATE, OWN)
        rules.append_item(rule, OWN_SYMBOLS, item)
    elif item >= 0 and length > 0 and rule.items[length - 1] == OWN:
        rules.append_item(rule, OWN_SYMBOLS, item)
    else:
        rules.append_item(rule, TEMPLATE, item)


@leaf
def _prefer_itself(state: State, token: int, rule: Record) -> None:
    start = rules.start_of(OWN_SYMBOLS)
    is_same = rule.items[start] == state.sentences.spellings[token].symbol
    if rule.lengths[OWN_SYMBOLS] == 1 and is_same and state.grammar.base.sources[0].itself > 0:
        rule.items[start] = rules.ITSELF


@routine
def _solve_number(state: State, token: int, rule: Record) -> bool:
    """The output is a * number + b, so trying 0 and 1 gives a and b."""
    sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
    start, work, a, b = rules.start_of(OWN_SYMBOLS), state.sentences.work, 0, 0
    rule.lengths[OWN_SYMBOLS] = LIMBS
    for number in range(2):
        write_number(rule.items, start, number)
        if try_token(state, token) == NOT_FOUND:
            return False
        output = read_number(work.output, work.nodes[0].offset)
        a, b = (output - b, b) if number else (0, output)
    wanted = read_number(state.sentences.seen, sentence.seen_start)
    if a > 0 and wanted >= b:
        write_number(rule.items, start, (wanted - b) // a)
    return a > 0 and wanted >= b
