import json

import pytest

import crpgram
from crpgram.cli import main


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stimuli") / "run"
    crpgram.start("miniscan", sweeps=100, chains=1).resume().save(folder)
    return str(folder)


@pytest.mark.parametrize("model", ["instructions", "m2", "numbers"])
def test_languages_are_episodes_singly_and_as_a_folder(model, tmp_path):
    sizes = ["--languages", "3", "--study", "6", "--queries", "2", "--words", "a b c d"]
    assert main(["generate", "--model", model, "--out", str(tmp_path), *sizes]) == 0
    episodes = crpgram.read(tmp_path)
    assert [(len(each), len(each.queries)) for each in episodes] == [(6, 2)] * 3
    assert crpgram.read(tmp_path / "language-002.txt") == episodes.items[1]


def test_no_file_is_replaced_unless_asked(tmp_path, capsys):
    command, file = ["generate", "--out", str(tmp_path)], tmp_path / "language-002.txt"
    file.write_text("mine")
    assert main([*command, "--languages", "2"]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main(command) == main(command) == 0
    assert "also holds 1 file" in capsys.readouterr().err
    assert main([*command, "--languages", "2", "--overwrite"]) == 0
    assert file.read_text().startswith("*SUPPORT*")


def test_a_run_gives_pairs_that_train_reads(run, saved, capsys):
    assert main(["generate", run, "--count", "4"]) == 0
    assert len(crpgram.read(saved(capsys.readouterr().out))) == 4


def test_suggest_lists_the_best_first(run, saved, capsys):
    assert main(["suggest", run, "--input", str(saved("dax\ntufa\n")), "--json"]) == 0
    first, second = json.loads(capsys.readouterr().out)
    assert first["input"] == "tufa" and first["bits"] > 1 > second["bits"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--model pcfg", "needs an instruction model"),
        ("--model numbers --symbols R", "takes no symbols"),
        ("--words dax", "two or more"),
        ("--symbols [x1]", "cannot be a word or a symbol"),
        ("--longest 1", "do not read 24 different inputs"),
        ("--languages 0", "at least 1"),
        ("--count 3", "--count is for a run"),
        ("run", "--out is for new languages"),
    ],
)
def test_bad_requests_are_refused(words, cause, tmp_path, capsys):
    assert main(["generate", "--out", str(tmp_path / "new"), *words.split()]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_a_fit_of_another_family_is_refused():
    with pytest.raises(crpgram.InputError, match="not 'segmenter'"):
        crpgram.grammars(crpgram.start(["a b", "b a"], "segmenter"))
