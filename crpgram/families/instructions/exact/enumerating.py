"""The posterior of the instruction model by enumeration, for tiny problems.

Every way that the story can go is followed, one study item at a time.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from statistics import fmean
from typing import TypeVar

from crpgram.corpus.kinds import Words
from crpgram.errors import InputError
from crpgram.families.instructions.exact.meanings import Meaning
from crpgram.families.instructions.exact.story import Scene, Story, World
from crpgram.families.instructions.prediction.display import Sense
from crpgram.families.instructions.prediction.posterior import (
    InstructionPosterior,
    Outcome,
    Outcomes,
)
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.settings import Responses
from crpgram.inference.enumeration import Choose, enumerate_story
from crpgram.kit.crp.priors import Hyperprior

Result = TypeVar("Result", bound=Hashable)
MOST_PATHS, MOST_PATHS_A_WORLD, PILOT = 400_000, 100_000, 20
MOST_WORLDS, MOST_TEMPLATES = 50_000, 1000
TOO_LARGE = "there are too many grammars to enumerate; leave out --exact to use the sampler"


class ExactPosterior(InstructionPosterior):
    def __init__(self, problem: Problem, responses: Responses) -> None:
        super().__init__(problem, responses)
        corpus, noise = problem.corpus, problem.observation.noise
        self._scene = Scene(problem)
        is_large = corpus.episodes > 1 or self._scene.templates() > MOST_TEMPLATES
        if is_large or len(problem.inherited):
            raise InputError(TOO_LARGE)
        if problem.clamped["seed"].any():
            raise InputError("exact inference cannot use a clamped rule that has a seed")
        values = [noise, *(value for cache in problem.caches for value in vars(cache).values())]
        if any(isinstance(value, Hyperprior) for value in values):
            cause = "exact inference needs numbers, not hyperpriors, for the noise and the caches"
            raise InputError(cause)
        assert not isinstance(noise, Hyperprior)
        self._noise = noise
        self.worlds = self._study(self._observe)
        """Each world's prior, unnormalised, times its likelihood."""
        if not self.worlds:
            raise InputError("no grammar of this model can produce the study items")

    @cached_property
    def log_evidence(self) -> float:  # type: ignore[override]
        """With mutual exclusivity this enumerates the prior too, for its normaliser."""
        normaliser = sum(self._study(self._seat).values()) if self.problem.exclusivity else 1.0
        return math.log(sum(self.worlds.values()) / normaliser)

    def outcomes(self, sentence: Words, episode: int) -> Outcomes:
        def respond(story: Story) -> Outcome:
            before, meanings = story.exclusivity(), story.seat(sentence)
            story.choose({None: story.exclusivity() / before})
            lapses = story.choose(dict(self.responses.readings()))
            return story.read(sentence, [story.lapse(each, lapses) for each in meanings])

        found = self._extend(self.worlds, respond)
        return {outcome: [weight, weight * self._noise] for outcome, weight in found.items()}

    def senses(self) -> Iterator[Sense]:
        total = sum(self.worlds.values())
        for world, weight in self.worlds.items():
            for word, meaning, size in _word_tables(world):
                share = size / sum(other[2] for other in world.tables if other[0] == word)
                rule = self.alphabet.from_record(meaning.record())
                rule = rule._replace(template=None) if meaning.serial else rule
                yield Sense(0, word, rule, meaning.rank, share * weight / total)

    def size(self) -> float:
        tables = map(_word_tables, self.worlds)
        sizes = [len({m._replace(rank=0, word_class=0, head=0) for _, m, _ in t}) for t in tables]
        return fmean(sizes, [*self.worlds.values()])

    def _study(self, take: Callable[[int, Story], World]) -> dict[World, float]:
        pairs = self.problem.corpus.pairs
        items = sorted(range(len(pairs)), key=lambda item: len(pairs[item].input))
        steps: list[Callable[[Story], World]] = [Story.begin, *(partial(take, i) for i in items)]
        self._refuse_if_large(steps)
        worlds = {World(): 1.0}
        for step in steps:
            worlds = self._extend(worlds, step)
        return {w: p * Story(self._scene, w, _no_choice).exclusivity() for w, p in worlds.items()}

    def _refuse_if_large(self, steps: Sequence[Callable[[Story], World]]) -> None:
        """Estimate the number of worlds by following a few of them through all the steps."""
        few, estimate = [World()], 1.0
        for step in steps:
            following = list(self._extend(dict.fromkeys(few, 1.0), step))
            estimate *= len(following) / max(len(few), 1)
            if estimate > MOST_WORLDS:
                raise InputError(TOO_LARGE)
            few = following[:: len(following) // PILOT + 1]

    def _seat(self, item: int, story: Story) -> World:
        story.seat(self.problem.corpus.pairs[item].input)
        return story.world

    def _observe(self, item: int, story: Story) -> World:
        sentence = self.problem.corpus.pairs[item].input
        outcome = story.read(sentence, story.seat(sentence))
        story.choose({None: story.likelihood(outcome, item, self._noise)})
        return story.world

    def _extend(
        self, worlds: dict[World, float], step: Callable[[Story], Result]
    ) -> dict[Result, float]:
        """Take a step of the story from every world. Refuses as soon as that looks too long."""
        results: dict[Result, float] = defaultdict(float)
        paths, listed = 0, list(worlds)

        def tell(world: World, choose: Choose) -> Result:
            nonlocal paths
            paths += 1
            return step(Story(self._scene, world, choose))

        stride = len(listed) // PILOT + 1  # so that the first few are a fair sample of all
        for done, world in enumerate((w for at in range(stride) for w in listed[at::stride]), 1):
            try:
                endings = enumerate_story(partial(tell, world), MOST_PATHS_A_WORLD)
            except InputError:
                raise InputError(TOO_LARGE) from None
            if paths * len(listed) / max(done, min(PILOT, len(listed))) > MOST_PATHS:
                raise InputError(TOO_LARGE)
            for result, weight in endings.items():
                results[result] += worlds[world] * weight
        return results


def _word_tables(world: World) -> list[tuple[str, Meaning, int]]:
    return [(word, meaning, size) for word, meaning, size in world.tables if isinstance(word, str)]


def _no_choice(weights: object) -> None:
    raise AssertionError("this part of the story is not random")
