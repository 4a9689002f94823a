"""The corpus and a chain's state, as compiled code sees them.

With V word types and K classes, type V and class K are the boundary between sentences.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.jit import Records, record
from crpgram.kit.crp.seating import Seating

WORD = record(tokens=np.int32, first=np.int32, last=np.int32)
"""`first` and `last` bound the word's part of `Text.touched`."""
FEATURE = record(parent=np.int32, is_shape=np.bool_, base=np.float64)
"""A shape or an ending. `base` is its share among the words that have its parent."""
ANY_WORD = 0
"""The feature that every word has, and the parent of the shapes and the last letters."""


class Text(NamedTuple):
    tokens: np.ndarray
    """The type at each position, with a boundary before and after each sentence."""
    words: Records
    touched: np.ndarray
    """For each word in turn, the positions whose transitions involve it, in order."""
    spellings: np.ndarray
    """By word, its features. A short word's row is padded with `ANY_WORD`."""
    features: Records


class Classes(NamedTuple):
    of_word: np.ndarray
    bigrams: np.ndarray
    """How often each class follows each class."""
    spelt: np.ndarray
    """By feature and class, the number of word types."""


class Weights(NamedTuple):
    """What stays the same through one sweep."""

    power: float
    """One over the temperature."""
    added: float
    """The lambda that add-lambda smoothing gives each word of a class, or 0 if words are cached."""
    spelling: np.ndarray
    """For each feature, the concentration of the restaurants that serve it."""
    of_cell: np.ndarray
    """For the proposal: log x (x + 1) ... (x + n - 1) by n, where x is a bigram's pseudo-count."""
    of_row: np.ndarray
    """The same, where x is the sum of the pseudo-counts after one class."""


class Chain(NamedTuple):
    """What the moves work on, beside the seating of the transitions."""

    text: Text
    classes: Classes
    emissions: Seating
    order: int
