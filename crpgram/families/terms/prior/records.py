"""The records that the kernels share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.terms.notation.names import PARTS
from crpgram.kit.compiled.jit import Records, leaf, record

MAX_ARGUMENTS = 8
PHRASE = 4
"""Words in the longest phrase. A longer marker is several phrases."""
DEPTH = 4
"""Restaurants in the longest chain."""

CHAIN = (np.int32, DEPTH)
"""Restaurants, the narrowest first. Each is the base of the one before."""
BEFORE, AFTER, OWN = 0, 1, 2
"""The kinds of phrase that a node has: the markers on either side of it, and its own words."""
CHAINS = (np.int32, (3, DEPTH))
"""A chain for each kind."""
NOWHERE = 0
"""Pads a chain, and stands for a context that no training term has."""
NO_WORDS = 0
"""The empty phrase."""
NEW_PHRASE = 1
"""Stands for every phrase that no training sentence has."""

NODE = record(
    head=np.int32,
    frame=np.int32,
    arity=np.int32,
    first=np.int32,  # its first argument. A term's nodes go level by level, and count from 0.
    head_base=np.float64,
    heads=CHAIN,
    frames=CHAIN,
    orders=CHAIN,  # each is the first of a block, which has a restaurant for each `state`
    phrases=CHAINS,
    lengths=CHAINS,  # of new phrases
    words=CHAINS,  # of new phrases
    forms=(np.int32, PARTS),
    stems=(np.int32, PARTS),
    form_base=np.float64,  # what the base adds for a word with one of those forms
    stem_base=np.float64,
    unseen_share=np.float64,  # how much of the uniform base is left to a word that training lacks
    one_word=np.float64,  # the share of the base of its own lengths that is set aside for length 1
)
TOKEN = record(
    word=np.int32,
    form=np.int32,
    stem=np.int32,
    phrases=(np.int32, PHRASE + 1),  # those that start here, by length
    frequency=np.float64,
    is_unseen=np.bool_,
)
ITEM = record(node=np.int64, token=np.int64)
"""Where a pair's nodes and tokens start. A last token, past the words, ends each sentence."""

WORDING = record(
    lead=np.int16,  # the marker before the node starts here,
    start=np.int16,  # the node itself here,
    stop=np.int16,  # the marker after it here,
    tail=np.int16,  # and that ends here
    own_start=np.int16,
    own_stop=np.int16,
    order=np.int64,  # see `item_at`
)
"""One node's part of a derivation."""

COMMON = record(frame_base=np.float64, word_base=np.float64, own_word_base=np.float64)
"""The base probabilities that are the same for every node."""


class Pairs(NamedTuple):
    items: Records
    """One more than there are pairs."""
    nodes: Records
    tokens: Records
    common: Records


# A node's items are its arguments, from 0, and then its own phrase. While they are being put in
# order, the `state` has a bit for each item placed, and one more if the node is silent.


@leaf
def item_at(order: int, place: int) -> int:
    """An order is a row of hexadecimal digits, the first item lowest."""
    return (order >> 4 * place) & 15


@leaf
def count_states(arity: int) -> int:
    return 4 << arity


@leaf
def first_state(arity: int, is_silent: bool) -> int:
    return 3 << arity if is_silent else 0


@leaf
def last_state(arity: int, is_silent: bool) -> int:
    return (4 << arity if is_silent else 2 << arity) - 1


@leaf
def count_unplaced(arity: int, state: int) -> int:
    count = 0
    for item in range(arity + 1):
        count += 1 - (state >> item & 1)
    return count
