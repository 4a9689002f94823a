"""Whether kernels can safely follow a saved state or sample. No operation is run to tell."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from crpgram.families.terms.outcomes.chart import PART
from crpgram.families.terms.outcomes.encoding import Encoding
from crpgram.families.terms.prior.records import AFTER, BEFORE, OWN, PHRASE, TOKEN
from crpgram.families.terms.sampler.checking import Draws, check_counts, check_draws, check_orders
from crpgram.families.terms.sampler.customers import most_draws
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records
from crpgram.kit.compiled.ranges import holds, within


def check_state(data: Encoding, saved: Plain, is_cached: bool) -> None:
    parts, sizes = saved["parts"], saved["sizes"]
    within(sizes, 0, data.grower.most_nodes + 1, "meanings", len(data.sentences))
    holds(parts.dtype == PART and parts.shape == (sizes.sum(),), "meanings")
    draws, nodes = _draws(data, parts, sizes), data.grammar.heads
    check_draws(saved, data.contexts, nodes, draws, data.vocabulary.phrase_words, is_cached)


def check_sample(data: Encoding, sample: Plain) -> None:
    sizes = dict.fromkeys(("phrases", "markers", "words"), len(data.vocabulary.phrases))
    most = most_draws(data.grower.most_nodes * len(data.corpus), sum(map(len, data.sentences)))
    check_counts(sample, data.contexts, sizes | {"heads": len(data.heads)}, most)
    orders = sample["orders"]
    within(orders["head"], 0, len(data.heads), "heads")
    holds(orders["frame"] == data.grammar.heads["arity"][orders["head"]], "frames")
    check_orders(orders["order"], orders["frame"] + ~orders["is_silent"])
    within(sample["unexplained"], 0, len(data.corpus), "items", len(sample["unexplained"]))


def _draws(data: Encoding, parts: Records, sizes: np.ndarray) -> Iterator[Draws]:
    """As `list_draws` without the parts of phrases, checking the derivations on the way."""
    grammar, slots = data.grammar, np.array(data.grower.operations.slots)
    head, slot, start, stop, tail, order = (parts[name].astype(int) for name in PART.names or ())
    within(head, 0, len(data.heads), "heads")
    within(slot, 0, len(slots), "slots")
    holds(slots[slot] == np.array([own.type for own in data.heads])[head], "slots")
    nodes, item = grammar.heads, np.repeat(np.arange(len(sizes)), sizes)
    lengths = np.array([len(tokens) - 1 for tokens in data.sentences], int)
    arity, is_silent = nodes["arity"][head].astype(int), start == stop
    holds(np.diff([0 * start, start, stop, tail, lengths[item]], axis=0) >= 0, "wordings")
    holds((stop - start <= PHRASE) & ((tail == start) | ~is_silent), "wordings")
    holds(np.bincount(item, arity, len(sizes)) == np.maximum(sizes - 1, 0), "meanings")
    opening = lengths.copy()
    np.minimum.at(opening, item[~is_silent], start[~is_silent])
    holds(opening + np.bincount(item, tail - start, len(sizes)) == lengths, "wordings")
    counts, states = arity + ~is_silent, is_silent * (3 << arity)
    check_orders(order, counts)
    yield grammar.slots[slot], head
    for place in range(counts.max(initial=0) - 1):
        at = np.flatnonzero(place < counts - 1)
        chosen = order[at] >> 4 * place & 15
        yield nodes["orders"][head[at]] + states[at, None] * [1, 1, 0, 0], chosen
        states[at] |= 1 << chosen
    phrases = np.concatenate([np.zeros(0, TOKEN), *data.sentences])["phrases"]
    firsts = np.cumsum(lengths + 1) - lengths - 1
    yield nodes["phrases"][head, OWN], phrases[firsts[item] + start, stop - start]
    fillers = {
        BEFORE: np.array([0 * sizes, firsts, opening])[:, sizes > 0],
        AFTER: np.array([head, firsts[item] + stop, tail - stop])[:, ~is_silent],
    }
    for kind, (owner, begin, length) in fillers.items():
        for done in range(0, length.max(initial=0) + 1, PHRASE):
            at = np.flatnonzero(done <= length)
            said = phrases[begin[at] + done, np.minimum(length[at] - done, PHRASE)]
            yield nodes["phrases"][owner[at], kind], said
