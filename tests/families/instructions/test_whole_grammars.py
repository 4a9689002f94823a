"""Whole grammars: their distribution, notation and languages, and what tells them apart."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

import crpgram
from crpgram.checks import total_variation
from crpgram.families.instructions.language.notation import read_rule
from crpgram.families.instructions.whole.grammar import WholeGrammar
from tests.families.instructions.naive import interpret
from tests.families.instructions.oracle import enumerated

RICH = {
    "extras": dict.fromkeys(["closing_word", "several_words", "optional_slot", "views"], 0.3),
    "extras.right_grouping": 0.4,
    "extras.own_symbols": 0.8,
    "extras.agreement": 0.3,
    "extras.classes": 3,
    "base.template_lengths": [1, 2, 2, 2, 1],
}
MODELS = {"instructions": RICH, "m2": {"base.argument_dependence": 0.5}, "numbers": {}}
pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")


def sentences(words, longest):
    return [each for size in range(longest) for each in product(words, repeat=size + 1)]


def as_grammars(problem, worlds):
    """The story's weight for each grammar, when each word's sense is drawn by its tokens."""
    found = defaultdict(float)
    for tables, weight in worlds.items():
        words = sorted({word for word, _, _ in tables})
        senses = [[table for table in tables if table[0] == word] for word in words]
        totals = math.prod(sum(size for *_, size in own) for own in senses)
        for chosen in product(*senses):
            records = np.array([meaning.record() for _, meaning, _ in chosen])
            share = math.prod(size for *_, size in chosen) / totals
            found[WholeGrammar(problem, words, records)] += weight * share
    return found


@pytest.mark.parametrize("exclusivity", [0, 3])
def test_draws_follow_the_prior_of_the_story(pose, tiny, exclusivity):
    settings = tiny | {"exclusivity": exclusivity, "base.primitive": 0.7}
    _, problem = pose(["a b > R G"], settings)
    exact = as_grammars(problem, enumerated(problem, on_likelihood=0))
    prior = crpgram.grammars(words="a b", symbols="R G", settings=settings)
    assert len(exact) > 20 and total_variation(exact, prior.draw(1500)) < 0.07


def test_draws_and_shares_follow_the_posterior_of_the_story(pose, tiny):
    items = ["a > R", "a > G", "a b > R R"]
    _, problem = pose(items, tiny)
    exact = as_grammars(problem, enumerated(problem))
    fit = crpgram.train([tuple(x.split(">")) for x in items], settings=tiny, jobs=1)
    likeliest = crpgram.grammars(fit).likeliest(1000)
    assert sum(share for _, share in likeliest) == pytest.approx(1)
    for grammar, share in likeliest[:5]:
        assert share == pytest.approx(exact[grammar] / sum(exact.values()), abs=0.04)
    assert total_variation(exact, crpgram.grammars(fit).draw(1000)) < 0.08


@pytest.mark.parametrize("model", MODELS)
def test_clamping_a_printed_grammar_gives_the_same_grammar(model):
    given = {"words": "a b c d", "symbols": None if model == "numbers" else "R G a"}
    inputs, printed = sentences("abcd", 4)[::5], ""
    for grammar in crpgram.grammars(model, settings=MODELS[model], **given).draw(25):
        settings = MODELS[model] | {"clamp": str(grammar).splitlines()}
        (again,) = crpgram.grammars(model, settings=settings, **given).draw()
        assert again == grammar
        assert [*map(again.run, inputs)] == [*map(grammar.run, inputs)]
        printed += str(grammar)
    assert {"instructions": "| class", "m2": "(seed", "numbers": "*"}[model] in printed


def test_a_clamped_learner_answers_as_the_grammar_does(tmp_path):
    settings = {"base.argument_dependence": 1}
    (language,) = crpgram.grammars("m1", settings=settings).languages(seed=1)
    settings["clamp"] = language.grammar.rules
    assert "(seed" in str(language.grammar)
    crpgram.train(language.episode, "m1", settings=settings, sweeps=40, jobs=1).save(tmp_path / "r")
    assert crpgram.load(tmp_path / "r").evaluate(language.episode).accuracy == 1


@pytest.mark.parametrize(
    "rule", ["x1 f -> [x1] (seed 3)", "f -> (depends on the arguments) (seed 3)"]
)
def test_a_seed_is_only_for_a_function_that_depends_on_its_arguments(rule):
    with pytest.raises(crpgram.InputError, match="can have a seed"):
        read_rule(rule)


def test_grammars_that_are_equal_give_the_same_outputs_under_the_naive_interpreter():
    rules = ["a -> R", "b -> G", "{} f -> [{}] B", "g {} -> Y [{}]", "{} h x2 -> [x2] B [{}]"]
    inputs, groups = sentences("afgh", 4) + sentences("afgh", 5)[340::7], defaultdict(set)
    for slots in (["u1", "x1", "x1"], ["x1", "u1", "u1"]):
        clamp = [rule.format(x, x) for rule, x in zip(rules, ["", "", *slots], strict=True)]
        settings = {"clamp": [*clamp, "x1 x2 -> [x2] [x1]"], "base.ranks": 3}
        for grammar in crpgram.grammars(words="a b f g h", settings=settings).draw(40):
            groups[grammar].add(str(grammar))
    assert 4 < len(groups) < sum(map(len, groups.values())) / 1.5
    for grammar, texts in groups.items():
        outputs = [grammar.output(each) for each in inputs]
        for text in texts:
            written = {
                x.word: x._replace(rank=x.rank or 0) for x in map(read_rule, text.split("\n"))
            }
            assert [interpret(written, each) for each in inputs] == outputs


def test_a_language_is_an_episode_whose_grammar_never_reaches_training(saved):
    languages = crpgram.grammars(words="a b c d e f g h i j").languages(20, study=5, queries=6)
    for language in languages:
        study, queries = language.episode.items, language.episode.queries
        assert len(study) == 5 and len({pair.input for pair in study + queries}) == 11
        assert {w for pair in queries for w in pair.input} <= {w for p in study for w in p.input}
        assert all(language.grammar.output(words) == output for words, output in study + queries)
        assert crpgram.read(saved(str(language))) == language.episode
        assert language.episode.symbols == ("B", "G", "R", "Y")


def bits(fit, *inputs):
    return {entry["input"]: entry["bits"] for entry in crpgram.grammars(fit).suggest(inputs)}


def test_an_unseen_word_teaches_the_entropy_of_its_meaning():
    settings = {"base.primitive": 1, "base.primitive_lengths": [0, 1], "exclusivity": 3}
    fit = crpgram.train([("a", "R")] * 3, prior="fixed", symbols="R G", settings=settings, jobs=1)
    same = 1 / (1 + math.exp(3 - 3 / 2))
    entropy = -same * math.log2(same) - (1 - same) * math.log2(1 - same)
    assert bits(fit, "a", "b") == pytest.approx({"a": 0, "b": entropy}, abs=0.07)


def test_two_known_senses_and_noise_teach_nothing():
    pairs = [("a", "R"), ("a", "G"), ("b", "B"), ("b a", "B R"), ("a b", "G B")] * 20
    settings = {"clamp": ["x1 x2 -> [x1] [x2]"], "responses.slip": 0.3}
    fit = crpgram.train(pairs, settings=settings, sweeps=150, jobs=1)
    found = bits(fit, "a", "a b a", "a " * 12, "c")
    assert found.pop("c") > 1 and max(found.values()) < 0.15
    assert Counter(grammar.run("a") for grammar in crpgram.grammars(fit).draw(200))["R"] > 70


def test_what_is_open_comes_first_and_ties_go_to_short_inputs(miniscan):
    found = bits(miniscan, "lug kiki wif", "dax", "dax fep fep")
    assert list(found) == ["dax fep fep", "dax", "lug kiki wif"] and found["dax fep fep"] > 0.7


def test_new_pairs_are_new_and_mostly_what_the_fit_would_answer(miniscan):
    pairs = crpgram.grammars(miniscan).pairs(30)
    assert len({tuple(x.split()) for x, _ in pairs} - {x.input for x in miniscan.corpus}) == 30
    assert miniscan.evaluate(pairs).accuracy > 0.7


def test_a_rule_with_a_seed_is_refused_by_a_model_without_such_rules():
    settings = {"clamp": ["x1 fep -> (depends on the arguments) (seed 3)"]}
    with pytest.raises(crpgram.InputError, match="a rule with a seed needs"):
        crpgram.start("miniscan", settings=settings)
