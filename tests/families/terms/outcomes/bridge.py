"""Between the oracle's names and the sampler's numbers."""

import crpgram
from crpgram.families.terms.prior.contexts import Key
from crpgram.fit import parts_of
from tests.families.terms.outcomes import oracle

SECTIONS = ("heads", "orders", "phrases", "markers", "lengths", "words")


def corpus_of(items):
    return crpgram.read([{"input": s, "world": world, "output": o} for s, world, o in items])


def started(folder, items, depth, alpha=0.5, discount=0.3, **options):
    """The fit, its model and its data, under the oracle's operations."""
    (file := folder / "bits.py").write_text(oracle.SOURCE)
    settings = {name: {"concentration": alpha, "discount": discount} for name in SECTIONS}
    settings |= {"forest.depth": depth, "one_word": oracle.ONE_WORD, "guess.sweeps": 2}
    fit = crpgram.start(corpus_of(items), operations=file, settings=settings, **options)
    return fit, *parts_of(fit)[:2]


def numbers(data, name, dish):
    """Of a restaurant and a dish."""
    restaurant = data.contexts.chain([Key(*name[:4])])[0] + sum(name[4:])
    if isinstance(dish, tuple):
        dish = data.vocabulary.tokens(dish)["phrases"][0, len(dish)]
    return restaurant, int(dish)


def decoded(rows, words):
    """The derivation in an item's parts."""
    firsts = [1]
    for head, *_ in rows:
        firsts.append(firsts[-1] + len(oracle.SLOTS[head]))

    def said(node):
        head, _, start, stop, tail, order = rows[node]
        arguments = tuple(map(said, range(firsts[node], firsts[node + 1])))
        places = tuple(order >> 4 * n & 15 for n in range(len(arguments) + (stop > start)))
        return oracle.Said(head, words[start:stop], words[stop:tail], places, arguments)

    return words[: len(words) - len(oracle.words_of(said(0)))], said(0)


def encoded(derivation):
    rows, queue = [], [(derivation[1], 0, len(derivation[0]))]
    for said, slot, at in queue:
        starts, items = {}, [*map(oracle.words_of, said.arguments), said.own + said.filler]
        for place in said.order:
            starts[place], at = at, at + len(items[place])
        start = starts.get(len(said.arguments), at)
        order = sum(item << 4 * place for place, item in enumerate(said.order))
        rows.append((said.head, slot, start, start + len(said.own), start + len(items[-1]), order))
        queue += [(a, oracle.SLOTS[said.head][n], starts[n]) for n, a in enumerate(said.arguments)]
    return rows
