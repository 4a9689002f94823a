"""The sampler's states and the story's worlds, in one form that can be compared."""

from collections import Counter, defaultdict

import numpy as np

from crpgram.checks import enumerate_story, total_variation
from crpgram.families.instructions.exact.meanings import Meaning
from crpgram.families.instructions.exact.story import Scene, Story, World
from crpgram.families.instructions.sampler.snapshots import take_sample


def tables_of(chain):
    """The sampler's state as the story sees it: each word's tables, with meanings and sizes."""
    rules, counts, _ = take_sample(chain.state)
    words = [word for _, word in chain.problem.corpus.words]
    tables = []
    for rule, (word, size, _) in zip(rules, counts.tolist(), strict=True):
        if word >= 0:
            tables.append((words[word], Meaning.of(rule), size))
    return tables


def key(tables, problem, keep=None):
    """Without what is not modelled: the order of tables, seeds, and sizes under `mem`."""
    is_mem = problem.caches[0].concentration == 0
    given = [word for _, word in problem.corpus.words][::-1][: len(problem.clamped)]
    return tuple(
        sorted(
            (word, meaning._replace(serial=bool(meaning.serial)), is_mem or word in given or size)
            for word, meaning, size in tables
            if isinstance(word, str) and (keep is None or word in keep)
        )
    )


def enumerated(problem, keep=None, on_likelihood=1.0, on_prior=1.0):
    scene = Scene(problem)

    def tell(choose):
        story = Story(scene, World(), lambda weights: choose(powered(weights)))
        story.begin()
        for item, pair in enumerate(problem.corpus.pairs):
            outcome = story.read(pair.input, story.seat(pair.input))
            choose({1: story.likelihood(outcome, item, problem.observation.noise) ** on_likelihood})
        choose({1: story.exclusivity() ** on_prior})
        return key(story.tables, problem, keep)

    def powered(weights):
        return {option: weight**on_prior for option, weight in weights.items() if weight > 0}

    return enumerate_story(tell)


def sampled(model, problem, sweeps, keep=None, temperature=1.0, step=None):
    rng = np.random.default_rng(0)
    chain, draws, keys = model.init(problem, rng), [], {}
    for _ in range(sweeps + 50):
        if step is None:
            model.sweep(chain, rng, temperature)
        else:
            step(chain, rng)
        raw = b"".join(array.tobytes() for array in take_sample(chain.state)[:2])
        if raw not in keys:
            keys[raw] = key(tables_of(chain), problem, keep)
        draws.append(keys[raw])
    return draws[50:]


def worst_word(exact, draws):
    """The largest total variation of any one word's tables."""
    distances = []
    for word in {table[0] for state in exact for table in state}:

        def of_word(state, word=word):
            return tuple(table for table in state if table[0] == word)

        marginal = defaultdict(float)
        for state, weight in exact.items():
            marginal[of_word(state)] += weight
        counts = Counter()
        for state, count in Counter(draws).items():
            counts[of_word(state)] += count
        distances.append(total_variation(marginal, counts.elements()))
    return max(distances)
