import csv
import json
import math
import warnings
from pathlib import Path

import pytest

import crpgram
from crpgram.cli import main
from crpgram.experiments import workers
from crpgram.experiments.cells import Recipe, try_split
from crpgram.experiments.holdout import make_splits, pool
from crpgram.experiments.plan import plan_cells
from crpgram.experiments.sheet import read_sheet
from crpgram.fit import made_from, parts_of

HEAD = 'corpora = [{ train = "train.txt", test = "test.txt" }]\nmodels = ["lexicon.py"]\n'


def run(folder, text, jobs=1):
    (folder / "grid.toml").write_text(text)
    return crpgram.sweep(folder / "grid.toml", folder / "grid.csv", jobs=jobs)


@pytest.fixture
def ran(monkeypatch):
    """The seeds of the cells that were run."""
    seeds, run_cell = [], workers.run_cell
    monkeypatch.setattr(workers, "run_cell", lambda p, r: seeds.append(r.seed) or run_cell(p, r))
    return seeds


def test_a_row_for_each_combination(folder):
    text = 'priors = ["crp", "fixed"]\nseeds = [0, 1]\n[vary]\nconcentration = [2.0, 30.0]'
    rows = run(folder, HEAD + text)
    assert rows == read_sheet(folder / "grid.csv")
    assert len(rows) == 8
    for row in rows:
        alpha = row["concentration"]
        expected = (10 + alpha / 4) / (10 + alpha) if row["prior"] == "crp" else 0.25
        assert row["log_likelihood_per_item"] == pytest.approx(math.log(expected))
    assert str(rows).splitlines()[3].split()[:3] == ["prior", "concentration", "cells"]


def test_a_learning_curve_rises(folder):
    small, large = run(folder, HEAD + "sizes = [3, 30]")
    assert small["log_likelihood"] < large["log_likelihood"]


def test_a_grid_s_paired_differences_are_those_of_compare_and_outlast_it(folder, ran):
    (folder / "test.txt").write_text("IN: dax OUT: R\nIN: lug OUT: B\nIN: zup OUT: Y\n")
    grid = run(folder, HEAD + 'priors = ["crp", "fixed"]\nsizes = [3, 30]\nseeds = [0, 1]')
    small, whole = grid.differences()
    paths = folder / "train.txt", folder / "lexicon.py"
    (gap,) = crpgram.compare(*paths, test=folder / "test.txt", seeds=2)["differences"]
    found = [whole[f"log_likelihood_per_item_{end}"] for end in ("low", "high")]
    assert found == pytest.approx(gap["log_likelihood_per_item"]["interval"])
    assert (small["size"], whole["priors"]) == (3, "crp - fixed")
    assert read_sheet(folder / "grid.csv").differences() == [small, whole]
    assert "Paired differences" in str(grid) and "model lexicon.py" in str(grid)


def test_each_seed_s_folds_are_paired_item_by_item():
    pairs = [(f"w{n}", "RGBY"[n % 3]) for n in range(9)]
    fit = crpgram.start(pairs, Path(__file__).with_name("lexicon.py"))
    name, settings, source = made_from(fit)
    for seed in (0, 1):
        splits = make_splits(parts_of(fit)[0], fit.corpus, None, 3, seed)
        parts = [try_split(Recipe(name, settings, None, seed), source, own, 1) for own in splits]
        assert pool(parts, splits).scores.by_item.right.tolist() == [0, 0, 1] * 3


def test_from_python_a_grid_takes_ranges_and_functions_and_keeps_traces(folder, ran):
    def sweep(rate):
        schedules = ["none", lambda sweep: max(1, 3 - rate * sweep)]
        keys = {"corpora": [str(folder / "train.txt")], "models": [str(folder / "lexicon.py")]}
        keys |= {"schedules": schedules, "seeds": range(2), "traces": True}
        return crpgram.sweep(keys, folder / "grid.csv", jobs=1)

    with warnings.catch_warnings(action="ignore"):
        grid, again, other = sweep(1), sweep(1), sweep(2)
    assert len(ran) == 6 and grid.traces() == again.traces() != other.traces()
    assert grid.traces()[-12]["schedule"] == "function 2" and grid.traces()[-12]["temperature"] == 3
    figure = crpgram.figures(grid)["traces"]
    assert len(figure.axes[1].lines) == 2 and figure._repr_png_().startswith(b"\x89PNG")


def test_a_rerun_does_only_what_is_new(folder, ran):
    first = run(folder, HEAD + "seeds = [0, 1]")
    second = run(folder, HEAD + "seeds = [2, 0, 1]")
    assert ran == [0, 1, 2]
    assert second[1:] == first


@pytest.mark.parametrize(("name", "line"), [("test.txt", "IN: dax OUT: B"), ("lexicon.py", "#")])
def test_a_changed_file_is_run_again_and_the_old_rows_are_kept(folder, ran, name, line):
    first, original = run(folder, HEAD), (folder / name).read_text()
    (folder / name).write_text(f"{original}{line}\n")
    with pytest.warns(crpgram.CrpgramWarning, match="moved to"):
        run(folder, HEAD)
    assert read_sheet(folder / "grid.old.csv") == first
    (folder / name).write_text(original)
    with pytest.warns(crpgram.CrpgramWarning, match="moved to"):
        assert run(folder, HEAD) == first
    assert ran == [0, 0]


def test_cells_are_run_again_after_an_edit_to_an_imported_module_or_to_crpgram(folder, monkeypatch):
    code = (folder / "lexicon.py").read_text().replace("0.25", "grid_base.CHANCE")
    (folder / "lexicon.py").write_text(f"import grid_base\n{code}")
    with warnings.catch_warnings(action="ignore"):
        for chance in (0.25, 0.125):
            (folder / "grid_base.py").write_text(f"CHANCE = {chance}")
            (row,) = run(folder, HEAD + 'priors = ["fixed"]')
            assert row["log_likelihood_per_item"] == pytest.approx(math.log(chance))
        monkeypatch.setattr("crpgram.experiments.cells.source_digest", lambda: "upgraded")
        assert run(folder, HEAD + 'priors = ["fixed"]')[0]["cell"] != row["cell"]


def test_a_setting_names_a_file_from_the_grid_s_folder(tmp_path, monkeypatch):
    (tmp_path / "grid").mkdir()
    (tmp_path / "grid" / "raw.txt").write_text("the dog\nthe cat\n")
    (tmp_path / "grid" / "tags.txt").write_text("the D\ndog N\ncat N\n")
    monkeypatch.chdir(tmp_path)
    keys = {"corpora": ["raw.txt"], "settings": {"dictionary": "tags.txt"}}
    assert plan_cells(keys, tmp_path / "grid")[0].factors["model"] == "hmm"


def test_a_failed_cell_is_recorded_and_tried_again(folder, ran):
    for _ in range(2):
        with pytest.warns(crpgram.CrpgramWarning, match="1 of 2 cells failed"):
            failed, fine = run(folder, HEAD + '[vary]\ntrouble = ["raise", "none"]')
    assert (failed["status"], fine["status"], len(ran)) == ("failed", "ok", 3)
    assert failed["error"].startswith("lexicon.py, line ")
    assert "out of order" in failed["error"]


def test_a_cell_that_kills_its_process_fails_alone(folder):
    with pytest.warns(crpgram.CrpgramWarning, match="process died"):
        rows = run(folder, HEAD + '[vary]\ntrouble = ["a", "exit", "b", "c"]', jobs=2)
    assert [row["status"] for row in rows] == ["ok", "failed", "ok", "ok"]


def test_text_that_looks_like_a_formula_stays_text(folder):
    texts = ["=1+1", "+a", "-a", "@a", " =a", "'a", 'a,"b"']
    rows = run(folder, f"{HEAD}[vary]\ntrouble = {json.dumps(texts)}")
    written = list(csv.DictReader((folder / "grid.csv").read_text().splitlines()))
    assert [row["trouble"] for row in written] == [f"'{text}" for text in texts[:-1]] + texts[-1:]
    assert float(written[0]["log_likelihood"]) < 0
    assert read_sheet(folder / "grid.csv") == rows


def test_another_file_is_not_overwritten(folder):
    (folder / "grid.csv").write_text("input,output\ndax,R\n")
    with pytest.raises(crpgram.InputError, match="does not hold the results of a grid"):
        run(folder, HEAD)
    assert (folder / "grid.csv").read_text() == "input,output\ndax,R\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = [1]", "line 3: unknown setting 'seed'; did you mean 'seeds'"),
        ("seeds = 3", "line 3: seeds must be a list"),
        ("seeds = [1, 1]", "the same seed is listed twice"),
        ('schedules = ["lineer"]', "line 3: unknown schedule 'lineer'; did you mean 'linear'"),
        ("[vary]\nconcentraton = [1.0]", "line 4: .* did you mean 'concentration'"),
        ("[vary]\nconcentration = 1.0", "line 4: vary.concentration must be a list"),
        ('[vary]\nprior = ["crp"]', "list these as 'priors'"),
        ("folds = 3", "cannot use folds"),
    ],
)
def test_mistakes_are_refused_before_any_training(folder, ran, text, message):
    with pytest.raises(crpgram.InputError, match=f"grid.toml.*{message}"):
        run(folder, HEAD + text)
    assert not ran


def test_the_command_writes_beside_the_experiment(folder, capsys):
    (folder / "grid.toml").write_text('corpora = ["train.txt"]\nmodels = ["lexicon.py"]\nfolds = 2')
    assert main(["sweep", str(folder / "grid.toml"), "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["items"] == 30
    assert [row] == read_sheet(folder / "grid.csv")


def test_a_crashing_cell_is_never_run_again_in_the_caller(folder, ran):
    for jobs in (2, 1):
        with pytest.warns(crpgram.CrpgramWarning, match="process died"):
            rows = run(folder, HEAD + '[vary]\ntrouble = ["exit"]', jobs=jobs)
    assert not ran
    assert read_sheet(folder / "grid.csv") == rows


def test_a_second_sweep_on_one_file_is_refused(folder, monkeypatch):
    def run_rival(*cell):
        monkeypatch.undo()
        with pytest.raises(crpgram.InputError, match="another sweep"):
            run(folder, HEAD + "seeds = [5]")
        return workers.run_cell(*cell)

    monkeypatch.setattr(workers, "run_cell", run_rival)
    assert run(folder, HEAD) == read_sheet(folder / "grid.csv")


def test_what_the_user_wrote_in_the_file_stays(folder):
    def cells(name):
        return list(csv.DictReader((folder / name).read_text().splitlines()))

    run(folder, HEAD + "seeds = [0, 1]")
    lines = (folder / "grid.csv").read_text().splitlines()
    lines.append("mean" + "," * lines[0].count(","))
    notes = zip(("note,later", "007,", "=A1,", ","), lines, strict=True)
    (folder / "grid.csv").write_text("".join(f"{note},{line}\n" for note, line in notes))
    with pytest.warns(crpgram.CrpgramWarning, match="2 row.* moved to"):
        rows = run(folder, HEAD + "seeds = [0, 2]")
    assert [(row["note"], row["later"]) for row in cells("grid.csv")] == [("007", ""), ("", "")]
    assert cells("grid.old.csv")[1]["corpus"] == "mean"
    assert read_sheet(folder / "grid.csv") == rows
    with pytest.warns(crpgram.CrpgramWarning, match="moved to"):
        run(folder, HEAD + "seeds = [1]")
    assert cells("grid.csv")[0]["note"] == "=A1"


def test_no_formula_starts_after_a_semicolon(folder):
    rows = run(folder, HEAD + """[vary]\ntrouble = ["a;=1;'b; c"]""")
    assert "a;'=1;''b; c" in (folder / "grid.csv").read_text()
    assert read_sheet(folder / "grid.csv") == rows
