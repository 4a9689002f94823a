"""The part of a corpus that a grammar can learn from, or be scored on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from crpgram.corpus.kinds import Text
from crpgram.errors import InputError
from crpgram.families.adaptor.cuts import draw_cuts
from crpgram.families.adaptor.data import Data, make_language, pack, terminals_of
from crpgram.families.adaptor.layout import LABEL, RULES_ALONE, Chain
from crpgram.families.adaptor.settings import Specification
from crpgram.families.adaptor.state import empty_state
from crpgram.families.adaptor.units import Splitter
from crpgram.families.adaptor.workspace import workspace


def without_inner_spaces(corpus: Text) -> Text:
    """A treebank's word may hold a space. As a unit, that would give away a non-boundary."""
    items = tuple(tuple("".join(word.split()) for word in item) for item in corpus)
    return corpus if items == corpus.items else replace(corpus, items=items)


def broken_lines(corpus: Text, specification: Specification) -> dict[int, str]:
    """By position, the cause for each line that passes a limit or that no tree yields."""
    vowels = specification.vowels.split()  # if spaced, they are phones that training may have shown
    items, _ = Splitter(terminals_of(specification) + vowels * (len(vowels) > 1)).read(corpus)
    language, lines, broken = make_language(specification, items), {}, {}
    for index, units in enumerate(items):
        try:
            lines[index] = language.encode(units)
        except InputError as error:
            broken[index] = error.cause
    data = Data(language, *pack(list(lines.values())), np.zeros(0, LABEL), None)
    state, logs = empty_state(data), np.zeros(len(lines))
    no_draws = np.zeros(0), np.zeros((0, 0), bool)
    with workspace(language, data.longest) as work:
        draw_cuts(Chain(work, *state.parts(), RULES_ALONE), data.text, data.edges, *no_draws, logs)
    for index in np.array(list(lines), int)[logs == -np.inf].tolist():
        broken[index] = language.underivable(items[index])
    return dict(sorted(broken.items()))
