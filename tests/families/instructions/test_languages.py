"""Small languages of each kind, learned with default settings; and what a bad fit says."""

import itertools
import json
import random

import pytest

import crpgram
from crpgram.cli import main

COLOURS = {"dax": "R", "wif": "G", "lug": "B", "zup": "Y"}
STRINGS = [
    list(letters) for size in (2, 3, 4) for letters in itertools.product("pqrs", repeat=size)
]
STEMS = {f"noun{n}": (f"stem{n}", n % 2) for n in range(8)}
SUFFIXES = {"PL": ("lar", "ler"), "AT": ("da", "de"), "FROM": ("dan", "den")}


def colour(rng):
    word = rng.choice(list(COLOURS))
    return [word], [COLOURS[word]]


def three_arguments(rng):
    (a, x), (b, y), (c, z) = (colour(rng) for _ in range(3))
    return (["blick", *a, *b, *c], y + x + z + x) if rng.random() < 0.8 else (a, x)


def brackets(rng, depth=0):
    if depth > 1 or rng.random() < 0.3:
        return colour(rng)
    (a, x), (b, y) = brackets(rng, depth + 1), brackets(rng, depth + 1)
    return ["(", *a, "op", *b, ")"], y + x + y


def edits(rng):
    one, other = rng.choices(STRINGS, [9 / 4 ** len(string) for string in STRINGS], k=2)
    return rng.choice(
        [
            (one, one),
            (["flip", *one], one[::-1]),
            (["turn", *one], one[1:] + one[:1]),
            (["put", *one, ",", *other], other + one),
        ]
    )


def harmony(rng):
    noun = rng.choice(list(STEMS))
    suffixes = rng.choice([[], ["PL"], ["AT"], ["FROM"], ["PL", "AT"], ["PL", "FROM"]])
    stem, vowel = STEMS[noun]
    return [noun, *suffixes], [stem, *(SUFFIXES[suffix][vowel] for suffix in suffixes)]


def learn(pairs, **options):
    return crpgram.start(
        pairs, chains=2, sweeps=400, anneal="geometric:10,1,250", **options
    ).resume()


@pytest.mark.parametrize("language", [three_arguments, brackets, edits, harmony])
def test_a_language_is_learned_and_its_printed_grammar_can_be_clamped(language):
    rng = random.Random(0)
    pairs = [language(rng) for _ in range(130)]
    fit = learn(pairs[:70])
    assert fit.summary()["training_accuracy"] == fit.evaluate(pairs[70:]).accuracy == 1
    rules = {row["word"]: row["rule"] for row in reversed(fit.posterior.grammar()["rules"])}
    assert learn(pairs[:70], settings={"clamp": [*rules.values()]}).evaluate(pairs).accuracy == 1


def test_an_unseen_word_stands_for_itself_where_the_others_do():
    pairs = [(s, s) for s in STRINGS[:10]] + [(["flip", *s], s[::-1]) for s in STRINGS[10::20]]
    fit = learn(pairs)
    assert fit.predict("flip p new q").best == "q new p"
    assert fit.evaluate([("p new", "p new")]).log_likelihood > -2


def test_a_verb_seen_once_inherits_the_frame_of_the_others():
    nouns = itertools.permutations(COLOURS.items(), 2)
    verbs = itertools.cycle(["sees", "bites", "likes", "hears", "hugs"])
    pairs = [
        (f"{a} {v} {b}", f"{y} {v.upper()} {x} {x}")
        for ((a, x), (b, y)), v in zip(nouns, verbs, strict=False)
    ]
    fit = learn([*COLOURS.items(), *pairs, ("dax kicks dax", "R KICKS R R")])
    assert fit.predict("wif kicks lug").prob("B KICKS G G") > 0.8


def in_base_six(number):
    digits, words = ["nul", "un", "du", "tri", "kar", "pan"], []
    for name, size in (("gros", 216), ("tres", 36), ("ses", 6), ("", 1)):
        count, number = divmod(number, size)
        words += [digits[count]] * (count > (size > 1)) + [name] * bool(count and name)
    return words


def test_number_words_in_base_six():
    numbers = [*range(1, 8), 36, 216, *random.Random(0).sample(range(8, 1296), 80)]
    pairs = [(in_base_six(number), str(number)) for number in numbers]
    fit = crpgram.train(pairs[:35], "numbers", chains=2)
    assert fit.evaluate(pairs[35:]).accuracy == 1
    assert "x1? tres x2? -> [x1] * 36 + [x2]" in fit.show()
    with pytest.raises(crpgram.InputError, match=r"item 2.*'1,000' is not one whole number"):
        crpgram.start([("un", "1"), ("mil", "1,000")], "numbers")


def restarts_and_warnings(pairs):
    fit = learn(pairs)
    return fit.summary()["restarts"], " ".join(fit.warnings)


def test_noise_and_ambiguity_are_told_apart_and_cost_few_restarts():
    rng = random.Random(0)
    pairs = [three_arguments(rng) for _ in range(100)]
    restarts, said = restarts_and_warnings(
        [(a, ["G"] * 6 if n % 20 == 3 else b) for n, (a, b) in enumerate(pairs)]
    )
    assert restarts <= 4 and "looks like noise" in said and "poor" not in said
    restarts, said = restarts_and_warnings("two-senses")
    assert restarts <= 4 and "is ambiguous" in said and "poor" not in said


def test_only_items_in_conflict_are_counted_as_ambiguous():
    pairs = [("a", "R")] * 5 + [("a", "B"), ("b", "G"), ("a b", "R G"), ("b a", "G R")]
    said = restarts_and_warnings([*pairs, ("a b b", "B G G")])[1]
    assert "ambiguous: 1 of 10" in said and "gives 1 of 10 training items only by" in said


def test_a_rule_that_cannot_be_expressed_is_blamed_on_its_word():
    strings = random.Random(0).sample(STRINGS[80:], 60)
    pairs = [(s, s) for s in strings[:35]] + [(["sort", *s], sorted(s)) for s in strings[35:]]
    fit = learn(pairs, settings={"sampling.restarts": 0})
    assert fit.summary()["training_accuracy"] == fit.evaluate(pairs).accuracy < 0.9
    assert "the fit is poor" in fit.warnings[0] and "that hold 'sort'" in fit.warnings[0]


def test_train_scores_an_episode_with_many_queries(tmp_path, capsys):
    lines = "".join(f"IN: {word} OUT: {symbol}\n" for word, symbol in COLOURS.items())
    (tmp_path / "episode.txt").write_text(f"*SUPPORT*\n{lines}*QUERY*\n{lines * 10}")
    command = ["train", str(tmp_path / "episode.txt"), "--sweeps", "100"]
    assert main(command) == 0 and "accuracy: 1.0000" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["training_accuracy"] == summary["query_scores"]["accuracy"] == 1
