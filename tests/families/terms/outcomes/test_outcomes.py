"""Learning from outcomes as a user meets it."""

import copy
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import crpgram
from crpgram import CrpgramWarning, InputError
from crpgram.bundled import bundled
from crpgram.cli import main
from crpgram.fit import parts_of
from tests.forging import accepted_forgeries

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
LAMPS = (bundled("models") / "operations" / "lamps.py").read_text()
QUICK = {"sweeps": 10, "chains": 2, "jobs": 1, "settings": {"guess.sweeps": 8}}
WORLD = [{"room": room, "colour": "red", "on": False} for room in ("hall", "attic")]
HEAD = """from typing import Literal, NewType
Digit = Literal[1, 2, 3]
Outcome = NewType("Outcome", int)
"""
DIGITS = [("one", 1), ("two", 2), ("three", 3)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("outcomes") / "run"


@pytest.fixture(scope="module")
def fit(folder):
    return crpgram.train("lamps", operations="lamps", out=folder, **QUICK)


def test_it_learns_and_more_items_score_better(fit):
    scores = fit.evaluate("lamps-test")
    assert scores.accuracy >= 0.8 > 2 * max(scores.baselines.values())
    assert 0 < scores.seen_items < 30 and scores.unseen["items"] == 30 - scores.seen_items
    few = crpgram.train(fit.corpus.select(range(4)), operations="lamps", **QUICK)
    assert few.evaluate("lamps-test").log_likelihood < scores.log_likelihood
    assert (
        fit.summary()["model"] == "terms" and "blue" in fit.posterior.grammar()["lexicon"]["blue"]
    )


def test_an_answer_is_a_distribution_that_evaluate_agrees_with(fit):
    answer = fit.predict("Light the lamps in the loft!", world=WORLD)
    assert answer.outcome == [False, True] and answer.notes == ("'!' was never seen",)
    assert answer.prob([False, True]) == answer.prob("[false,true]") == answer.items()[0][1]
    others = [0, 1, "", [], [0, 1], [True], None]
    assert all(answer.prob(other) > 0 for other in others)
    assert 0.99 < sum(p for _, p in answer.items()) + sum(map(answer.prob, others)) <= 1
    for output in ([True, True], [7]):
        scores = fit.evaluate([{"input": answer.input, "world": WORLD, "output": output}])
        assert np.exp(scores.log_likelihood) == pytest.approx(answer.prob(output))
        assert scores.unexplained == (output == [7])


def test_the_likeliest_meaning_is_shown_with_or_without_a_world(fit):
    for world in (WORLD, None):
        first = fit.show("light the lamps in the loft", world=world).split("\n")[0]
        assert re.search(r"-> switch_on\(.*attic", first)
    with pytest.raises(InputError, match="take a world"):
        fit.predict("light the lamps")
    (answer,) = fit.predict_all([{"input": "light the lamps", "world": WORLD}])
    assert answer.outcome == [True, True]


def test_names_make_no_difference(fit, saved):
    names = re.findall(r"def (\w+)", LAMPS)
    blind = re.sub(rf"\b({'|'.join(names)})\(", lambda m: f"f{9 - names.index(m[1])}(", LAMPS)
    other = crpgram.train("lamps", operations=saved(blind, "blind.py"), **QUICK)
    assert np.array_equal(other.traces()["log_joint"], fit.traces()["log_joint"])


def test_in_sequence_answers_first_and_learns_afterwards():
    corpus = crpgram.read("lamps").select(range(40))
    fit = crpgram.train(corpus.select([]), operations="lamps", **QUICK).using(
        {"sequence.chains": 4}
    )
    scores = fit.evaluate(corpus, in_sequence=True)
    assert scores.by_item.right[20:].mean() > 0.6 > fit.evaluate(corpus).accuracy
    shorter = fit.evaluate(corpus.select(range(9)), in_sequence=True)
    assert np.array_equal(shorter.by_item.log_likelihood, scores.by_item.log_likelihood[:9])
    asked = fit.predict_all([corpus.items[0].input] * 2, in_sequence=True)
    assert np.log(asked[0].prob(*corpus.items[0].output)) == scores.by_item.log_likelihood[0]
    assert asked[1].prob(asked[0].best) > asked[0].prob(asked[0].best)


def test_a_run_holds_no_code_and_resumes_exactly(fit, folder, tmp_path, saved):
    run = shutil.copytree(folder, tmp_path / "run")
    assert not any(b"def " in file.read_bytes() for file in run.glob("*.json"))
    with pytest.raises(InputError, match=r"--operations lamps\.py"):
        crpgram.load(run)
    with pytest.raises(InputError, match="operations have changed"):
        crpgram.load(run, operations=saved(LAMPS.replace("not in", "in"), "edited.py"))
    again = crpgram.load(run, operations=saved(LAMPS + "# a comment\n", "same.py"))
    assert again.corpus == fit.corpus and again.show() == fit.show()
    unbroken = crpgram.start("lamps", operations="lamps", **QUICK).resume().resume(12)
    for other in (again.resume(12), copy.deepcopy(unbroken)):
        assert np.array_equal(other.traces()["log_joint"], unbroken.traces()["log_joint"])


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
def test_every_stored_index_is_checked(prior, tmp_path, saved, monkeypatch):
    file = saved(HEAD + "def f(a: Digit, b: Digit) -> Outcome: return a * b", "times.py")
    items = [("one by two , if you would be so kind", 2), ("three three", 9), ("seven", 7)]
    crpgram.train(items, operations=file, prior=prior, out=tmp_path / "run", **QUICK)
    monkeypatch.setattr("tests.forging.Fit", lambda head, **rest: crpgram.Fit(head, file, **rest))
    assert accepted_forgeries(tmp_path / "run", "two by two") <= {
        *(
            "state.accepted",
            "state.proposed",
            "state.seating.2.restaurant",
            "state.seating.2.tables",
        )
    }


def test_each_function_is_called_once_for_a_world_and_arguments(saved):
    counting = "\nimport collections\n_calls = collections.Counter()\n"
    counted = LAMPS.replace("| None:\n", "| None:\n    _calls[str(locals())] += 1\n") + counting
    corpus, file = crpgram.read("lamps").select([*range(6), 0]), saved(counted, "counted.py")
    first = crpgram.train(corpus, operations=file, **QUICK)
    first.evaluate(corpus, in_sequence=True)
    result = crpgram.compare(corpus, operations=file, folds=2, seeds=1, **QUICK)
    calls = parts_of(first)[1].heads[0].function.__globals__["_calls"]
    assert len(calls) > 50 and set(calls.values()) == {1}
    assert list(result["priors"]) == ["crp", "fixed", "smoothed"]


def test_unexplained_items_are_named_and_do_not_stop_the_run(saved):
    file = saved(HEAD + "def f(d: Digit) -> Outcome: return d", "digits.py")
    lines = [json.dumps({"input": s, "output": o}) for s, o in [*DIGITS * 3, ("nine", 9)]]
    fit = crpgram.train(saved("\n".join(lines), "c.jsonl"), operations=file, **QUICK)
    assert any("1 of the 10 items" in w and "line 10: 'nine'" in w for w in fit.warnings)
    assert fit.predict("two").outcome == 2
    with pytest.raises(InputError, match='any item\'s output: here it is "1", and the operations'):
        crpgram.train([(s, str(o)) for s, o in DIGITS * 2], operations=file)


def test_enums_dataclasses_and_sets_are_compared_as_json(saved):
    source = """from __future__ import annotations
import dataclasses, enum, functools, typing
class Way(enum.Enum):
    UP = "up"
    DOWN = "down"
@dataclasses.dataclass(frozen=True)
class Outcome:
    way: Way
    by: float
    seen: frozenset
@functools.cache
def go(way: Way) -> typing.Optional[Outcome]:
    return Outcome(way, 2.0, frozenset({10, 9}))
"""
    items = [(way, {"seen": [9, 10], "by": 2, "way": way}) for way in ("up", "down")] * 3
    fit = crpgram.train(items, operations=saved(source, "ways.py"), **QUICK)
    assert fit.predict("down").outcome == items[1][1] and "go(DOWN)" in fit.show("down")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(d) -> Outcome: ...", r"py, line 4: .*'f' has no type for its parameter 'd'"),
        ("def f(d: Digit): ...", "'f' has no type for what it returns"),
        ("def f(d: 'Digits') -> Outcome: ...", "'f' has a bad type .* 'Digits'"),
        ("def f(d: Digit | str) -> Outcome: ...", "'f' must have just one type"),
        ("def f(*d: Digit) -> Outcome: ...", "'f' must take plain parameters"),
        ("def f(d: int) -> Outcome: ...", "'f' takes the type int, which nothing produces;"),
        ("def f(d: int) -> int: ...\ndef g(d: int) -> Outcome: ...", "without needing one first"),
        ("def f(d: Digit) -> int: ...", "no operation returns an Outcome"),
        ("del Outcome", "the type of an instruction is missing"),
        ("def f(:", "line 4: SyntaxError"),
        ("def f(d: Digit) -> Outcome: return [d]", "l, line 1: for 'one', .*'f' .* not hashable"),
        ("def f(d: Digit) -> Outcome: return 1j", "'f' returned an outcome, .* holds a complex"),
        (
            "def f(world, d: Digit) -> Outcome:\n return 1 // (world[0] - 2)",
            r"jsonl, line 2: .*'f' raised ZeroDivisionError.* f\(world, 1\) \(.*py, line 5\)",
        ),
        ("def f(world) -> Outcome: return world.pop()", "'f' changes the world"),
        (
            "Many = Literal[tuple(range(999))]\ndef f(a: Many, b: Many) -> Outcome: return 1 // 0",
            "line 1: .* too large: with 'f', .* limit of 100,000 calls",
        ),
    ],
)
def test_a_mistake_in_the_operations_gets_one_clear_error(source, message, saved):
    lines = [json.dumps({"input": s, "world": [o], "output": o}) for s, o in DIGITS]
    with pytest.raises(InputError, match=message):
        crpgram.start(saved("\n".join(lines), "c.jsonl"), operations=saved(HEAD + source, "o.py"))


def test_what_cannot_be_used_is_said(saved):
    source = HEAD + "def f(d: Digit) -> Outcome: return d\ndef g(d: Digit) -> str: return ''"
    with pytest.warns(CrpgramWarning, match="'g' is never used"):
        crpgram.start(DIGITS, operations=(file := saved(source, "o.py")))
    with pytest.raises(InputError, match=r"item 1: .* limit of 100"):
        crpgram.start([("la " * 101, 1)], operations=file)
    with pytest.raises(InputError, match="only the model 'terms'"):
        crpgram.start(DIGITS, "hmm", operations=file)
    for model in (None, "terms", "instructions", "outcomes"):
        with pytest.raises(InputError, match="--operations"):
            crpgram.start("lamps", model)


def test_a_grid_carries_the_operations_to_its_cells(saved):
    saved(HEAD + "def f(d: Digit) -> Outcome: return d", "digits.py")
    saved("input\toutput\n" + "".join(f"{s}\t{o}\n" for s, o in DIGITS * 3), "digits.tsv")
    keys = """operations = "digits.py"
priors = ["crp", "fixed"]
corpora = [{train = "digits.tsv", test = "digits.tsv"}]
settings.sampling = {sweeps = 6, chains = 1}"""
    rows = list(crpgram.sweep(saved(keys, "grid.toml"), jobs=1))
    assert [row["score"] for row in rows] == [1, pytest.approx(1 / 3)]


def test_the_commands(fit, folder, saved, tmp_path, capsys):
    def ask(*words):
        assert main([*map(str, words), "--operations", "lamps", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    asked = saved(json.dumps({"input": "light the lamps <b>", "world": WORLD}), "asked.jsonl")
    (from_file,) = ask("predict", folder, "--input", asked)
    (typed,) = ask("predict", folder, "light the lamps <b>", "--world", json.dumps(WORLD))
    assert typed | {"line": 1} == from_file and typed["outputs"][0]["output"] == [True, True]
    found = ask("inspect", "lamps-test")
    assert found["kind"] == "outcomes" and found["unexplained"] == []
    assert Counter(len(item["world"]) for item in found["items"]) == {5: 30}
    page = Path(
        ask("report", folder, "--test", "lamps-test", "--out", tmp_path / "r.html")["report"]
    )
    assert "switch_off" in page.read_text("utf-8") and "&quot;room&quot;" in page.read_text("utf-8")


@pytest.mark.parametrize(("idle_items", "odds"), [(0, 1 / 10), (2, 3 / 8), (9, 1)])
def test_changing_nothing_is_weighed_by_its_odds_in_training(idle_items, odds, saved):
    file = saved(HEAD + "def f(d: Digit) -> Outcome: return d", "digits.py")
    items = [{"input": "one", "world": int(n < idle_items), "output": 1} for n in range(9)]
    fit = crpgram.train(items, operations=file, prior="fixed", **QUICK)
    answer = fit.using({"answers.lapse": 1e-12}).predict("go", world=2)
    assert answer.prob(2) / answer.prob(3) == pytest.approx(odds)


def test_the_saved_run_opens_answers_and_resumes(tmp_path):
    run = shutil.copytree(Path(__file__).parents[3] / "saved" / "format3-outcomes", tmp_path / "r")
    fit = crpgram.load(run, operations=run / "operations.py")
    assert fit.predict("descend two floors", world=10).outcome == 8 and "climb" in fit.show()
    fit.resume(15)
    assert crpgram.load(run, operations=run / "operations.py").summary()["sweeps"] == 15
