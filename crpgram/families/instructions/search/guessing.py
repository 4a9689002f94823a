"""Guess a table's rule from an item that it gets wrong, and keep the guess if it is likelier.

A rule of three arguments, or one that rewrites a string, is too rare for a draw from the prior to
hit, and small edits do not lead to it. A guess is accepted as by Metropolis, on the ratio of the
tempered posteriors, with no correction for how it was made.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.rules import FUNCTIONS, NONE, OWN_SYMBOLS, copy_rule
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import HEAD_CHOICES, draw_rank, set_outright
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_TABLE, NO_WORD, SPARE
from crpgram.families.instructions.prior.weights import set_pattern
from crpgram.families.instructions.sampler.deciding import gains, needed_gain
from crpgram.families.instructions.sampler.likelihood import headroom, is_explained
from crpgram.families.instructions.sampler.state import Plan, State, list_sentences, seated_part
from crpgram.families.instructions.search.solving import (
    NOT_FOUND,
    solve_own,
    solve_template,
    try_token,
)
from crpgram.kit.compiled.jit import kernel, routine
from crpgram.kit.compiled.weights import pick

PRIMITIVE, SAME_PATTERN, BORROWED, AGREEING, ANY_PATTERN = range(5)
SHARES = np.array([0.15, 0.2, 0.15, 0.1, 0.4])
TRIES = 8


@kernel
def guess_rules(state: State, plan: Plan, rng: Generator, start: int) -> int:
    """Visit the plan's words from `start` on, while there is room. Returns the one reached."""
    grammar = state.grammar
    for position in range(start, len(plan.words)):
        word = plan.words[position]
        if not caches.has_room_to_relabel(grammar, word):
            return position
        table = grammar.words[word].first_table
        while table != NO_TABLE and not grammar.words[word].is_juxtaposition:
            _improve(state, table, plan.guesses, rng)
            table = grammar.tables[table].next
    return len(plan.words)


@routine
def _improve(state: State, table: int, guesses: int, rng: Generator) -> None:
    grammar, affected = state.grammar, state.lookup.affected[: list_sentences(state, table)]
    rule, slack = grammar.rules[table], headroom(state.sentences, affected)
    if slack == 0:
        return
    menu.cancel(grammar, table, rng)
    log_prior, old = menu.log_predictive(grammar, rule), state.lookup.spare[0]
    for _ in range(guesses):
        token = _witness(state, table, rng)
        if token == NOT_FOUND or not _guess(state, token, rng):
            continue
        if rules.same_rule(grammar.rules[SPARE], rule):
            continue
        copy_rule(rule, old)
        copy_rule(grammar.rules[SPARE], rule)
        new = menu.log_predictive(grammar, rule)
        needed = needed_gain(state.control, rng.random(), new - log_prior, 0.0)
        if gains(state, affected, slack, needed):
            log_prior, slack = new, headroom(state.sentences, affected)
        else:
            copy_rule(old, rule)
    menu.order(grammar, table, rng)


@routine
def _witness(state: State, table: int, rng: Generator) -> int:
    """One of the table's tokens in an item that is wrong. Early items are short, and preferred."""
    tokens = state.lookup.by_word[seated_part(state, state.grammar.tables[table].word)]
    start = int(rng.random() ** 2 * len(tokens))
    for step in range(len(tokens)):
        token = tokens[(start + step) % len(tokens)]
        sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
        if state.sentences.readings[token] == table and not is_explained(sentence):
            return token
    return NOT_FOUND


@routine
def _guess(state: State, token: int, rng: Generator) -> bool:
    """Put a rule that suits the token's item in the spare row."""
    grammar, kind = state.grammar, pick(SHARES, rng.random())
    current, trial = grammar.rules[state.sentences.readings[token]], grammar.rules[SPARE]
    source = grammar.base.sources[FUNCTIONS]
    if kind == AGREEING:
        return source.agreement > 0 and _guess_case(state, token, rng)
    model = current if kind == SAME_PATTERN else grammar.rules[_any_function(state, rng)]
    rules.clear_rule(trial)
    trial.word_class, trial.head = current.word_class, current.head
    if kind == PRIMITIVE or (kind != ANY_PATTERN and rules.is_primitive(model)):
        return solve_own(state, token, OWN_SYMBOLS)
    if kind != ANY_PATTERN:
        rules.copy_shape(model, trial)
        trial.rank, trial.closer, trial.seed = model.rank, model.closer, 0
        if rules.uses_own(trial) and rng.random() < 0.5:
            return solve_own(state, token, OWN_SYMBOLS)
    elif not _any_pattern(state, token, rng):
        return False
    if source.largest:
        set_outright(source, trial, int(rng.random() < source.reversed))
        return solve_own(state, token, OWN_SYMBOLS)
    return solve_template(state, token, rng)


@routine
def _any_function(state: State, rng: Generator) -> int:
    """A random table that holds a word's function; failing that, the spare row."""
    grammar, chosen, seen = state.grammar, SPARE, 0
    for table in range(FIRST_TABLE, grammar.extent.tables):
        if grammar.tables[table].word != NO_WORD and grammar.rules[table].cache >= FUNCTIONS:
            seen += 1
            chosen = table if rng.random() * seen < 1 else chosen
    return chosen


@routine
def _any_pattern(state: State, token: int, rng: Generator) -> bool:
    """Give the trial rule a pattern that has room in the item. Rare ones are favoured."""
    trial, source = state.grammar.rules[SPARE], state.grammar.base.sources[FUNCTIONS]
    sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
    before, after = max(token - sentence.start - 1, 0), sentence.stop - token - 1
    trial.cache, trial.rank = FUNCTIONS, draw_rank(source, rng.random())
    for _ in range(TRIES):
        number = pick(source.patterns[:], rng.random())
        if rng.random() < 0.75:
            number = int(rng.random() * len(source.patterns))
        set_pattern(trial, number)
        needed_before = rules.width(trial.left) * (trial.left != rules.OPTIONAL)
        needed_after = rules.width(trial.right) * (trial.right != rules.OPTIONAL)
        needed_after += 2 * (trial.inner != NONE)
        if source.patterns[number] and before >= needed_before and after >= needed_after:
            if trial.inner != NONE:
                closer = token + 2 + int(rng.random() * (after - needed_after + 1))
                trial.closer = state.sentences.spellings[closer].word
            return True
    return False


@routine
def _guess_case(state: State, token: int, rng: Generator) -> bool:
    """Keep the rule, but give it other symbols for the class that it meets in this item.

    A primitive first becomes an affix, since only a function can see a class.
    """
    table, source = state.sentences.readings[token], state.grammar.base.sources[FUNCTIONS]
    trial = state.grammar.rules[SPARE]
    copy_rule(state.grammar.rules[table], trial)
    if not rules.uses_own(trial):
        return False
    if rules.is_primitive(trial):
        slot = rules.ONE_WORD if rng.random() < source.word_slot else rules.PHRASE
        is_suffix, argument = rng.random() < 0.5, rules.argument_item(0, rules.WHOLE)
        trial.left, trial.right = (slot, NONE) if is_suffix else (NONE, slot)
        trial.items[1 - is_suffix], trial.items[0 + is_suffix] = argument, rules.OWN
        trial.cache, trial.lengths[rules.TEMPLATE] = FUNCTIONS, 2
        trial.rank = draw_rank(source, rng.random())
    if not trial.cases:
        trial.head = int(rng.random() * (HEAD_CHOICES - 1))
    if not caches.has_cases(state.grammar):
        _sort_into_classes(state, table, int(rng.random() * source.classes), rng)
    return solve_own(state, token, rules.CASES)


@routine
def _sort_into_classes(state: State, table: int, odd_class: int, rng: Generator) -> None:
    """Put the words that the table gets wrong in a class of their own, and take the others out.

    No rule has a case yet, so this changes no output.
    """
    grammar, sentences = state.grammar, state.sentences
    for token in state.lookup.by_word[seated_part(state, grammar.tables[table].word)]:
        index = try_token(state, token) if sentences.readings[token] == table else NOT_FOUND
        if index == NOT_FOUND:
            continue
        sentence = sentences.rows[state.lookup.tokens[token].sentence]
        node = sentences.work.nodes[index]
        while node.children and grammar.rules[node.rule].head != rules.THE_WORD:
            is_last = grammar.rules[node.rule].head == rules.LAST_ARGUMENT
            node = sentences.work.nodes[node.child + (node.children - 1) * is_last]
        if node.rule < FIRST_TABLE or grammar.words[grammar.tables[node.rule].word].is_clamped:
            continue
        bearer, classes = grammar.rules[node.rule], grammar.base.sources[FUNCTIONS].classes
        if node.rule != table and is_explained(sentence) == (bearer.word_class == odd_class):
            menu.cancel_class(grammar, node.rule, rng)
            bearer.word_class = (odd_class + is_explained(sentence)) % classes
            menu.order_class(grammar, node.rule, rng)
