"""What a fit does for every family: its arguments, its queries, its tests and its folder."""

import csv
import errno
import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import crpgram
from crpgram.cli import main
from crpgram.errors import CrpgramWarning, InputError
from crpgram.experiments.plan import plan_cells
from crpgram.fit import parts_of
from crpgram.inference.jobs import count_jobs
from crpgram.output import disk

FIELD = Path(__file__).parent / "corpus" / "field"
QUICK = {"sweeps": 4, "chains": 1, "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")


@pytest.mark.parametrize(
    ("corpus", "model"), [("pets", "tsg"), ("errands", "hmm"), ("nursery", "segmenter")]
)
def test_a_pickled_or_saved_fit_answers_and_resumes_alike(corpus, model, tmp_path):
    fit = crpgram.train(crpgram.read(corpus).select(range(9)), model, out=tmp_path, **QUICK)
    answer = fit.predict("the zorp took a nap")
    assert pickle.loads(pickle.dumps(answer)).items() == answer.items()
    copies = pickle.loads(pickle.dumps(fit.using({}))), crpgram.load(tmp_path).using({})
    assert all(copy.predict(answer.input).items() == answer.items() for copy in copies)
    trace = fit.resume(6).traces()["log_joint"]
    assert all((copy.resume(6).traces()["log_joint"] == trace).all() for copy in copies)


def test_a_large_run_keeps_its_mean_grammar_until_it_samples_again(tmp_path, monkeypatch):
    monkeypatch.setattr("crpgram.families.tsg.posterior.QUICK_AVERAGE", 0)
    fit = crpgram.train("pets", out=tmp_path, **QUICK)
    with monkeypatch.context() as patch:
        patch.delattr("crpgram.families.tsg.grammar.Grammar._average")
        assert crpgram.load(tmp_path).using({}).evaluate("pets") == fit.evaluate("pets")
    longer = crpgram.load(tmp_path).using({}).resume(9).show()
    assert fit.show() != longer == fit.resume(9).show() == crpgram.load(tmp_path).show()


def test_a_query_needs_neither_the_corpus_nor_the_chains_unpacked(tmp_path):
    crpgram.train(FIELD / "lrb.mrg", out=tmp_path, **QUICK)
    fit = crpgram.load(tmp_path)
    assert "(-LRB- -LRB-)" in fit.predict("the kite fell ( twice ) .").best
    assert "corpus" not in vars(fit._header.held)
    assert "state" not in vars(parts_of(fit)[2].chains[0])


@pytest.mark.parametrize(
    "options",
    [
        {"chains": 10**9},
        {"sweeps": 10**8},
        {"chains": 10**4, "sweeps": 10**7},
        {"settings": {"sampling.replicas": 10**9}},
        {"settings": {"emissions.concentration": 1e308}},
        {"settings": {"emissions.concentration": "gamma(1, 1e-308)"}},
        {"settings": "a=3"},
        {"settings": {1: 2}},
        {"jobs": 1.5},
        {"jobs": "2"},
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_at_the_start(options):
    with pytest.raises(InputError, match="must be"):
        crpgram.start("errands", **options)


@pytest.mark.parametrize("sweeps", [100.0, "9", 10**9])
def test_a_bad_total_is_refused(sweeps):
    with pytest.raises(InputError, match="sweeps must be"):
        crpgram.start("errands").resume(sweeps)


def test_jobs_default_to_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads this as it reads a quota
    assert count_jobs(None) == 1


def test_a_run_reads_its_test_as_it_read_its_corpus(tmp_path, capsys):
    path, run = str(FIELD / "two-tagsets.conllu"), str(tmp_path)
    crpgram.train(crpgram.read(path, columns="xpos"), out=run, **QUICK)
    assert main(["evaluate", run, path, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == 1
    with pytest.warns(CrpgramWarning, match="knows none of this test's labels, such as DET"):
        scores = crpgram.load(run).evaluate(crpgram.read(path))
    assert "knows none" in scores.warnings[-1]


def test_a_query_can_hold_a_word_with_a_space():
    fit = crpgram.train(FIELD / "spaces.conllu", **QUICK)
    for query in ((FIELD / "nbsp-query.txt").read_text("utf-8"), ["Học sinh", "đọc", "sách"]):
        assert fit.predict(query).best == "Học\xa0sinh/NOUN đọc/VERB sách/NOUN"
    plain = crpgram.train(FIELD / "ok.tagged", **QUICK)
    assert plain.predict("A\xa0door").input == "A door"


@pytest.mark.parametrize(
    ("name", "lines"),
    [("blank.txt", [1, 3]), ("ok.tagged", [1, 2, 3]), ("conll2000.txt", [1, 6, 11])],
)
def test_a_file_of_inputs_gives_their_words_and_lines(name, lines, tmp_path, capsys):
    crpgram.train(FIELD / "ok.tagged", out=tmp_path, **QUICK)
    assert main(["predict", str(tmp_path), "--input", str(FIELD / name), "--json"]) == 0
    answers = json.loads(capsys.readouterr().out)
    assert [answer["line"] for answer in answers] == lines
    assert answers[1]["input"] == "A door creaks ."
    assert main(["predict", str(tmp_path), "--input", os.devnull]) == 0
    assert "is empty" in capsys.readouterr().err


def test_a_tag_may_have_the_name_of_a_sentences_end():
    fit = crpgram.train([[("a", "<s>"), ("b", "X"), ("c", "</s>")]] * 9, **QUICK)
    following = fit.posterior.grammar()["tags"]["X"]["next"]
    assert sum(following.values()) == pytest.approx(1) and following["</s>"] > following["</s>'"]
    assert "<s>'" in fit.show()


def test_the_corpus_alone_chooses_the_model(tmp_path):
    pairs, short = (
        [("ann runs", "run ( ann )"), ("bo sees ann", "see ( bo , ann )")],
        {"sampling.sweeps": 5},
    )
    assert "Fit of terms" in repr(crpgram.start(pairs, settings=short))
    (tmp_path / "a.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    (cell,) = plan_cells({"corpora": ["a.tsv"], "settings": short}, tmp_path)
    assert cell.factors["model"] == "terms"
    assert "Fit of word-classes" in repr(crpgram.start(["the dog runs", "a cat naps"]))
    with pytest.raises(InputError, match="--model: colloc"):
        crpgram.start(["thedogruns", "acatnaps"] * 9 + ["a stray"])


def test_a_lexicon_is_kept_and_the_notation_is_shown(saved, tmp_path, capsys):
    pairs = saved("ann runs\t( run ann )\nbo sees ann\t( see bo ann )\n", "a.tsv")
    names = saved("new york\tnyc\n", "names.tsv")
    assert crpgram.start(pairs, lexicon=names).settings["lexicon"] == [["new york", "nyc"]]
    (cell,) = plan_cells({"corpora": ["a.tsv"], "lexicon": "names.tsv"}, tmp_path)
    assert cell.recipe.settings["lexicon"] == [["new york", "nyc"]]
    assert main(["train", str(pairs), "--model", "m1", "--lexicon", str(names)]) == 2
    assert main(["inspect", str(pairs)]) == 0
    printed = capsys.readouterr()
    assert "takes no lexicon" in printed.err and "s-expressions" in printed.out


def test_parts_are_never_trained_on_or_scored_together(tmp_path, capsys):
    (path := tmp_path / "all.csv").write_text("input,output,split\ndax,R,train\nlug,B,test\n")
    model = ["--model", str(Path(__file__).parent / "experiments" / "lexicon.py")]
    both = ["compare", str(path), *model, "--split", "train", "--test", str(path), "--seeds", "1"]
    for command in (["train", str(path), *model], both):
        assert main(command) == 2 and "must not be mixed" in capsys.readouterr().err
    assert main([*both, "--test-split", "test", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["priors"]["crp"]["seen_items"] == 0
    with pytest.raises(InputError, match="must not be mixed"):
        plan_cells({"corpora": ["all.csv"]}, tmp_path)


def test_a_run_holds_no_path_that_was_not_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("a b")
    crpgram.train("a.txt", Walk, out="run", **QUICK)
    assert tmp_path.name not in Path("run/run.json").read_text()


def test_an_input_that_cannot_be_answered_gets_a_note_and_stops_no_other():
    fit = crpgram.train(FIELD / "ok.tagged", **QUICK)
    first, long, last = fit.predict_all(["A door", "a " * 100_000, "A door"])
    assert first.items() == last.items() != [] == long.items() and "limit" in long.notes[0]


def test_redirected_output_is_utf_8():
    command = [sys.executable, "-m", "crpgram", "inspect", FIELD / "hindi.txt"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "किताब".encode() in subprocess.check_output(command, env=environment)


class Walk:
    """Calls `EVENTS[n]` in sweep n."""

    def init(self, data, rng):
        return []

    def sweep(self, state, rng, temperature):
        state.append(rng.random())
        EVENTS.pop(len(state), list)()

    def log_joint(self, state):
        return -state[-1]

    def statistics(self, state):
        return {"=1+1": 0.0}


EVENTS = {}


def test_a_statistics_name_is_no_formula(tmp_path):
    crpgram.train(["a"], Walk, **QUICK).traces().to_csv(tmp_path / "traces.csv")
    assert "'=1+1" in next(csv.reader((tmp_path / "traces.csv").read_text().splitlines()))


class Spawner(Walk):
    def sweep(self, state, rng, temperature):
        state.append(rng.spawn(1)[0].random())


def test_a_resumed_chain_spawns_the_generators_that_an_unbroken_one_would(tmp_path):
    whole = crpgram.train(["a"], Spawner, sweeps=6, seed=3).traces()["log_joint"]
    crpgram.train(["a"], Spawner, sweeps=3, seed=3, out=tmp_path)
    assert (crpgram.load(tmp_path, Spawner).resume(6).traces()["log_joint"] == whole).all()


class Stuck(Walk):
    def log_joint(self, state):
        return -state[0]

    def statistics(self, state):
        return {"N/N": 1.0, "N_N": 2.0}


def test_chains_stuck_at_different_constants_are_flagged_and_any_name_is_exported():
    fit = crpgram.train(["a"], Stuck, sweeps=20)
    assert fit.summary()["rhat"]["log_joint"] == float("inf") and "stuck" in fit.warnings[0]
    assert set(fit.traces().to_arviz()["posterior"].data_vars) == {"log_joint", "N_N", "N_N_"}


@pytest.fixture
def old(tmp_path):
    """The files of a finished run."""
    crpgram.train(["a"], Walk, out=tmp_path, **QUICK)
    return {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_report_goes_with_its_run_and_other_files_stay(old, tmp_path):
    crpgram.write_report(crpgram.load(tmp_path), tmp_path / "report.html")
    crpgram.train(["b"], Walk, out=tmp_path, overwrite=True, **QUICK)
    assert not (tmp_path / "report.html").exists()
    (tmp_path / "report.html").write_text("<p>my notes")
    crpgram.train(["c"], Walk, out=tmp_path, overwrite=True, **QUICK)
    assert (tmp_path / "report.html").read_text() == "<p>my notes"


def test_the_old_run_answers_until_the_new_one_has_finished(old, tmp_path):
    seen = []
    EVENTS[9] = lambda: seen.append({path: path.read_bytes() for path in old})
    crpgram.train(["a"], Walk, out=tmp_path, overwrite=True, sweeps=9, chains=1)
    assert seen == [old]
    assert crpgram.load(tmp_path).summary()["sweeps"] == 9
    assert set(tmp_path.iterdir()) == set(old)


@pytest.mark.parametrize("fault", ["model", "disk"])
def test_a_new_run_that_fails_leaves_the_old_one(fault, old, tmp_path, monkeypatch):
    def full(*given):
        raise OSError(errno.ENOSPC, "No space left on device")

    EVENTS[1] = full if fault == "model" else lambda: monkeypatch.setattr(disk, "write_draft", full)
    with pytest.raises(InputError, match=r"OSError|was to replace is intact"):
        crpgram.train(["b"], Walk, out=tmp_path, overwrite=True, **QUICK)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_a_new_run_that_is_stopped_with_an_answer_takes_over(old, tmp_path):
    EVENTS[2] = lambda: os.kill(os.getpid(), signal.SIGINT)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        crpgram.train(["b"], Walk, out=tmp_path, overwrite=True, sweeps=10**6, chains=1)
    signal.signal(signal.SIGINT, before)
    assert crpgram.load(tmp_path).corpus.items == (("b",),)
    assert len(os.listdir(tmp_path)) == 3
