"""Checking what a saved run of the tagger holds, before a kernel follows its indices."""

from __future__ import annotations

import numpy as np

from crpgram.families.hmm.lexicon import BOUNDARY, TOKEN, Lexicon
from crpgram.families.hmm.samples import Sample
from crpgram.inference.model import Plain
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.counting import check_customers, check_probabilities, check_restaurants


def check_lexicon(lexicon: Lexicon) -> None:
    (tokens, choices, bases), count = lexicon.text, len(lexicon.tags)
    holds(tokens.dtype.names == TOKEN.names, "tokens")
    within(tokens["word"], BOUNDARY, len(lexicon.words), "words", len(tokens))
    is_word = tokens["word"] != BOUNDARY
    holds(not (is_word[0] or is_word[-1]) and np.all(is_word[1:] | is_word[:-1]), "sentences")
    within(choices, 0, count, "tags", len(choices))
    spans = np.c_[tokens["first"], tokens["last"]]
    holds(spans[~is_word] == 0, "choices of tags")
    for own, size in ((spans[is_word], is_word.sum()), (lexicon.spans, len(lexicon.words))):
        within(own, 0, len(choices) + 1, "choices of tags", (size, 2))
        within(np.diff(own), 1, count + 1, "choices of tags")
    check_probabilities(bases, 2 * count + 1, "bases")
    holds(bases > 0, "bases")
    names, unread = lexicon.unread
    within(unread, 0, len(names), "tags", is_word.sum() if names else 0)


def check_state(lexicon: Lexicon, saved: Plain) -> None:
    words, tags, count = lexicon.text.tokens["word"], saved["tags"], len(lexicon.tags)
    is_word = words != BOUNDARY
    within(tags, count * ~is_word, count + ~is_word, "tags", len(words))
    served = check_seating(saved["seating"], 2 * count + 1, _dishes(lexicon))
    restaurants = np.r_[tags[:-1], count + 1 + tags[is_word]]
    check_customers(served, restaurants, np.r_[tags[1:], words[is_word]])


def check_sample(lexicon: Lexicon, saved: Plain) -> None:
    sample, dishes, words = Sample(**saved), _dishes(lexicon), lexicon.text.tokens["word"]
    rows, where = sample.restaurants, sample.restaurant
    check_restaurants(rows, len(dishes))
    within(where, 0, len(rows), "restaurants", len(where))
    within(sample.dish, 0, dishes[where], "dishes", len(where))
    within(sample.customers, 1, len(words), "customers", len(where))
    holds(rows["customers"] == np.bincount(where, sample.customers, len(rows)), "customers")
    holds(rows["customers"][len(lexicon.tags) + 1 :].sum() == np.sum(words >= 0), "customers")
    check_probabilities(sample.new, len(rows), "probabilities")
    check_probabilities(sample.cached, len(where), "probabilities")
    holds(sample.new > 0, "probabilities")


def _dishes(lexicon: Lexicon) -> np.ndarray:
    """How many each restaurant may serve."""
    count = len(lexicon.tags)
    return np.repeat([count + 1, len(lexicon.words)], [count + 1, count])
