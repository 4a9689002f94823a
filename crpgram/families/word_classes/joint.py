"""The probability of the words' spellings and tokens, given their classes."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import gammaln, xlogy

from crpgram.families.word_classes.state import ANY_WORD, Text
from crpgram.kit.compiled.jit import Records


def log_spellings(text: Text, spelt: np.ndarray, concentrations: np.ndarray) -> float:
    """A Dirichlet-multinomial for each class's shapes, last letters, letters before those..."""
    features, total = text.features, 0.0
    feature, tag = np.nonzero(spelt)
    feature, tag = feature[feature != ANY_WORD], tag[feature != ANY_WORD]
    is_fixed = np.isinf(concentrations[feature])
    total += spelt[feature, tag][is_fixed] @ np.log(features["base"][feature[is_fixed]])
    feature, tag = feature[~is_fixed], tag[~is_fixed]
    alpha, parent = concentrations[feature], features["parent"][feature]
    total += _log_rising(alpha * features["base"][feature], spelt[feature, tag]).sum()
    restaurant = (parent * np.int64(2) + features["is_shape"][feature]) * spelt.shape[1] + tag
    _, one_of_each = np.unique(restaurant, return_index=True)
    return float(total - _log_rising(alpha[one_of_each], spelt[parent, tag][one_of_each]).sum())


def log_smoothed_words(classes: Records, tokens: np.ndarray, added: float) -> float:
    """With no cache: the class of each word type, and each token among the types of its class.

    Lambda is `added` to every type's count, and 1 to every class's count of types. With lambda
    infinite, both choices are uniform.
    """
    types, totals, count = classes["tables"], classes["customers"], len(classes)
    if added == math.inf:
        return float(-len(tokens) * math.log(count) - xlogy(totals, types).sum())
    of_types = gammaln(types + 1).sum() - _log_rising(count, len(tokens))
    of_totals = _log_rising(added * types[types > 0], totals[types > 0]).sum()
    return float(of_types + _log_rising(added, tokens).sum() - of_totals)


def _log_rising(start: np.ndarray | float, count: np.ndarray | int) -> np.ndarray:
    return gammaln(start + count) - gammaln(start)
