import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import crpgram
from crpgram.cli import main
from crpgram.corpus.kinds import Episodes, Instructions, Pair
from crpgram.experiments.cells import try_split
from crpgram.experiments.effort import affordable_seeds
from crpgram.experiments.holdout import gather_warnings, make_splits, subsample
from crpgram.experiments.paired import bayes_factor, paired_difference, verdict
from crpgram.experiments.results import Comparison
from crpgram.fit import parts_of
from crpgram.inference.evidence import Evidence
from crpgram.inference.posterior import Evaluation, ItemScores

NAMES = ("crp", "fixed")
NUMBERED = Instructions(tuple(Pair((f"w{n}",), ("R",)) for n in range(23)))
MODEL = parts_of(crpgram.start(NUMBERED, Path(__file__).with_name("lexicon.py")))[0]


def scores(logs, right=None, out_of=None):
    ones = np.ones(len(logs))
    columns = (np.array(logs), ones if right is None else right, ones if out_of is None else out_of)
    return Evaluation("accuracy", ItemScores(*columns))


def judged(first, second):
    return verdict(paired_difference(NAMES, first, second), "accuracy", first["items"])


def test_the_command_scores_each_prior_as_evaluate_does(folder, capsys):
    paths = [str(folder / name) for name in ("train.txt", "test.txt", "lexicon.py")]
    assert main(["compare", paths[0], "--test", paths[1], "--model", paths[2], "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    for prior, probability in (("crp", 10.25 / 11), ("fixed", 0.25)):
        alone = crpgram.train(paths[0], paths[2], prior=prior).evaluate(paths[1])
        assert alone.items() <= result["priors"][prior]["by_seed"][0].items()
        assert alone["log_likelihood"] == pytest.approx(12 * math.log(probability))
    assert result["priors"]["crp"]["grammar_size"] == 3
    assert "crp predicts held-out items better than fixed, by 1.32" in result["verdict"]


def test_folds_score_every_item_once_and_unseen(folder):
    result = crpgram.compare(NUMBERED, folder / "lexicon.py", folds=3, seeds=1)
    assert result["priors"]["crp"]["items"] == 23
    assert result["priors"]["crp"]["log_likelihood"] == pytest.approx(23 * math.log(0.25))
    assert result.verdicts() == ["no difference between crp and fixed beyond 0.1 nat an item"]
    assert "3 folds" in str(result)


def test_the_verdict_says_when_the_runs_are_in_doubt(folder):
    with pytest.warns(crpgram.CrpgramWarning, match="too short"):
        result = crpgram.compare(NUMBERED, folder / "lexicon.py", folds=2, sweeps=3, seeds=1)
    assert "did not settle under crp and fixed" in result.verdict


def test_the_default_test_is_the_queries_or_else_five_folds():
    splits = make_splits(MODEL, NUMBERED, None, None, 0)
    assert len(splits) == 5
    assert sorted(pair for split in splits for pair in split.test) == sorted(NUMBERED)
    assert all(sorted([*split.train, *split.test]) == sorted(NUMBERED) for split in splits)
    episode = Instructions(NUMBERED.items[:20], queries=NUMBERED.items[20:])
    ((train, test, _),) = make_splits(MODEL, episode, None, None, 0)
    assert (train.items, test.items) == (episode.items, episode.queries)


def test_repeats_of_an_input_share_a_fold(folder):
    result = crpgram.compare(folder / "train.txt", folder / "lexicon.py", seeds=1)
    crp = result["priors"]["crp"]
    assert (result["folds"], crp["seen_items"], crp["unseen"]["items"]) == (3, 0, 30)
    assert crp["log_likelihood"] == pytest.approx(30 * math.log(0.25))
    assert result.verdict.startswith("no difference") and "27 repeats" in result.verdict


def test_folds_train_alike_however_often_the_items_are_repeated():
    repeated = Instructions(NUMBERED.items + NUMBERED.items[3:9] * 2)
    once, often = (make_splits(MODEL, corpus, None, None, 0) for corpus in (NUMBERED, repeated))
    assert [split.train for split in once] == [split.train for split in often]
    assert sum(len(split.test) for split in often) == len(repeated)


def test_lines_that_differ_in_their_spaces_alone_are_one_input_to_a_segmenter():
    fit = crpgram.start(["a b", "ab", "c d", "cd"], "segmenter")
    splits = make_splits(parts_of(fit)[0], fit.corpus, None, None, 0)
    assert sorted(len({*map("".join, split.test)}) for split in splits) == [1, 1]


def test_repeating_the_test_items_does_not_shrink_the_error(rng):
    def gap(times):
        both = [scores(np.tile(logs, times), np.tile(logs > 0, times)) for logs in drawn]
        both[0].inputs = [*range(6)] * times
        return paired_difference(NAMES, *both)

    drawn = rng.normal(size=(2, 6))
    for key in ("log_likelihood_per_item", "accuracy"):
        assert gap(20)[key]["interval"] == pytest.approx(gap(1)[key]["interval"])


def test_priors_that_agree_on_every_item_may_still_differ_on_others():
    same = scores(np.zeros(30))
    low, high = paired_difference(NAMES, same, same)["accuracy"]["interval"]
    assert -low == high and (1 - high) ** 30 == pytest.approx(0.05)


def test_seen_items_are_counted_and_the_others_scored_wherever_scores_are_shown(folder, capsys):
    study, model = folder / "episode.txt", str(folder / "lexicon.py")
    study.write_text("*SUPPORT*\nIN: dax OUT: R\n*QUERY*\nIN: dax OUT: R\nIN: zup OUT: Y\n")
    assert main(["train", str(study), "--model", model, "--out", str(folder / "run")]) == 0
    printed = capsys.readouterr().out
    assert "did not see" not in printed and "unseen accuracy: 0.0000" in printed
    fit = crpgram.load(folder / "run", model)
    found = fit.evaluate(study)
    assert (found.accuracy, found.seen_items, found.warnings) == (0.5, 1, [])
    assert found.unseen.items() >= {"items": 1, "log_likelihood": math.log(0.25)}.items()
    assert fit.evaluate([("dax", "R")]).unseen is None
    assert fit.evaluate(study, in_sequence=True).unseen.accuracy == 0
    crpgram.write_report(fit, folder / "page.html")
    page = (folder / "page.html").read_text("utf-8")
    assert "1 of the 2 test inputs also occur in training" in page and "held-out" not in page
    assert "unseen accuracy" in str(crpgram.compare(study, model, seeds=1))
    grid = crpgram.sweep({"corpora": [str(study)], "models": [model]}, jobs=1)
    assert (grid[0]["seen_items"], grid[0]["unseen_score"]) == (1, 0)
    assert "unseen accuracy" in str(grid) and "lexicon.py" in str(grid)


def test_an_interrupted_comparison_carries_on_and_logs_its_progress(folder, monkeypatch, capsys):
    def stopping(*given):
        tried.append(given)
        if len(tried) == 4:
            raise KeyboardInterrupt
        return try_split(*given)

    arguments, tried = (NUMBERED, folder / "lexicon.py"), []
    unbroken = crpgram.compare(*arguments, seeds=1, folds=3)
    monkeypatch.setattr("crpgram.experiments.comparison.try_split", stopping)
    monkeypatch.setattr("crpgram.experiments.comparison.writable_home", lambda: folder)
    monkeypatch.setattr("crpgram.experiments.journal.QUIET", -1)
    with pytest.raises(KeyboardInterrupt):
        crpgram.compare(*arguments, seeds=1, folds=3)
    assert "3 of 6 cells done; about" in capsys.readouterr().err
    assert crpgram.compare(*arguments, seeds=1, folds=3) == unbroken
    assert len(tried) == 7 and not list(folder.glob("*.jsonl"))


def test_baselines_stand_beside_the_model_and_its_loss_is_told(folder):
    study = [("go to the hall", "R"), ("go to bed", "G"), ("sleep", "G")]
    test = [("run to the hall", "R"), ("walk to bed", "G"), ("go to the bed", "Y")]
    result = crpgram.compare(study, folder / "lexicon.py", test=test[:2], seeds=1)
    assert result["priors"]["crp"]["baselines"] == {"nearest": 1, "commonest": 0.5}
    assert "crp loses to the nearest" in result.verdict
    scores = crpgram.train(study, folder / "lexicon.py").evaluate([*test, study[2]])
    assert scores.baselines["nearest"] == 3 / 4 and scores.unseen.baselines["nearest"] == 2 / 3


def test_items_and_answers_come_as_rows_that_stay_text(folder, capsys):
    run, model, rows = str(folder / "run"), str(folder / "lexicon.py"), folder / "rows.csv"
    fit = crpgram.train([("=1", "R")], model, out=run)
    known, new = fit.records([("=1", "R"), ("zup", "Y")])
    assert list(known.values())[:6] == ["=1", "R", "R", 0.625, True, True]
    assert (new["seen"], new["is_right"], new["log_likelihood"]) == (False, False, math.log(0.25))
    asking = ["predict", run, "=1", "--model", model, "--csv", str(rows)]
    assert main(asking) == main(asking) == 0
    assert rows.read_text().splitlines()[1] == "'=1,1,R,0.625,"
    scoring = ["evaluate", run, str(folder / "test.txt"), "--model", model, "--csv", str(rows)]
    assert (main(scoring), main([*scoring, "--overwrite"])) == (2, 0)
    assert len(rows.read_text().splitlines()) == 13


def test_an_evaluation_carries_the_warnings_of_its_run(folder):
    fit = crpgram.start(NUMBERED, folder / "lexicon.py")
    next(fit.sweeps())
    assert "has not finished" in fit.evaluate(NUMBERED).warnings[0]


def test_queries_are_not_answered_from_another_episode():
    first, second = (
        Instructions(NUMBERED.items[n : n + 5], queries=NUMBERED.items[20:]) for n in (0, 5)
    )
    model = parts_of(crpgram.start(first))[0]
    for trained, test in ((first, second), (Episodes((first, second)), Episodes((second, first)))):
        with pytest.raises(crpgram.InputError, match="its own study items"):
            make_splits(model, trained, test, None, 0)


@pytest.mark.parametrize(
    ("fixed", "lead"), [(-30.0, "smoothed"), (-10.0, "fixed"), (None, "smoothed")]
)
def test_the_verdict_leads_with_the_stronger_rival(fixed, lead):
    logs = {"crp": -5.0, "fixed": fixed, "smoothed": -20.0}
    result = Comparison(
        priors={name: {"log_likelihood": log, "items": 2} for name, log in logs.items()},
        differences=[{"priors": pair, "verdict": pair} for pair in combinations(logs, 2)],
    )
    assert result.verdicts()[0] == ("crp", lead)


def test_several_episodes_are_scored_on_their_queries():
    episodes = Episodes((Instructions(NUMBERED.items[:20], queries=NUMBERED.items[20:]),) * 2)
    ((train, test, _),) = make_splits(parts_of(crpgram.start(episodes))[0], episodes, None, None, 0)
    assert train == episodes
    assert [len(episode) for episode in test] == [3, 3]
    with pytest.raises(crpgram.InputError, match="cannot make folds"):
        make_splits(MODEL, episodes, None, 2, 0)


def test_a_warning_that_folds_share_is_given_once():
    runs = [(1, ["it gets 12% of 'a b'"]), (2, ["it gets 7.5% of 'c'", "it is short"]), (3, [])]
    assert gather_warnings("fold", runs) == [
        "fold 1: it gets 12% of 'a b' (likewise in 1 more fold)",
        "fold 2: it is short",
    ]


def test_larger_samples_hold_smaller_ones():
    assert set(subsample(NUMBERED, 5, 1)) < set(subsample(NUMBERED, 9, 1))
    assert set(subsample(NUMBERED, 5, 1)) != set(subsample(NUMBERED, 5, 2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"priors": "crp"}, "two or more different priors"),
        ({"priors": "crp,crp"}, "two or more different priors"),
        ({"priors": "crp,fixd"}, "did you mean 'fixed'"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 24}, "cannot make 24 folds"),
        ({"folds": 2, "test": NUMBERED}, "not both"),
        ({"evidence": True}, "cannot estimate its evidence"),
    ],
)
def test_bad_comparisons_are_refused(folder, options, cause):
    with pytest.raises(crpgram.InputError, match=cause):
        crpgram.compare(NUMBERED, folder / "lexicon.py", **options)


def test_pairing_finds_a_difference_that_the_spread_of_items_would_hide(rng):
    logs = rng.normal(-50, 20, 40)
    gains = rng.normal(0.5, 0.2, 40)
    gap = paired_difference(NAMES, scores(logs), scores(logs + gains))["log_likelihood_per_item"]
    assert gap["difference"] == pytest.approx(-gains.mean())
    assert gap["standard_error"] == pytest.approx(gains.std(ddof=1) / math.sqrt(40))
    assert gap["better"] == "fixed"


def test_equal_priors_are_called_different_about_one_time_in_twenty(rng):
    verdicts = [judged(*(scores(rng.normal(0, 3, 8)) for _ in NAMES)) for _ in range(1000)]
    assert 25 < sum(not text.startswith("no difference") for text in verdicts) < 75


def test_a_precise_but_tiny_difference_is_a_tie():
    assert judged(scores([-0.01] * 500), scores([-0.02] * 500)).startswith("no difference")


def test_a_win_that_depends_on_the_seed_is_no_win(rng):
    """Each seed moves all its items alike, so one seed alone looks decisive."""

    def wins(count):
        runs = (
            [scores(rng.normal(rng.normal(0, 2), 0.3, 30)) for _ in range(count)] for _ in NAMES
        )
        return paired_difference(NAMES, *runs)["log_likelihood_per_item"]["better"] is not None

    assert sum(wins(1) for _ in range(50)) > 40
    assert 5 < sum(wins(3) for _ in range(400)) < 36


def test_an_item_that_one_seed_calls_impossible_decides_nothing():
    sound, unlucky = scores([-1.0, -2.0, -3.0]), scores([-1.0, -math.inf, -3.0])
    gap = paired_difference(NAMES, [sound, sound], [sound, unlucky])
    assert gap["impossible_items"] == [0, 1] and gap["log_likelihood_per_item"]["better"] is None


def test_cheap_comparisons_get_several_seeds_and_costly_ones_get_one():
    sizes = (100, 20_000)
    assert [affordable_seeds(crpgram.start("errands", sweeps=n), 1) for n in sizes] == [5, 1]


def test_a_model_that_ignores_its_prior_is_told_so(folder):
    code = (folder / "lexicon.py").read_text().replace('self.prior == "fixed"', "False")
    (folder / "deaf.py").write_text(code)
    with pytest.warns(crpgram.CrpgramWarning, match="ignore its field 'prior'"):
        result = crpgram.compare(folder / "train.txt", folder / "deaf.py", folds=2, seeds=1)
    assert result.verdict.startswith("nothing was compared")


def test_one_item_shows_nothing():
    assert "that a test set of 1 can show" in judged(scores([-1.0]), scores([-9.0]))


def test_impossible_items_are_counted():
    text = judged(scores([-1.0, -2.0, -3.0]), scores([-1.0, -math.inf, -3.0]))
    assert "better than fixed, which gives 1 of them no probability" in text


def test_the_error_of_a_ratio_matches_the_bootstrap(rng):
    sizes = rng.integers(2, 60, 300)
    first, second = rng.binomial(sizes, 0.8), rng.binomial(sizes, 0.7)
    both = (scores(np.zeros(300), right, sizes) for right in (first, second))
    gap = paired_difference(NAMES, *both)["accuracy"]
    picks = rng.integers(300, size=(2000, 300))
    resampled = (first - second)[picks].sum(axis=1) / sizes[picks].sum(axis=1)
    assert gap["standard_error"] == pytest.approx(resampled.std(), rel=0.06)


def test_a_bayes_factor_needs_sound_estimates():
    high, low = Evidence(-10.0, 0.3, 32, 20.0), Evidence(-15.0, 0.4, 32, 20.0)
    expected = {"difference": 5.0, "standard_error": 0.5, "better": "crp", "reliable": True}
    assert bayes_factor(NAMES, high, low) == expected
    assert bayes_factor(NAMES, high, low._replace(effective_draws=1.2))["better"] is None
    lucky = high._replace(effective_draws=1.2)
    assert bayes_factor(NAMES, lucky, low._replace(log_evidence=-13.0))["better"] is None
    assert bayes_factor(NAMES, lucky, low._replace(log_evidence=-40.0))["better"] == "crp"
