import json

import pytest

from crpgram.cli import main


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("cli") / "run")
    assert main(["train", "miniscan", "--out", folder]) == 0
    return folder


@pytest.fixture
def ask(capsys):
    def as_json(*arguments):
        capsys.readouterr()
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return as_json


def test_train_prints_the_grammar_and_the_answers(capsys):
    assert main(["train", "miniscan"]) == 0
    printed = capsys.readouterr().out
    assert "dax -> R" in printed
    assert "zup fep -> Y Y Y" in printed
    assert "accuracy: 1.0000\nseen items: 0\n" in printed
    assert "R-hat" not in printed and "Accepted" not in printed


def test_the_sampler_s_figures_are_behind_verbose(run, capsys):
    assert main(["show", run, "--verbose"]) == 0
    printed = capsys.readouterr().out
    assert "R-hat" in printed and "Accepted" in printed
    assert printed.splitlines()[-1].startswith("Training accuracy 100.0%")


def test_predict_keeps_the_order_of_its_inputs(run, ask, tmp_path):
    (tmp_path / "inputs").write_text("dax fep\n\nzup fep\n")
    answers = ask("predict", run, "zup fep", "--input", tmp_path / "inputs", "lug")
    assert [answer["input"] for answer in answers] == ["zup fep", "lug", "dax fep", "zup fep"]
    probabilities = [output["probability"] for output in answers[0]["outputs"]]
    assert answers[0]["outputs"][0]["output"] == "Y Y Y"
    assert probabilities == sorted(probabilities, reverse=True)


def test_evaluate_reads_an_episode_s_queries(run, ask):
    scores = ask("evaluate", run, "miniscan")
    assert (scores["items"], scores["accuracy"]) == (10, 1)
    assert -2 < scores["log_likelihood"] < 0


def test_show_lists_rules_with_probabilities(run, ask):
    rules = {row["rule"]: row["probability"] for row in ask("show", run)["grammar"]["rules"]}
    assert rules["zup -> Y"] > 0.9


def test_inspect(ask, tmp_path):
    (tmp_path / "study.txt").write_text("IN: dax OUT: R\n")
    found = ask("inspect", tmp_path / "study.txt")
    assert (found["kind"], found["pairs"]) == ("instructions", [[["dax"], ["R"]]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "BAD"], "bad.txt, line 2: "),
        (["train", "miniscn"], "miniscan"),
        (["train", "miniscan", "--prior", "fixd"], "did you mean 'fixed'"),
        (["train", "miniscan", "--model", "instructoins"], "did you mean 'instructions'"),
        (["train", "miniscan", "--model", "tsg"], "learns from treebank"),
        (["train", "miniscan", "--anneal", "geometrik"], "did you mean 'geometric'"),
        (["train", "miniscan", "--anneal", "constant:0"], "positive and finite"),
        (["train", "miniscan", "--set", "base.rank=3"], "did you mean 'base.ranks'"),
        (["train", "miniscan", "--set", "base.primitive=2"], "between 0 and 1"),
        (["train", "miniscan", "--sweeps", "0"], "at least 1"),
        (["train", "miniscan", "--out", "RUN"], "overwrite"),
        (["predict", "RUN"], "give inputs"),
        (["predict", "RUN", "dax", "--set", "base.ranks=2"], "cannot change after training"),
        (["predict", "RUN", "dax", "--exact"], "too many grammars"),
        (["show", "RUN", ""], "no words"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, tmp_path, capsys, arguments, message):
    (tmp_path / "bad.txt").write_text("IN: dax OUT: R\nIN: lug B\n")
    places = {"BAD": str(tmp_path / "bad.txt"), "RUN": run}
    capsys.readouterr()
    assert main([places.get(argument, argument) for argument in arguments]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err
    assert len(printed.err.splitlines()) == 1
