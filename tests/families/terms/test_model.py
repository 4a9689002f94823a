"""The term model as a user meets it."""

import json
import math
import random
import re
from dataclasses import replace

import pytest

import crpgram
from crpgram import CrpgramWarning, InputError
from crpgram.cli import main
from crpgram.families.terms.notation.syntax import Syntax
from tests.families.terms import generated

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
QUICK = {"sweeps": 15, "chains": 2, "jobs": 1, "settings": {"weighing.held_out": 0}}
WEIGHED = QUICK | {"settings": {"weighing.held_out": 30}}


@pytest.fixture(scope="module")
def robot():
    return crpgram.train("robot", **WEIGHED)


def rewritten(name, sentence, term):
    return [(sentence(p.input), term(" ".join(p.output))) for p in crpgram.read(name)]


def test_held_out_commands_are_understood_and_scored_by_category(robot):
    scores = robot.evaluate("robot-test")
    assert scores.accuracy >= 0.9 and robot.summary()["training_accuracy"] >= 0.9
    parts = scores.categories.values()
    assert len(parts) > 1 and sum(part["items"] for part in parts) == scores["items"]
    assert sum(part["log_likelihood"] for part in parts) == pytest.approx(scores.log_likelihood)


def test_the_unseen_items_have_every_score(robot):
    test = crpgram.read("robot-test")
    scores = robot.evaluate(replace(test, items=(robot.corpus.items[0], *test.items[1:])))
    assert scores.seen_items == 1
    assert sum(part["items"] for part in scores.unseen.categories.values()) == len(test) - 1


def test_an_answer_is_a_distribution_over_terms_in_any_spacing(robot):
    answer = robot.predict("hand Max the red cup")
    assert answer.best == "give(red(cup), Max)" and not answer.notes
    assert answer.prob("give ( red ( cup ) , Max )") == answer.prob(answer.best) > 0.8
    assert len(answer.items()) > 1 and 0.9 < sum(p for _, p in answer.items()) <= 1


def test_a_term_that_the_search_misses_still_has_a_likelihood(robot):
    scores = robot.evaluate([("fetch the cup", "unheard(of(cup, cup, cup))")])
    assert scores.accuracy == 0 and -200 < scores.log_likelihood < -10


def test_an_unseen_name_passes_through_with_a_note(robot):
    answer = robot.predict("give the cup to Olga")
    assert answer.best == "give(cup, Olga)"
    assert answer.notes == ("'Olga' was never seen, and passes through as the name Olga",)


def test_a_quoted_name_of_two_unseen_words_passes_through():
    towns = [f"{a} {b}" for a, b in zip("abcdefghijkl", "mnopqrstuvwx", strict=True)]
    pairs = [(f"fly to {town} now", f"fly('{town}')") for town in towns]
    fit = crpgram.train(pairs, **QUICK)
    assert fit.predict("fly to new york now").best == "fly('new york')"


def test_a_scrambled_input_is_called_a_guess(robot):
    assert "reads this input poorly" in robot.predict("to to then the please of the the").notes[-1]


def test_a_backward_language_of_s_expressions_is_learned_without_help_from_spelling():
    def sentence(words):
        return " ".join(word[::-1] + "q" for word in reversed(words))

    def term(text):
        return Syntax("lisp").write(Syntax().read(text.upper()))

    train, test = (rewritten(name, sentence, term) for name in ("robot", "robot-test"))
    fit = crpgram.train(train, **QUICK)
    assert fit.evaluate(test).accuracy >= 0.85
    assert fit.predict(sentence(["fetch", "the", "red", "cup"])).best == "(FETCH (RED CUP))"


def test_roles_references_and_modifiers_carry_over_to_new_places():
    rng, nouns, pairs = random.Random(0), ["cat", "dog", "hen", "fox", "owl"], []
    for _ in range(60):
        a, b, c = rng.sample(nouns, 3)
        verb = rng.choice(["see", "help", "call"])
        pairs += [
            (f"{a} {verb} {b}", f"{verb}(who={a}, what={b})"),
            (f"{a} {verb} {b} near {c}", f"{verb}(who={a}, what={b}(near={c}))"),
            (f"{a} try to {verb}", f"try(who={a}, goal={verb}(who={a}))"),
            (f"{c} say {a} {verb} {b}", f"say(who={c}, that={verb}(who={a}, what={b}))"),
        ]
    fit = crpgram.train(pairs, **QUICK)
    assert fit.predict("cat near owl see dog").best == "see(who=cat(near=owl), what=dog)"
    deep = fit.predict("fox say " * 8 + "hen try to call").best
    assert deep == "say(who=fox, that=" * 8 + "try(who=hen, goal=call(who=hen))" + ")" * 8
    assert "try(who=x1, goal=x2[who=x1])" in fit.show()
    assert "who = (the who of try)" in fit.show("hen try to call")


def test_show_prints_the_lexicon_the_rules_and_each_words_place(robot):
    grammar = robot.show()
    assert re.search(r"\n  small +small 0\.\d+  little 0\.\d+", grammar)
    assert re.search(r"\n  red\(x1\) +\d+ .*red.* x1", grammar)
    header, _, *rows = robot.show("hand Max the red cup").split("\n")
    assert header.startswith("hand Max the red cup -> give(red(cup), Max)")
    assert [row.split()[0] for row in rows] == ["give", "red", "cup", "Max"]
    said = [word for row in rows for word in row.split()[1:]]
    assert sorted(said) == ["Max", "cup", "hand", "red", "the"]
    assert json.loads(json.dumps(robot.posterior.grammar()))["size"] > 0


def test_a_resumed_run_equals_an_unbroken_one_on_any_threads(robot, tmp_path):
    fit = crpgram.start("robot", **WEIGHED)
    for sweep in fit.sweeps():
        if sweep.number == 11:
            break
    fit.save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume(jobs=2)
    assert resumed.traces()["log_joint"] == pytest.approx(robot.traces()["log_joint"], abs=1e-6)
    assert resumed.predict("get the key").items() == robot.predict("get the key").items()


def test_only_the_priors_that_count_learn_a_synonym():
    test = [("wash the little cup", "clean(small(cup))")]
    for prior in ("crp", "smoothed", "fixed"):
        fit = crpgram.start("robot", prior=prior, **QUICK).resume()
        assert fit.evaluate(test).accuracy == (prior != "fixed")


def test_pairs_that_do_not_belong_together_are_reported_as_a_poor_fit():
    pairs = rewritten("robot", " ".join, str)
    mixed = [(sentence, term) for (sentence, _), (_, term) in zip(pairs, pairs[::-1], strict=True)]
    with pytest.warns(CrpgramWarning, match="the fit is poor"):
        assert crpgram.train(mixed, **QUICK).summary()["training_accuracy"] < 0.5


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("a " * 151, "f(a)"), "151 words, more than the limit of 150"),
        (("a", f"f({', '.join('a' * 250)})"), "limit of 200 in a row"),
        (("a", "f(" + ", ".join(["g(" * 40 + "a" + ")" * 40] * 8) + ")"), "329 nodes"),
        (("a", "f(a"), "not a term"),
    ],
)
def test_a_pair_past_a_limit_is_refused_in_training_and_in_testing(robot, pair, cause):
    pairs = [("a", "f(a)"), pair]
    with pytest.raises(InputError, match=f"item 2: .*{cause}"):
        crpgram.start(pairs, "terms")
    with pytest.raises(InputError, match=f"item 2: .*{cause}"):
        robot.evaluate(pairs)


def test_a_query_past_the_limit_is_refused(robot):
    with pytest.raises(InputError, match="limit of 150"):
        robot.predict("cup " * 151)


def test_a_very_long_query_is_answered_under_a_narrower_beam(robot):
    answer = robot.using({"search.effort": 500}).predict(" then ".join(["get the red cup"] * 8))
    assert answer.best.count("fetch(red(cup))") == 8


def test_eight_arguments_are_learned():
    rng, pairs = random.Random(0), []
    for _ in range(25):
        names = rng.sample("ghijklmnopqrstuv", 8)
        pairs.append((" ".join(names[::-1]), f"f({', '.join(names)})"))
    fit = crpgram.start(pairs[1:], **QUICK).resume()
    assert fit.predict(pairs[0][0]).best == pairs[0][1]


@pytest.mark.parametrize(
    "kind", ["lambdas", "prolog", "operators", "applications", "slots", "turned"]
)
def test_each_shape_of_notation_is_learned_with_no_model_named(kind):
    pairs = generated.corpus(generated.KINDS[kind][0], 80, 0)
    fit = crpgram.train(pairs[:65], **QUICK | {"chains": 1})
    assert fit.settings["family"] == "terms" and fit.show() and fit.show(pairs[-1][0])
    assert fit.evaluate(pairs[65:]).accuracy >= 0.8


def test_other_variables_and_orders_are_right_but_not_strictly_and_none_is_unbound():
    pairs = generated.corpus(generated.lambdas, 60, 1)
    fit = crpgram.train(
        pairs, **WEIGHED | {"chains": 1, "settings": {"weighing": {"fewest": 20, "held_out": 12}}}
    )
    renamed = [(words, text.replace("$0", "$7")) for words, text in pairs[:10]]
    given, other = fit.evaluate(pairs[:10]), fit.evaluate(renamed)
    assert given.accuracy == given.strict_accuracy == other.accuracy > other.strict_accuracy == 0
    answers = [fit.predict(words) for words, _ in renamed]
    logs = [math.log(answer.prob(text)) for answer, (_, text) in zip(answers, renamed, strict=True)]
    assert sum(logs) == pytest.approx(given.log_likelihood)
    for answer in [*answers, fit.predict("by by")]:
        assert sum(share for _, share in answer.items()) <= 1
        for text, _ in answer.items():
            assert all(re.search(rf"\{name} (\w+ )?\(", text) for name in re.findall(r"\$\d", text))


def test_capitals_and_punctuation_change_no_answer_and_make_no_sentence_new(robot):
    assert (
        robot.predict("Hand MAX the red cup!").items()
        == robot.predict("hand Max the red cup").items()
    )
    words, term = robot.corpus.items[0]
    assert robot.evaluate([(" ".join(words).upper() + ".", " ".join(term))]).seen_items == 1


def test_an_unseen_form_is_read_as_a_known_word_and_no_unseen_word_is_a_function(robot):
    answer = robot.predict("fetch the spoons")
    assert answer.best == "fetch(spoon)" and "is read as 'spoon'" in answer.notes[0]
    assert not any("zap(" in text for text, _ in robot.predict("zap the cup").items())


def test_a_lexicon_gives_phrases_that_no_sentence_has_and_the_run_keeps_it(tmp_path):
    towns = [f"t{n}" for n in range(12)]
    pairs = [
        (f"{verb} to {town}", f"{verb}(city({town}))") for town in towns for verb in ("fly", "go")
    ]
    path = tmp_path / "names.tsv"
    path.write_text("big apple\tcity(nyc)\nwindy city\tcity(chicago)\n")
    crpgram.train(pairs, out=tmp_path / "run", **QUICK | {"settings": {"lexicon": str(path)}})
    path.write_text("big apple\tcity(nyc)\nwindy city\tcity(chicago\n")
    fit = crpgram.load(tmp_path / "run")
    assert fit.predict("go to big apple").best == "go(city(nyc))" and len(fit.corpus) == len(pairs)
    with pytest.raises(InputError, match=r"names.tsv, line 2: .*not a term"):
        crpgram.start(pairs, settings={"lexicon": str(path)})


def test_the_loose_reading_understands_words_in_no_order():
    rng, pairs = random.Random(0), []
    for _ in range(130):
        a, b, c = (rng.randrange(2) for _ in range(3))
        words = [f"a{a}", f"b{b}", f"c{c}", *(f"w{rng.randrange(30)}" for _ in range(4))]
        pairs.append((" ".join(rng.sample(words, 7)), f"P{a}(Q{b}(R{c}))"))
    fit = crpgram.train(
        pairs[:100], **QUICK | {"sweeps": 4, "chains": 1, "settings": {"weighing.held_out": 40}}
    )
    assert fit.posterior.grammar()["weights"]["words"] > 0
    assert fit.evaluate(pairs[100:]).accuracy >= 0.9


def test_variables_that_number_the_words_are_refused_at_once():
    text = "cat ( x _ {0} ) AND run . agent ( x _ {1} , x _ {0} ) AND fast ( x _ {1} )"
    pairs = [("cat ran fast", text.format(n, n + 1)) for n in range(12)]
    with pytest.raises(InputError, match="graphs"):
        crpgram.start(pairs)


def test_the_commands_choose_the_model_and_report_on_it(tmp_path, capsys):
    run, page = str(tmp_path / "run"), tmp_path / "report.html"
    assert (
        main(
            [
                "train",
                "robot",
                "--sweeps",
                "6",
                "--chains",
                "1",
                "--set",
                "weighing.held_out=0",
                "--out",
                run,
            ]
        )
        == 0
    )
    assert "the model is 'terms'" in capsys.readouterr().err
    assert main(["evaluate", run, "robot-test"]) == 0
    assert "two actions" in capsys.readouterr().out
    assert main(["report", run, "--out", str(page)]) == 0
    assert "give(x1, x2)" in page.read_text("utf-8")


def test_every_broken_term_is_named_or_skipped(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text("a\tf(a)\nb\tf(b))\nc\tf(c)\nd\tf(d\ne\tf(e)\n")
    with pytest.raises(InputError, match=r"line 2, line 4 .*not a term"):
        crpgram.start(path)
    with pytest.warns(CrpgramWarning, match="line 2, line 4"):
        fit = crpgram.start(crpgram.read(path, skip_broken=True))
    assert fit.settings["family"] == "terms" and len(fit.corpus) == 3


def test_a_class_whose_every_name_is_common_is_listed_and_takes_a_new_one():
    places = ("oslo", "lima", "pune", "kiel")
    intents = {"weather": "IN:FORECAST", "traffic": "IN:JAMS", "events": "IN:AGENDA"}
    pairs = [(f"{w} in {p}", f"[{i} [SL:PLACE {p} ] ]") for w, i in intents.items() for p in places]
    fit = crpgram.train(pairs, **QUICK)
    assert fit.predict("weather in bern").best == "[IN:FORECAST [SL:PLACE bern ] ]"
    assert "SL:PLACE  oslo, lima, pune, kiel" in fit.show()
