"""A chain's state, and the moves on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.outcomes.blocked import room_needed, seat_items, visit_items
from crpgram.families.terms.outcomes.chart import new_chart
from crpgram.families.terms.outcomes.encoding import MAX_WORDS, Encoding
from crpgram.families.terms.prior.records import DEPTH
from crpgram.families.terms.sampler.customers import most_draws
from crpgram.families.terms.sampler.seated import SeatedState
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.room import in_room


@dataclass
class State(SeatedState):
    data: Encoding
    parts: Records
    """[item, node]"""
    sizes: np.ndarray
    """How many nodes each item's derivation has. One that no meaning explains has none."""

    @property
    def used_parts(self) -> Records:
        return self.parts[np.arange(self.parts.shape[1]) < self.sizes[:, None]]


def visit(state: State, chosen: np.ndarray, temperature: float, rng: Generator) -> float:
    """Redraw these items, or add them. Returns the log importance weight of those added."""
    grammar, items = state.data.grammar, state.data.items
    chart = new_chart(grammar, items, chosen, state.parts.shape[1])
    given = chosen, grammar, items, state.parts, state.sizes, chart, 1 / temperature, rng
    found = in_room(state, room_needed(chart), range(len(chosen)), visit_items, *given)
    accepted, proposed, log_base, log_importance = found
    state.accepted, state.proposed = state.accepted + accepted, state.proposed + proposed
    state.log_base += log_base
    return log_importance


def seat(state: State, rng: Generator) -> None:
    """Seat the customers of the state's derivations, in restaurants that are empty."""
    data, room = state.data, most_draws(state.parts.shape[1], MAX_WORDS + 1)
    given = data.grammar, data.items, state.parts, state.sizes, room, rng
    (state.log_base,) = in_room(state, DEPTH * room, range(len(state.sizes)), seat_items, *given)
