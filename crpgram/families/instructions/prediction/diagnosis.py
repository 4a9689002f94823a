"""Telling from the items that a grammar gets wrong whether it, or the corpus, is at fault.

Noise strikes items at random. A wrong or missing rule strikes the items that hold its word, or
two words that it orders wrongly. And where one input has two outputs, no grammar gets both.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.instructions.prediction.display import Sense
from crpgram.families.instructions.prediction.scoring import Meanings
from crpgram.inference.posterior import clip

Word = TypeVar("Word", bound=Hashable)
Pairs = set[tuple[int, Words, Words]]

FALSE_ALARMS = 0.02
"""How often pure noise may be blamed on some word."""
MOST_SUSPECTS = 40
FEWEST_ITEMS = 40
"""In a smaller corpus, noise and a wrong rule look alike."""
MOST_NOISE = 0.3
DOUBTFUL = 0.05
"""If no sense explains this share of the items, the senses may only be patching a wrong grammar."""
POOR = 0.9
"""A training accuracy below this, on the items that a grammar could get right, is a poor fit."""
PLAUSIBLE = 0.01
"""An output with this probability is one that the grammar means, if not its best."""


class Checked(NamedTuple):
    episode: int
    input: Words
    output: Words
    answer: Words
    meanings: Meanings

    def quoted(self) -> str:
        """With its wrong answer, unless the part that fits in a message is right."""
        output, answer = clip(self.output), clip(self.answer)
        fault = "its answer ends otherwise" if answer == output else f"it answers '{answer}'"
        return f"'{clip(self.input)}' -> '{output}' ({fault})"


def blame(inputs: Sequence[Sequence[Word]], is_wrong: np.ndarray) -> tuple[Word, ...]:
    """The word, or two words, whose items are wrong more often than chance explains; or none."""
    in_wrong = Counter(w for each in compress(inputs, is_wrong) for w in dict.fromkeys(each))
    suspects = [word for word, times in in_wrong.most_common(MOST_SUSPECTS) if times > 1]
    if not suspects:
        return ()
    tallies = map(Counter, inputs)
    counts = np.array([[tally[word] for word in suspects] for tally in tallies])
    sets = {(word,): counts[:, at] > 0 for at, word in enumerate(suspects)}
    for at, word in enumerate(suspects):
        for other in range(at + 1):
            sets[suspects[other], word] = (counts[:, at] > (at == other)) & (counts[:, other] > 0)  # type: ignore[index]
    total, wrong = len(inputs), int(is_wrong.sum())
    chances = {
        words: _chance(total, wrong, int(has.sum()), int(is_wrong[has].sum()))
        * len(suspects) ** len(words)
        for words, has in sets.items()
    }
    likeliest = min(chances, key=chances.__getitem__)
    return likeliest if chances[likeliest] < FALSE_ALARMS else ()


def _chance(total: int, wrong: int, drawn: int, hits: int) -> float:
    """That a random set of `drawn` items holds at least so many wrong ones."""
    if hits * total <= wrong * drawn:
        return 1.0
    outcomes = range(hits, min(drawn, wrong) + 1)
    ways = sum(math.comb(wrong, k) * math.comb(total - wrong, drawn - k) for k in outcomes)
    return ways / math.comb(total, drawn)


def looks_like_noise(inputs: Sequence[Sequence[Word]], is_wrong: np.ndarray) -> bool:
    is_few = len(inputs) >= FEWEST_ITEMS and is_wrong.mean() <= MOST_NOISE
    return bool(is_few) and not blame(inputs, is_wrong)


def _has_other_sense(checked: Sequence[Checked], attested: Pairs, senses: Sequence[Sense]) -> Any:
    """Which outputs the grammar may mean, by a word with two senses whose input has two outputs."""
    outputs = Counter(item[:2] for item in attested)
    contested = {(n, w) for (n, words), count in outputs.items() if count > 1 for w in words}
    shares: dict[tuple[int, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for episode, word, rule, _, probability, _ in senses if contested else ():
        shares[episode, word][rule.meaning(word, "123")] += probability
    ambiguous = {key for key in contested if max(shares[key].values(), default=1) < 0.9}
    holds = np.array([any((x.episode, word) in ambiguous for word in x.input) for x in checked])
    return holds & [item.meanings.prob(item.output) > PLAUSIBLE for item in checked]


def explain_errors(
    checked: Sequence[Checked], attested: Pairs, senses: Sequence[Sense], voters: int
) -> list[str]:
    """Warnings about wrong answers to training items. They claim only what was checked."""
    is_wrong = np.array([item.output != item.answer for item in checked])
    is_rivalled = np.array([(x.episode, x.input, x.answer) in attested for x in checked])
    has_sense = _has_other_sense(checked, attested, senses)
    if (is_wrong & ~has_sense).mean() > DOUBTFUL:
        has_sense &= is_rivalled
    is_excused, is_wrong = is_wrong & has_sense, is_wrong & ~has_sense
    rivalled, other = (is_excused & is_rivalled).sum(), (is_excused & ~is_rivalled).sum()
    found = []
    if rivalled:
        found.append(
            f"the corpus is ambiguous: {rivalled} of {len(checked)} training items are answered "
            "with another output that the corpus gives the same input"
        )
    if other:
        found.append(
            f"this grammar gives {other} of {len(checked)} training items only by a word's less "
            "likely sense, so its best answers to them are wrong"
        )
    if not is_wrong.any():
        return found
    wrong = sorted(compress(checked, is_wrong), key=lambda item: len(item.input + item.output))
    quoted = dict.fromkeys(item.quoted() for item in wrong)
    inputs = [item.input for item in checked]
    is_noise = looks_like_noise(inputs, is_wrong)
    if is_noise:
        cause = "No word is to blame, so this looks like noise in the corpus"
    else:
        words = " with ".join(f"'{word}'" for word in blame(inputs, is_wrong))
        cause = f"The errors gather in the items that hold {words}. " if words else ""
        if len(checked) < FEWEST_ITEMS and not words:
            cause = "So few items cannot show whether they are noise. "
        if voters > 1:
            cause += f"{voters} chains did about as badly, so either the search needs more sweeps "
            cause += "or the language needs a rule that the model lacks"
        else:
            cause += "No other chain confirms this fit, so the search may have missed a rule: "
            cause += "try more chains or sweeps"
    verdict = "the fit is poor: " * bool(is_wrong.mean() > 1 - POOR and not is_noise)
    return [
        f"{verdict}the grammar cannot explain {is_wrong.sum()} of {len(checked)} training items, "
        f"such as {'; '.join(list(quoted)[:3])}. {cause}",
        *found,
    ]
