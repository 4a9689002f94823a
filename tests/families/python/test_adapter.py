import json
import math
from dataclasses import dataclass

import pytest

import crpgram
from crpgram import CrpgramWarning, InputError
from crpgram.cli import main
from crpgram.families.python.imports import reachable

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")

UNIGRAM = """\
import math
from pathlib import Path

import crpgram

Path(__file__).with_suffix(".ran").touch()


class Unigram:
    kinds = ("text",)
    sampling = {"sweeps": 30, "chains": 2}
    prior = "crp"
    concentration = "gamma(1, 1)"

    def init(self, data, rng):
        alpha = math.inf if self.prior == "fixed" else self.concentration
        state = {"words": crpgram.Restaurant(lambda word: 0.01, alpha), "data": data}
        for line in data:
            for word in line:
                state["words"].add(word, rng)
        return state

    def sweep(self, state, rng, temperature):
        for line in state["data"]:
            for word in line:
                state["words"].remove(word, rng)
                state["words"].add(word, rng)

    def log_joint(self, state):
        return state["words"].log_joint()

    def log_prob(self, state, line):
        return sum(math.log(state["words"].prob(word)) for word in line)

    def predict(self, state, line):
        return max(line, key=state["words"].prob)
"""


@dataclass(frozen=True)
class Walk:
    """The least a model can be. Its state is a number, which each sweep replaces."""

    mean: float = 0.0
    steps: int = 1

    def init(self, data, rng):
        return 0.0

    def sweep(self, state, rng, temperature):
        return rng.normal(self.mean, math.sqrt(temperature))

    def log_joint(self, state):
        return -((state - self.mean) ** 2) / 2


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("a b a\na c\n")
    return tmp_path / "text.txt"


@pytest.fixture
def model(tmp_path):
    (tmp_path / "unigram.py").write_text(UNIGRAM)
    return tmp_path / "unigram.py"


def traces(fit):
    return [chain.trace for chain in fit._run.chains]


def test_three_methods_on_an_object_are_enough(text):
    fit = crpgram.train(text, Walk(mean=1), settings={"mean": 50})
    assert fit.settings["mean"] == 50 and fit.summary()["model"] == "Walk"
    assert sum(fit.posterior.states) / len(fit.posterior.states) == pytest.approx(50, abs=1)
    with pytest.raises(InputError, match="no method predict"):
        fit.predict("a")
    with pytest.raises(InputError, match="needs a method log_prob"):
        fit.evaluate(text)


def test_a_plain_class_is_built_again_from_changed_arguments(text):
    class Doubled:
        def __init__(self, half=1):
            self.half, self._whole = half, 2 * half

        def init(self, data, rng):
            return self._whole

        def sweep(self, state, rng, temperature):
            pass

        def log_joint(self, state):
            return 0

    assert crpgram.train(text, Doubled, settings={"half": 4}, chains=1).posterior.states[0] == 8


def test_hyperparameters_are_sampled_and_traced_unasked(text, model):
    assert len(set(traces(crpgram.train(text, model))[0]["words.concentration"])) > 10


def test_held_out_probability_is_the_mean_over_samples(text, model):
    fit = crpgram.train(text, model)
    each = [state["words"].prob("a") for state in fit.posterior.states]
    assert fit.evaluate(["a"]).log_likelihood == pytest.approx(math.log(sum(each) / len(each)))
    assert fit.predict("c a").items() == [("a", pytest.approx(1))]
    fixed = crpgram.train(text, model, prior="fixed")
    assert fixed.evaluate(["a"]).log_likelihood == pytest.approx(math.log(0.01))


def test_resuming_gives_the_unbroken_run(text, model, tmp_path):
    fit = crpgram.start(text, model, chains=2)
    for sweep in fit.sweeps():
        if sweep.number == 11:
            break
    fit.save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run", model).resume()
    assert traces(resumed) == traces(crpgram.train(text, model, chains=2))


def test_a_run_opens_without_running_its_code(text, model, tmp_path, capsys):
    fit = crpgram.train(text, model, out=tmp_path / "run")
    model.write_text(
        UNIGRAM + "\nEDIT = 1"
    )  # so that an earlier import cannot stand in for a new one
    (tmp_path / "unigram.ran").unlink()
    opened = crpgram.load(tmp_path / "run")
    assert opened.show() == fit.show() and "words: a" in opened.show()
    assert opened.summary()["sweeps"] == 30 and traces(opened) == traces(fit)
    for command in (["predict", "a"], ["evaluate", str(text)], ["resume", "--sweeps", "40"]):
        assert main([command[0], str(tmp_path / "run"), *command[1:]]) == 2
        assert "--model FILE" in capsys.readouterr().err
    assert not (tmp_path / "unigram.ran").exists()
    with pytest.warns(CrpgramWarning, match="has changed since"):
        edited = crpgram.load(tmp_path / "run", model)
    assert edited.predict("b a").best == "a" and "has changed" in edited.warnings[0]
    with pytest.raises(InputError, match="samples would be of another model"):
        edited.resume(40)
    with pytest.raises(InputError, match="of the model Unigram, but this is Walk"):
        crpgram.load(tmp_path / "run", Walk)


@pytest.mark.parametrize("line", ["and/or this/that", "(an (open bracket"])
def test_a_model_of_text_gets_text_whatever_it_looks_like(line, model, tmp_path, capsys):
    file, run = tmp_path / "odd.txt", str(tmp_path / "run")
    file.write_text(line)
    assert crpgram.start(file, model).corpus.items == (tuple(line.split()),)
    assert main(["train", str(file), "--model", str(model), "--out", run]) == 0
    capsys.readouterr()
    assert main(["evaluate", run, str(file), "--model", str(model), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["items"] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Unigram:", "class Unigram", r"line 9: SyntaxError"),
        ("import math", "import mathh", r"line 1: ModuleNotFoundError"),
        (".remove(word,", ".remove(wrod,", r"line 26: NameError"),
        (".remove(word,", ".remove('z',", r"line 26: ValueError: nobody"),
        ("def sweep", "def step", "Unigram has no sweep"),
        ("        return state\n", "", "init must return the state"),
        ('return state["words"].log_joint()', "pass", "log_joint must return a number"),
        ('"data": data}', '"data": data, "rng": rng}', "holds a Generator"),
        ('"data": data}', '"data": data, "lock": zip()}', "holds a zip"),
        ('("text",)', '("txt",)', "did you mean 'text'"),
    ],
)
def test_a_mistake_is_reported_in_the_users_file(old, new, message, text, model):
    model.write_text(UNIGRAM.replace(old, new))
    with pytest.raises(InputError, match=r"unigram\.py.*" + message):
        crpgram.train(text, model)


def test_state_hidden_in_the_model_is_refused_before_the_first_sweep(text):
    class Hoarder:
        def init(self, data, rng):
            self.total = 0
            return []

        def sweep(self, state, rng, temperature):
            self.total += 1

        def log_joint(self, state):
            return self.total

    with pytest.raises(InputError, match="cannot be saved"):
        next(crpgram.start(text, Hoarder).sweeps())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"maen": 1}, "did you mean 'mean'"),
        ({"mean": "high"}, "must be a number"),
        ({"steps": 1.5}, "must be a whole number"),
        ({"prior": "fixed"}, "no field 'prior'"),
    ],
)
def test_bad_settings_are_refused(settings, message, text):
    with pytest.raises(InputError, match=message):
        crpgram.start(text, Walk(), settings=settings)


def test_a_script_may_change_what_it_does_with_its_model_but_not_what_the_model_uses():
    script = "RATE = {}\nclass Model:\n    rate = RATE  # {}\nfit = train(Model, sweeps={})"
    same, also, other = (
        reachable(script.format(*parts).encode(), "Model")
        for parts in ((1, "a", 5), (1, "b", 50), (2, "a", 5))
    )
    assert same == also != other
