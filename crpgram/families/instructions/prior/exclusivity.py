"""Mutual exclusivity: a bias against giving one meaning to several words."""

from __future__ import annotations

from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.rules import LEXICAL
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_WORD, Grammar
from crpgram.families.instructions.prior.menu import same_dish
from crpgram.kit.compiled.jit import Record, Records, routine


@routine
def log_exclusivity(grammar: Grammar, without: int) -> float:
    """The log factor C / (repetitions + 1), leaving one table out (or NO_TABLE).

    A meaning that k different words have makes k - 1 repetitions.
    """
    if grammar.exclusivity == 0:
        return 0.0
    tables, rules, repetitions = grammar.tables, grammar.rules, 0
    for table in range(FIRST_TABLE, grammar.extent.tables):
        word = tables[table].word
        if table == without or word == NO_WORD or grammar.words[word].is_juxtaposition:
            continue
        in_this_word = in_another = False
        for earlier in range(FIRST_TABLE, table):
            is_live = earlier != without and tables[earlier].word != NO_WORD
            if is_live and _same_meaning(grammar.base.sources, rules[table], rules[earlier]):
                in_this_word |= tables[earlier].word == word
                in_another |= tables[earlier].word != word
        repetitions += in_another and not in_this_word
    return grammar.exclusivity / (repetitions + 1)


@routine
def _same_meaning(sources: Records, one: Record, other: Record) -> bool:
    """Two words that each stand for themselves differ."""
    if one.cache != other.cache or kinds.is_itself(one):
        return False
    return same_dish(sources, one, other, one.cache) and same_dish(sources, one, other, LEXICAL)
