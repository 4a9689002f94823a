"""The sampler of `word-classes`, against enumeration and against the model's own story."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest

import crpgram
from crpgram import catalog
from crpgram.checks import geweke, sample_states, total_variation
from crpgram.corpus.kinds import Text
from crpgram.families.word_classes import moves as class_moves
from crpgram.families.word_classes.data import make_text
from crpgram.families.word_classes.state import FEATURE
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating as crp
from tests.breaking import broken
from tests.thorough import thorough

TEXT = Text((("ab", "ab", "Cb"), ("Cb", "ab", "ad"), ("ab",)))
open_table = kernel(crp.resize_table)
WORDS = ("ab", "Cb", "ad")
SETTINGS = {
    "tags": 2,
    "added": 0.7,
    "transitions": {"concentration": 0.4, "discount": 0.6},
    "words": {"concentration": 1.5, "discount": 0.3},
    "spelling": {"letters": 2, "shapes": 0.8, "endings": 2.0},
}
# Each word's features: the restaurant, the dish, and its share of the types plus one.
SPELLINGS = {
    "ab": [("shape", "x", 2 / 4), ("last", "b", 2 / 4), ("b", "a", 1 / 3)],
    "Cb": [("shape", "Xx", 1 / 4), ("last", "b", 2 / 4), ("b", "c", 1 / 3)],
    "ad": [("shape", "x", 2 / 4), ("last", "d", 1 / 4), ("d", "a", 1 / 2)],
}


def transitions_of(sentences, order):
    for tags in sentences:
        padded = ["#", "#", *tags, "#"]
        for at in range(2, len(padded)):
            yield tuple(padded[at - order + 1 : at]), padded[at]


def by_tables(transitions, alpha, discount):
    """P(the transitions, and this many tables in all), summed naively over table counts."""
    states = {frozenset(): 1.0}
    for context, dish in transitions:
        later = defaultdict(float)
        for frozen, prob in states.items():
            counts, own = Counter(dict(frozen)), context
            while True:
                total = counts["n", own] + alpha
                joining = (counts["n", own, dish] - discount * counts["t", own, dish]) / total
                opening = (alpha + discount * counts["t", own]) / total
                counts.update([("n", own), ("n", own, dish)])
                if joining:
                    later[frozenset(counts.items())] += prob * joining
                counts.update([("t", own), ("t", own, dish)])
                prob *= opening
                if not own:
                    break
                own = own[1:]
            later[frozenset(counts.items())] += prob / 3
        states = later
    found = defaultdict(float)
    for frozen, prob in states.items():
        found[sum(n for key, n in frozen if key[0] == "t" and len(key) == 2)] += prob
    return found


def urn(draws):
    """The probability of (restaurant, dish, pseudo-count, total pseudo-count) draws in order."""
    counts, prob = Counter(), 1.0
    for where, dish, own, total in draws:
        prob *= (counts[where, dish] + own) / (counts[where,] + total)
        counts.update([(where, dish), (where,)])
    return prob


def words_and_spellings(classes, prior, added=0.7):
    tokens = [word for words in TEXT for word in words]
    types = Counter(classes.values())
    if prior == "fixed":
        spelt = math.prod(base for own in SPELLINGS.values() for _, _, base in own)
        return spelt / 2**3 / math.prod(types[classes[word]] for word in tokens)
    alphas = defaultdict(lambda: 2.0, shape=0.8)
    prob = urn(
        ((classes[word], where), dish, alphas[where] * base, alphas[where])
        for word in WORDS
        for where, dish, base in SPELLINGS[word]
    )
    if prior == "smoothed":
        prob *= urn((None, tag, 1, 2) for tag in classes.values())
        return prob * urn((classes[w], w, added, added * types[classes[w]]) for w in tokens)
    discount, seen = 0.3 * (prior == "pitman-yor"), []
    for word in tokens:
        own = [other for other in seen if classes[other] == classes[word]]
        weight = own.count(word) - discount if word in own else 1.5 + discount * len(set(own))
        prob *= weight / (len(own) + 1.5)
        seen.append(word)
    return prob


def exact(prior, order, added=0.7):
    """The joint probability of the data with each (classes, tables among the transitions)."""
    found = {}
    for tags in itertools.product(range(2), repeat=3):
        classes = dict(zip(WORDS, tags, strict=True))
        moves = list(transitions_of(([classes[w] for w in words] for words in TEXT), order))
        if prior == "fixed":
            tables = {None: 3.0 ** -len(moves)}
        elif prior == "smoothed":
            tables = {None: urn((context, dish, 0.4 / 3, 0.4) for context, dish in moves)}
        else:
            tables = by_tables(moves, 0.4, 0.6 * (prior == "pitman-yor"))
        for count, prob in tables.items():
            found[tags, count] = prob * words_and_spellings(classes, prior, added)
    return found


def partition(tags):
    return tuple(int(tag != tags[0]) for tag in tags)


def distances(prior, order):
    of_classes, of_tables = Counter(), Counter()
    for (tags, tables), prob in exact(prior, order).items():
        of_classes[partition(tags)] += prob
        of_tables[tables] += prob
    settings = SETTINGS | {"order": order}
    draws = [
        (partition(state.classes.of_word[:3]), int(state.seating.restaurants["tables"].sum()))
        for state in sample_states(TEXT, "word-classes", 5000, prior=prior, settings=settings)
    ]
    classes, tables = zip(*draws, strict=True)
    by_tables = 0 if None in of_tables else total_variation(of_tables, tables)
    return total_variation(of_classes, classes), by_tables


@pytest.mark.parametrize(
    ("prior", "order"),
    [thorough("pitman-yor", 2), ("pitman-yor", 3), ("crp", 2), ("smoothed", 3), ("fixed", 2)],
)
def test_the_classes_and_tables_follow_the_exact_posterior(prior, order):
    of_classes, of_tables = distances(prior, order)
    assert of_classes < 0.03 and of_tables < 0.05


def test_a_ratio_that_forgets_the_proposal_fails(monkeypatch):
    wrong = broken(class_moves.redraw_words, "* gain", "* (gain + bigrams[new] - bigrams[old])")
    monkeypatch.setattr(class_moves, "redraw_words", wrong)
    assert min(distances("pitman-yor", 3)) > 0.15


def test_lambda_follows_its_exact_posterior():
    grid = np.linspace(0.02, 10, 60)
    weights = [sum(exact("smoothed", 2, x).values()) * x * math.exp(-2 * x) for x in grid]
    settings = SETTINGS | {"added": "gamma(2, 2)"}
    states = sample_states(TEXT, "word-classes", 5000, prior="smoothed", settings=settings)
    mean = np.mean([state.added for state in states])
    assert mean == pytest.approx(np.average(grid, weights=weights), abs=0.1)


@pytest.mark.parametrize("prior", ["fixed", "smoothed", "pitman-yor"])
def test_the_log_joints_of_all_states_add_up_to_the_evidence(prior):
    """A state is the classes and the sizes of the tables. The chain meets all but the rarest."""
    model = catalog.make_model(catalog.choose("word-classes", SETTINGS | {"prior": prior})[1])
    found = defaultdict(dict)
    for state in sample_states(TEXT, "word-classes", 1500, prior=prior, settings=SETTINGS):
        sizes = tuple(map(tuple, crp.served(state.seating)))
        bins = sorted(state.seating.bins[["restaurant", "size", "tables"]].tolist())
        key = sizes, tuple(row for row in bins if row[1])
        found[tuple(state.classes.of_word[:3].tolist())][key] = math.exp(model.log_joint(state))
    tags = max(found, key=lambda tags: sum(found[tags].values()))
    total = sum(prob for (own, _), prob in exact(prior, 2).items() if own == tags)
    assert 0.5 < sum(found[tags].values()) / total < 1 + 1e-9
    if prior == "fixed":
        assert sum(found[tags].values()) == pytest.approx(total)


def tell(rng, order):
    """The model's story, with tables as lists. Returns None if it has no words, or too many."""
    levels = [(rng.gamma(2, 0.5), rng.beta(2, 2)) for _ in range(order)]
    of_words = [(rng.gamma(2, 0.5), rng.beta(2, 2)) for _ in range(2)]
    rooms, types, tokens = defaultdict(list), [], []

    def serve(room, alpha, discount, base):
        tables = rooms[room]
        weights = np.cumsum([n - discount for _, n in tables] + [alpha + discount * len(tables)])
        chosen = np.searchsorted(weights, rng.random() * weights[-1])
        if chosen == len(tables):
            tables.append([base(), 0])
        tables[chosen][1] += 1
        return tables[chosen][0]

    def next_class(context):
        base = (lambda: next_class(context[1:])) if context else (lambda: int(rng.integers(3)))
        return serve(context, *levels[len(context)], base)

    def new_word(tag):
        types.append((tag, serve(f"shapes {tag}", 0.8, 0, lambda: 1 + (rng.random() < 0.3))))
        return len(types) - 1

    for _ in range(3):
        context = (2,) * (order - 1)
        while (tag := next_class(context)) != 2:
            tokens.append(serve(f"words {tag}", *of_words[tag], lambda tag=tag: new_word(tag)))
            context = (*context[1:], tag)
            if len(tokens) > 16:
                return None
        tokens.append(-1)
    return (levels, of_words, rooms, types, tokens) if types else None


def test_geweke(rng):
    """Refusing a story for its length depends on the data alone, so it changes no posterior."""
    hyperpriors = {"concentration": "gamma(2, 2)", "discount": "beta(2, 2)"}
    settings = SETTINGS | {"order": 3, "transitions": hyperpriors, "words": hyperpriors}
    model = catalog.make_model(catalog.choose("word-classes", settings)[1])
    features = np.array([(0, False, 1.0), (0, True, 0.7), (0, True, 0.3)], FEATURE)

    def forward(rng):
        while (story := tell(rng, 3)) is None:
            pass
        levels, of_words, rooms, types, tokens = story
        ranked = [word for word, _ in Counter(t for t in tokens if t >= 0).most_common()]
        numbered = np.array([[*ranked, -1].index(word) for word in [-1, *tokens]], np.int32)
        shapes = np.array([[types[word][1]] for word in ranked], np.int32)
        text = make_text(numbered, 3, shapes, features)
        state = model._unseated(text, np.array([types[word][0] for word in ranked]))
        state.seating = crp.with_room(state.seating, 64)
        for room, tables in rooms.items():
            for dish, size in tables if isinstance(room, tuple) else ():
                where = (0, 1, 4)[len(room)] + sum(t * 3**n for n, t in enumerate(room[::-1]))
                open_table(state.seating, where, dish, 0, size)
        rows = state.seating.restaurants
        rows["concentration"], rows["discount"] = np.repeat(levels, (1, 3, 9), axis=0).T
        rows = state.emissions.restaurants
        rows["concentration"], rows["discount"] = np.transpose(of_words)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        rows, classes = state.seating.restaurants, state.classes
        return {
            **model.statistics(state),
            "largest class": classes.spelt[0].max(),
            "shapes in use": np.count_nonzero(classes.spelt),
            "bigrams in use": np.count_nonzero(classes.bigrams),
            "tables": rows["tables"].sum(),
            "unigram tables": rows["tables"][0],
            "largest table": state.seating.bins["size"].max(),
        }

    scores = geweke(forward, step, statistics, rng, draws=700, steps=5)
    assert max(map(abs, scores.values())) < 4, scores


def test_a_common_word_is_scored_as_a_rare_one_is():
    """Many tokens take another path through the arithmetic than few."""
    text = Text((("a",) * 5 + ("b",), ("b", "a") * 5, ("c", "b", "b", "c", "b", "b")))
    settings = SETTINGS | {"transitions.concentration": 1e9, "transitions.discount": 0.0}
    settings |= {"words.concentration": 30.0}
    fit = crpgram.start(text, "word-classes", settings=settings)
    model, data = fit._model, fit._data
    weights = Counter()
    for tags in itertools.product(range(2), repeat=3):
        state = model._unseated(data.text, np.array(tags))
        weights[partition(tags)] += math.exp(model.log_joint(state))
    states = sample_states(text, "word-classes", 3000, settings=settings)
    assert total_variation(weights, (partition(s.classes.of_word[:3]) for s in states)) < 0.03
