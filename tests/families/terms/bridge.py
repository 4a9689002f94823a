"""Translates between the oracle's names and the sampler's numbers."""

from collections import Counter

import crpgram
from crpgram.families.terms.model import SECTIONS
from crpgram.families.terms.prior.contexts import Level
from crpgram.families.terms.prior.records import count_states
from crpgram.fit import parts_of
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating as crp
from tests.families.terms import oracle
from tests.families.terms.oracle import OWN, TOP, Said


def settings_of(concentration, discount):
    base = {"spelling": oracle.SPELLING, "stem": oracle.STEM, "new_heads": oracle.NEW_HEADS}
    cache = {"concentration": concentration, "discount": discount}
    return dict.fromkeys(SECTIONS, cache) | {"base": base, "notation": {"infer": False}}


def set_up(pairs, parameters):
    """The real model and its data, and the oracle's view of the same."""
    settings = settings_of(parameters.concentration, parameters.discount)
    model, data, _ = parts_of(
        crpgram.start(pairs, "terms", prior=parameters.prior, settings=settings)
    )
    return model, data, oracle.Language(sum(data.sentences, ()), data.terms, parameters.prior)


@kernel
def open_table(seating, restaurant, dish, size):
    crp.resize_table(seating, restaurant, dish, 0, size)


def restaurant_names(data):
    heads, frames, roles = ([TOP, *names] for names in (data.heads, data.frames, data.roles))
    names = {}
    for level in Level:
        name = level.name.lower()
        for number, (_, a, b, c) in data.contexts.of_level(level).items():
            if name.startswith("orders"):
                for state in range(count_states(a)):
                    is_silent = state >= 2 << a
                    items = [*range(a)] if is_silent else [*range(a), OWN]
                    placed = frozenset(item for n, item in enumerate(items) if state >> n & 1)
                    if not is_silent or state >> a & 1:
                        head = [heads[c]] if c else []
                        names[number + state] = name, frames[b], is_silent, placed, *head
                continue
            if "_by_" not in name:
                context = ()
            elif "marker" in name:
                slot = ("before", "after")[a % 2], a // 2, frames[b]
                context = (*slot, heads[c]) if name.endswith("head") else slot
            elif name.endswith("by_head"):
                context = (heads[b],)
            elif name == "phrases_by_neighbour":
                context = heads[b], heads[c]
            else:
                size = {"heads_by_role": 1, "heads_by_parent": 2}.get(name, 3)
                context = (roles[a], heads[b], heads[c])[:size]
            names[number] = name, *context
    return names


def dish_name(data, restaurant, dish):
    section = restaurant[0].partition("_")[0]
    if section in ("phrases", "markers"):
        return data.phrase(dish)
    if section == "orders":
        return OWN if dish == len(restaurant[1]) else dish
    numbers = {"heads": data.heads, "frames": data.frames, "words": data.words}.get(section)
    return dish if numbers is None else next(name for name in numbers if numbers[name] == dish)


def counts_of(state):
    """The seating, as the oracle counts it."""
    counts, names = Counter(), restaurant_names(state.data)
    columns = (column.tolist() for column in crp.served(state.seating))
    for number, dish, customers, tables in zip(*columns, strict=True):
        name, dish = names[number], dish_name(state.data, names[number], dish)
        counts.update({("customers", name): customers, ("eaters", name, dish): customers})
        counts.update({("tables", name): tables, ("serving", name, dish): tables})
    return counts


def decoded(term, words, rows):
    """The sampler's wordings of one pair, as a `Said`."""
    queue, firsts = [term], []
    for node in queue:
        firsts.append(len(queue))
        queue += node.arguments

    def said(index):
        lead, start, stop, tail, own_start, own_stop, order = rows[index]
        arity = len(queue[index].arguments)
        items = [order >> 4 * n & 15 for n in range(arity + (own_start < own_stop))]
        order = tuple(OWN if item == arity else item for item in items)
        arguments = tuple(said(firsts[index] + n) for n in range(arity))
        own = words[own_start:own_stop]
        return Said(words[lead:start], own, words[stop:tail], order, arguments)

    return said(0)


def encoded(whole):
    """The other way: a `Said` as the sampler's wordings."""
    rows, queue = [], [(whole, 0)]
    for said, lead in queue:
        start = at = lead + len(said.before)
        starts = {OWN: start}
        for item in said.order:
            starts[item] = at
            at += len(said.own if item == OWN else oracle.words_of(said.arguments[item]))
        queue += [(argument, starts[n]) for n, argument in enumerate(said.arguments)]
        items = [len(said.arguments) if item == OWN else item for item in said.order]
        order = sum(item << 4 * n for n, item in enumerate(items))
        own = starts[OWN], starts[OWN] + len(said.own)
        rows.append((lead, start, at, at + len(said.after), *own, order))
    return rows


def saids_of(state):
    data, rows = state.data, state.wordings.tolist()
    pairs = zip(data.terms, data.sentences, data.pairs.items["node"].tolist(), strict=False)
    return tuple(decoded(term, words, rows[start:]) for term, words, start in pairs)
