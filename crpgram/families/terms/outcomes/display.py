"""The learned grammar, an input's likeliest meaning, and what `inspect` says of the forests."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Outcomes, Words
from crpgram.corpus.worlds import NO_WORLD, world_of
from crpgram.display.tables import aligned
from crpgram.display.trees import Derivation, Outline, Step
from crpgram.families.terms.outcomes.blocked import draw_meanings, score_outcomes
from crpgram.families.terms.outcomes.chart import PART, new_chart
from crpgram.families.terms.outcomes.encoding import Encoding
from crpgram.families.terms.prediction.display import SILENCE, choices, common, listed, rule_rows
from crpgram.families.terms.prior.records import AFTER, BEFORE, OWN, item_at
from crpgram.inference.model import Plain
from crpgram.inference.posterior import Answer, clip
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import Seating

DRAWS = 1000
"""The meaning shown is the commonest of so many, and so is its wording."""
NAMED = 5


def describe_grammar(data: Encoding, samples: Sequence[Plain]) -> dict[str, Any]:
    """`lexicon` has each head's own phrases, and `rules` each order that a function is said in.

    `fillers` has those that follow each head's words, and `sentence` those that open a sentence.
    """
    nodes = data.grammar.heads
    phrases_of, fillers_of = (nodes["phrases"][:, kind, 0].tolist() for kind in (OWN, AFTER))
    first = int(nodes["phrases"][0, BEFORE, 0])
    used = {number: Counter[str]() for number in (*phrases_of, *fillers_of, first)}
    own, fillers = ([used[number] for number in each] for each in (phrases_of, fillers_of))
    orders, size = Counter[tuple[int, int, bool, int]](), 0
    for sample in samples:
        served = sample["served"][np.isin(sample["served"]["restaurant"], [*used])]
        for number, dish, customers, _ in served.tolist():
            used[number][" ".join(data.vocabulary.phrases[dish])] += customers
        orders.update({row[:-1]: row[-1] for row in sample["orders"].tolist() if row[1]})
        size += len(served) + int(np.count_nonzero(sample["orders"]["frame"]))

    def mean(uses: Counter[str]) -> dict[str, float]:
        return {phrase: count / len(samples) for phrase, count in uses.most_common()}

    rules = []
    for (head, arity, is_silent, order), count in orders.most_common():
        names = [f"x{place + 1}" for place in range(arity)]
        items = [*names, choices(mean(own[head]))]
        wording = " ".join(items[item_at(order, n)] for n in range(arity + (not is_silent)))
        meaning = f"{data.heads[head].name}({', '.join(names)})"
        rules.append({"meaning": meaning, "wording": wording, "uses": count / len(samples)})
    return {
        "size": size / len(samples),
        "lexicon": {h.name: mean(uses) for h, uses in zip(data.heads, own, strict=True) if uses},
        "rules": rules,
        "fillers": {h.name: mean(its) for h, its in zip(data.heads, fillers, strict=True) if its},
        "sentence": mean(used[first]),
        "unexplained": len(samples[-1]["unexplained"]),
    }


def print_grammar(grammar: dict[str, Any]) -> str:
    lexicon = [
        (head, f"{sum(uses.values()):.0f}", listed(uses))
        for head, uses in grammar["lexicon"].items()
        if sum(uses.values()) >= 0.5
    ]
    rules = rule_rows(grammar["rules"])
    places = {"first": grammar["sentence"]}
    places |= {f"after {head}": uses for head, uses in grammar["fillers"].items()}
    fillers = [
        (place, listed(uses))
        for place, uses in places.items()
        if sum(uses.values()) >= 0.5 and any(common(uses))
    ]
    parts: dict[str, Sequence[Sequence[str]]] = {
        f"Lexicon: each head's uses, and its own words with shares ({SILENCE} is none)": lexicon,
        "Functions: uses and word order, with {own words}": rules,
        "Fillers: words that express no head, first in a sentence or after a head's own": fillers,
    }
    return "\n\n".join(
        f"{title}\n{aligned(rows, indent=2)}" for title, rows in parts.items() if rows
    )


def likeliest_meaning(
    data: Encoding,
    seatings: Sequence[Seating],
    given: Words,
    predict: Callable[[list[Words]], list[Answer]],
) -> Derivation:
    """Of the best outcome; or, with no world to run it in, of all that are well typed."""
    words, sentence, rng = data.words(given), " ".join(given), np.random.default_rng(0)
    if world_of(given) == NO_WORLD and data.grower.operations.takes_world:
        results, share, lines = data.grower.results(None), 1.0, []
        outcomes, notes = list(results.outcomes), ["with no world, it may not apply in yours"]
    else:
        results, (answer,) = data.results(given), predict([given])
        outcomes, share, notes = [answer.best], answer.prob(answer.best), list(answer.notes)
        lines = [f"outcome: {answer.best}  ({share:.3f})"] * bool(answer.best)
    tokens, grammar = data.vocabulary.tokens(words), data.grammar
    items = data.joined([(tokens, data.forest(results, outcomes, len(words)))])
    chart = new_chart(grammar, items, np.array([0]), data.grower.most_nodes)
    logs = np.array([score_outcomes(own, grammar, items, chart) for own in seatings]).ravel()
    drawn: dict[tuple[int, ...], Counter[bytes]] = defaultdict(Counter)
    if len(logs) and np.isfinite(logs.max()):
        weights = np.exp(logs - logs.max())
        for seating, weight in zip(seatings, weights / weights.sum(), strict=True):
            parts = np.zeros((round(DRAWS * weight), data.grower.most_nodes), PART)
            sizes = draw_meanings(seating, grammar, items, chart, rng, parts)
            for own in (row[:size] for row, size in zip(parts, sizes, strict=True) if size):
                drawn[tuple(own["head"].tolist())][own.tobytes()] += 1
    lines += [f"note: {note}" for note in notes]
    if not drawn:
        return [sentence, *lines]
    wordings = max(drawn.values(), key=Counter.total)
    term, outline = _outline(data, words, np.frombuffer(wordings.most_common(1)[0][0], PART))
    return [f"{sentence} -> {term}  ({share * wordings.total() / DRAWS:.2f})", outline, *lines]


def describe_unexplained(corpus: Outcomes, items: Sequence[int]) -> str:
    def place(index: int) -> str:
        error = corpus.error(index, f"'{clip(corpus.items[index].input, 8)}'")
        return (
            str(error) if corpus.origins else str(error).removeprefix(corpus.source).lstrip(",: ")
        )

    named = "; ".join(map(place, items[:NAMED])) + "; ..." * (len(items) > NAMED)
    return (
        f"no meaning gives the output of {len(items):,} of the {len(corpus):,} items, so nothing "
        f"is learned from them: {named}"
    )


def survey(data: Encoding) -> dict[str, Any]:
    """The operations as they were read, and how they fare on the corpus."""
    types, corpus = data.grower.operations.types, data.corpus
    constants = defaultdict(list)
    for head in (head for head in data.heads if not head.function):
        constants[types[head.type]].append(head.name)
    sizes = np.array(
        [(len(r.values), len(r.outcomes)) for i, _ in corpus for r in [data.results(i)]]
    )
    return {
        "operations": [
            f"{head.name}({', '.join(types[own] for own in head.arguments)}) -> {types[head.type]}"
            for head in data.heads
            if head.function
        ],
        "constants": dict(constants),
        "forests": {
            name: {"mean": float(own.mean()), "most": int(own.max())}
            for name, own in zip(("edges", "outcomes"), sizes.T, strict=True)
        },
        "unexplained": [
            {"item": index + 1, "line": corpus.error(index, "").line, "input": " ".join(given)}
            for index in data.unexplained
            for given in [corpus.items[index].input]
        ],
    }


def print_survey(found: dict[str, Any]) -> str:
    lines = ["Operations:", *(f"  {line}" for line in found["operations"])]
    lines += ["Constants:"] * bool(found["constants"])
    lines += [f"  {kind}: {'  '.join(names)}" for kind, names in found["constants"].items()]
    for name, own in found["forests"].items():
        lines.append(
            f"An item's {name}: {own['mean']:,.0f} on average, and at most {own['most']:,}"
        )
    lines.append(f"Items whose output no meaning gives: {len(found['unexplained']):,}")
    lines += [f"  line {item['line']}: {item['input']}" for item in found["unexplained"][:NAMED]]
    return "\n".join(lines + ["  ..."] * (len(found["unexplained"]) > NAMED))


def _outline(data: Encoding, words: Words, parts: Records) -> tuple[str, Outline]:
    """The meaning as a term, and as a tree with the words that each node accounts for."""
    heads = [data.heads[number] for number in parts["head"]]
    firsts = np.cumsum([1, *(len(head.arguments) for head in heads)])

    def term(node: int) -> str:
        arguments = ", ".join(map(term, range(firsts[node], firsts[node + 1])))
        return heads[node].name + f"({arguments})" * bool(heads[node].function)

    def steps(node: int, depth: int) -> Iterator[Step]:
        start, stop, tail = (parts[node][name] for name in ("start", "stop", "tail"))
        said = " ".join(words[start:stop]) or SILENCE, " ".join(words[stop:tail])
        yield Step(depth, heads[node].name, said)
        for child in range(firsts[node], firsts[node + 1]):
            yield from steps(child, depth + 1)

    return term(0), Outline(list(steps(0, 0)), ("node", "own words", "filler after"))
