import random
import warnings

import pytest

import crpgram
from tests.thorough import thorough


def test_miniscan(miniscan):
    assert miniscan.evaluate("miniscan").accuracy == 1
    assert miniscan.warnings == []
    answer = miniscan.predict("zup fep")
    assert answer.best == "Y Y Y"
    assert answer.prob(["Y", "Y", "Y"]) == answer.prob("Y  Y Y") > 0.9
    assert sum(p for _, p in answer.items()) == pytest.approx(1)


def test_a_rival_reading_has_its_share_with_the_digits_that_are_known(miniscan):
    rows = miniscan.posterior.grammar()["rules"]
    row = next(row for row in rows if row["rule"] == "kiki -> (nothing)")
    assert row["probability"] == pytest.approx(0.215, abs=0.04)
    assert 0.003 < row["probability_error"] < 0.03
    assert f"\n{row['probability']:.2f} " in miniscan.show()


def test_the_grammar_and_a_derivation_are_shown(miniscan):
    assert "x1 kiki x2 -> [x2] [x1]" in miniscan.show()
    lines = miniscan.show("lug fep kiki wif").splitlines()
    assert lines[0] == "lug fep kiki wif -> G B B B   by x1 kiki x2 -> [x2] [x1]"
    assert lines[2:] == ["|   `-- lug -> B", "`-- wif -> G"]


def test_an_unseen_word_keeps_the_meaning_that_it_draws(miniscan):
    answer = miniscan.predict("tufa kiki tufa")
    assert "'tufa' was never seen" in answer.notes[0]
    assert all(answer.prob([symbol, symbol]) > 0.15 for symbol in "RGBY")
    assert answer.prob("R G") < 0.01


def test_an_answer_does_not_depend_on_the_other_inputs(miniscan):
    together = miniscan.predict_all(["tufa fep", "dax tufa"])
    assert together[1].items() == miniscan.predict("dax tufa").items()


@pytest.mark.parametrize("split", ["scan-length", thorough("scan-add-jump")])
def test_scan(split):
    corpus = crpgram.read(split)
    fit = crpgram.train(corpus, chains=2)
    assert fit.evaluate(corpus.queries[::10]).accuracy == 1


def test_two_senses_need_the_word_restaurants():
    quick = {"sweeps": 400, "chains": 2, "settings": {"sampling.restarts": 2}}
    fit = crpgram.train("two-senses", **quick)
    assert dict(fit.predict("zup").items()[:2]) == pytest.approx({"Y": 0.5, "P": 0.5}, abs=0.15)
    with pytest.warns(crpgram.CrpgramWarning, match="cannot explain"):
        fixed = crpgram.train("two-senses", prior="fixed", **quick)
    scores = [one.evaluate("two-senses").log_likelihood / 60 for one in (fit, fixed)]
    assert scores[0] > scores[1] + 1


def test_a_wrong_item_is_named():
    pairs = [*crpgram.read("miniscan")] * 3 + [("dax blicket zup", "G G G G G B")]
    with pytest.warns(crpgram.CrpgramWarning, match="'dax blicket zup' -> 'G G G G G B'"):
        fit = crpgram.train(pairs, sweeps=400, chains=2, settings={"sampling.restarts": 2})
    assert fit.evaluate("miniscan").accuracy == 1


def test_noise_is_called_a_poor_fit():
    choices = random.Random(0).choices
    pairs = [(choices("abcde", k=4), choices("ABCD", k=5)) for _ in range(80)]
    with pytest.warns(crpgram.CrpgramWarning, match="the fit is poor.*No other chain confirms"):
        crpgram.train(pairs, sweeps=60, chains=1)


def test_declared_symbols_and_their_weights():
    settings = {"base.symbol_weights.B": 3, "lexicon.concentration": float("inf")}
    answer = crpgram.train([], symbols="R B", settings=settings, sweeps=30).predict("dax")
    assert answer.prob("B") == pytest.approx(3 * answer.prob("R"), rel=0.2)
    with pytest.raises(crpgram.InputError, match="--symbols"):
        crpgram.train([])


def test_a_clamped_rule_is_kept_and_used():
    settings = {"clamp": ["x1 fep -> [x1] [x1] [x1]"]}
    fit = crpgram.train([("zup fep", "Y Y Y")], settings=settings, sweeps=200)
    assert (fit.predict("zup").best, fit.predict("zup fep fep").best) == ("Y", " ".join("Y" * 9))


def test_a_new_episode_inherits_the_functions_of_earlier_ones(tmp_path):
    for number, (one, other, function) in enumerate(["abf", "cdg", "fah", "bgc"]):
        study = [(one, "R"), (other, "B"), (f"{one} {function} {other}", "B R R B")]
        study.append((f"{other} {function} {one}", "R B B R"))
        lines = "".join(f"IN: {text} OUT: {output}\n" for text, output in study)
        query = f"IN: {one} {function} {one} OUT: R R R R\n"
        (tmp_path / f"{number}.txt").write_text(f"*SUPPORT*\n{lines}*QUERY*\n{query}")
    with warnings.catch_warnings(action="ignore"):
        earlier = crpgram.train(tmp_path, chains=2)
        assert earlier.evaluate(tmp_path).accuracy == 1
        earlier.save(tmp_path / "run")
        study = [("x", "G"), ("y", "Y"), ("x k x", "G G G G")]
        alone = crpgram.train(study)
        heir = crpgram.train(study, settings={"inherit": str(tmp_path / "run")})
    assert (
        heir.predict("x k y").prob("Y G G Y") > 0.5 > 0.1 > alone.predict("x k y").prob("Y G G Y")
    )
    with pytest.raises(crpgram.InputError, match="lexicon for each"):
        earlier.predict("a")
