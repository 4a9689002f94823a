"""Whatever the base generator can draw prints as text that `clamp` reads back."""

import numpy as np
import pytest

import crpgram
from crpgram.families.instructions.exact.meanings import Meaning, outcome_of
from crpgram.families.instructions.language.notation import read_rule
from crpgram.families.instructions.sampler.evidence import draw_from_prior
from tests.families.instructions.naive import interpret

RICH = {
    "extras": dict.fromkeys(["closing_word", "several_words", "optional_slot", "views"], 0.3),
    "extras.right_grouping": 0.4,
    "extras.itself": 0.3,
    "extras.agreement": 0.3,
    "extras.classes": 2,
    "base.ranks": 3,
    "base.template_lengths": [1, 2, 2, 2, 1, 1],
    "words.concentration": 0,
}
CORPORA = {
    "instructions": (RICH, "A ink:#0a; ->"),
    "numbers": ({"base.largest_number": 300, "base.word_slot": 0.3, "words.concentration": 0}, "3"),
}


def worlds(pose, model, count, longest):
    """Sentences with a rule for each word, drawn from the prior."""
    rng, (settings, output) = np.random.default_rng(0), CORPORA[model]
    inputs = [
        " ".join(rng.choice(["A", "b", "ñ", "("], rng.integers(1, longest))) for _ in range(25)
    ]
    _, problem = pose([f"{text} > {output}".replace("->", "-") for text in inputs], settings, model)
    for _ in range(count):
        yield problem, draw_from_prior(problem, rng).state


@pytest.mark.parametrize(
    ("model", "longest"), [("instructions", 8), ("numbers", 8), ("instructions", 45)]
)
def test_the_interpreter_agrees_with_a_naive_one_on_rules_that_were_printed_and_read(
    pose, model, longest
):
    well_formed = 0
    for problem, (grammar, sentences, lookup, *_) in worlds(
        pose, model, 100 if longest < 10 else 60, longest
    ):
        alphabet, names = problem.corpus.alphabet, [word for _, word in problem.corpus.words]
        written = {}
        for word, row in zip(names, grammar.rules[grammar.words["first_table"]], strict=True):
            rule = alphabet.from_record(row, with_class=True)
            text = f"{rule.write(word)} (rank {row['rank'] + 1})"
            written[word] = read_rule(text, alphabet.largest > 0)
            assert written[word].word == word and text.startswith(written[word].rule.write(word))
        for start, stop in sentences.rows[["start", "stop"]]:
            meanings = tuple(map(Meaning.of, grammar.rules[sentences.readings[start:stop]]))
            spellings = sentences.spellings[start:stop].tobytes()
            outcome, _ = outcome_of(meanings, spellings, alphabet.largest)
            words = [names[n] for n in lookup.tokens["word"][start:stop] if names[n]]
            expected = interpret(written, words)
            assert outcome.is_well_formed == (expected is not None)
            if expected is not None and not outcome.is_too_long:
                numbers = np.frombuffer(outcome.output, np.int16).tolist()
                assert numbers == list(alphabet.encode(expected))
                well_formed += len(words) > longest // 2
    assert well_formed > 30


@pytest.mark.parametrize(
    "rule",
    [
        "dax RED",
        "x1 a b x2 -> [x1]",
        "x1 fep -> [x2]",
        "a -> A (rank 9)",
        "a -> A (rank high)",
        "a -> A (class 9)",
        "x1 x1 -> [x1]",
        "x1 f -> reverse([x1])",
        "x1 f -> rev([x1]",
        "x1 f -> [x1][x1]",
        "x1 f -> [x1] * 3 + [x2]",
        "f x1 x2 -> [x1]",
        "u1 u2 f u3 u1 -> [u1]",
        "x1 f -> {[x1] | class 2: A}",
        "x1 f -> [x1] {A | class 2: B",
        "x1 f -> [x1] (head x2)",
    ],
)
def test_a_bad_clamp_is_refused(rule):
    with pytest.raises(crpgram.InputError, match="the rule"):
        crpgram.start([("a", "A")], settings={"clamp": [rule]})
