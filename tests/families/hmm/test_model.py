import json

import numpy as np
import pytest

import crpgram
from crpgram import InputError
from crpgram.cli import main
from crpgram.families.hmm.lexicon import read_dictionary

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")

FORMS = {
    "a.txt": "1/2/CD cups/NNS\n",
    "a.conllu": "1\t1/2\t_\tCD\t_\t_\t_\t_\t_\t_\n2\tcups\t_\tNNS\t_\t_\t_\t_\t_\t_\n\n",
    "a.mrg": "( (NP-SBJ (CD 1/2) (-NONE- *U*) (NNS cups)))\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_tagged_format_serves_as_a_corpus_and_as_a_dictionary(name, tmp_path):
    (tmp_path / name).write_text(FORMS[name])
    fit = crpgram.train(tmp_path / name, "hmm", sweeps=20)
    assert fit.predict("1/2 cups").best == "1/2/CD cups/NNS"
    assert fit.evaluate(tmp_path / name).tokens == 2
    assert read_dictionary(str(tmp_path / name)) == ["1/2 CD", "cups NNS"]


def test_a_saved_run_holds_its_dictionary(tmp_path, capsys):
    (tmp_path / "text.txt").write_text("( we fish .\n" * 3 + "we eat .\n")
    (tmp_path / "tags.txt").write_text(
        "( PUNCT\nwe\tPRON\nfish NOUN\n\nfish VERB\n. PUNCT\n# SYM\n"
    )
    (tmp_path / "mine.toml").write_text('extends = "hmm"\ndictionary = "tags.txt"\n')
    text, model, run = (str(tmp_path / name) for name in ("text.txt", "mine.toml", "run"))
    assert main(["train", text, "--format", "text", "--model", model, "--out", run]) == 0
    (tmp_path / "tags.txt").unlink()
    capsys.readouterr()
    assert main(["predict", run, "# fish", "--json"]) == 0
    outputs = json.loads(capsys.readouterr().out)[0]["outputs"]
    assert {output["output"] for output in outputs} == {"#/SYM fish/NOUN", "#/SYM fish/VERB"}


def test_ignored_tags_change_nothing_and_a_dictionary_of_them_is_only_that():
    tagged = crpgram.read("errands")
    raw = [" ".join(sentence.words) for sentence in tagged]

    def trace(corpus, **settings):
        return crpgram.train(corpus, "hmm", settings=settings, sweeps=5)._run.chains[0].trace

    assert trace(tagged, labels="ignored", tags=4) == trace(raw, tags=4)
    assert trace(tagged, labels="dictionary") == trace(raw, dictionary="errands") != trace(tagged)


def test_a_dictionary_alone_is_enough_to_learn_from():
    fit = crpgram.train("errands", settings={"labels": "dictionary"}, sweeps=200)
    assert fit.evaluate("errands-test").accuracy > 0.95


@pytest.mark.parametrize("prior", ["crp", "pitman-yor", "fixed"])
def test_resuming_is_bit_for_bit(prior, tmp_path):
    options = {"prior": prior, "sweeps": 20, "settings": {"labels": "ignored"}}
    fit = crpgram.start("errands", **options)
    for sweep in fit.sweeps():
        if sweep.number == 7:
            break
    fit.save(tmp_path / "run")
    resumed, whole = crpgram.load(tmp_path / "run").resume(), crpgram.train("errands", **options)
    for first, second in zip(resumed._run.chains, whole._run.chains, strict=True):
        assert first.trace == second.trace
        assert np.array_equal(first.state.tags, second.state.tags)
    assert resumed.predict("the wug walks").items() == whole.predict("the wug walks").items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tags": 3}, "set labels=ignored"),
        ({"labels": "ignored", "tags": 10**6}, "more than the limit"),
        ({"labels": "ignore"}, "did you mean 'ignored'"),
        ({"emissions.concentration": 0}, "above 0"),
        ({"dictionary": "absent.txt"}, "absent.txt: cannot read"),
        ({"dictionary": ["lonely"]}, "a word and its tags"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        crpgram.start("errands", settings=settings)


def test_a_bad_dictionary_line_is_named(tmp_path):
    (tmp_path / "tags.txt").write_text("we PRON\n\nfish\n")
    with pytest.raises(InputError, match=r"tags\.txt, line 3"):
        crpgram.start("errands", settings={"dictionary": tmp_path / "tags.txt"})


def test_the_tagger_mentions_word_classes_only_for_raw_text():
    for labels, is_mentioned in (("ignored", True), ("dictionary", False)):
        tagger = crpgram.start("errands", sweeps=5, settings={"labels": labels}).resume()
        assert any("word-classes" in note for note in tagger.summary()["notes"]) == is_mentioned
