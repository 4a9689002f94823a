import base64
import json
import os
import re
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import crpgram
from crpgram.cli import main
from crpgram.corpus.kinds import Instructions, Node, Pair
from crpgram.display.trees import Outline, Step, as_html, as_text
from crpgram.experiments.results import RESULT_COLUMNS
from crpgram.report import dots, plots
from crpgram.report.accuracy import Results

MODEL = str(Path(__file__).parents[1] / "experiments" / "lexicon.py")
MARKUP = '<script>x</script><b/id="x">&amp;$_^$'
CORPUS = Instructions((Pair((MARKUP,), ("R",)), Pair(("lug",), ("G",))) * 5, MARKUP)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def checked(html):
    """The page, once it is seen to hold the corpus's text as text, and to need no other file."""
    page = Page(html)
    assert MARKUP in page.text
    assert not {"script", "b", "link", "a"} & {tag for tag, _ in page.elements}
    for tag, attributes in page.elements:
        if tag == "img":
            kind, image = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            assert b"<svg" in base64.b64decode(image)
    return page


def reported(source, *options):
    assert main(["report", str(source), *options]) == 0
    path = source / "report.html" if source.is_dir() else source.with_suffix(".html")
    page = checked(path.read_text("utf-8"))
    assert "img" in dict(page.elements)
    return page


def test_the_page_of_a_run(tmp_path):
    crpgram.train(CORPUS, MODEL, out=tmp_path / "run")
    page = reported(tmp_path / "run", "--model", MODEL, "--traces", str(tmp_path / "traces.csv"))
    for heading in ("Grammar", "Predictions", "Derivations", "Traces", "Settings"):
        assert heading in page.text
    styles = {a["title"]: a["style"] for _, a in page.elements if a.get("class") == "dot"}
    assert styles["R"] == f"background: {dots.NAMED['red']}"
    assert len((tmp_path / "traces.csv").read_text().splitlines()) == 1 + 2 * 12


def test_a_page_opens_with_accuracy_and_errors_and_lists_every_query(tmp_path):
    queries = (*(Pair((f"new{n}",), ("B",)) for n in range(40)), Pair(("lug",), ("Y",)))
    fit = crpgram.train(Instructions(CORPUS.items, queries=queries), MODEL)
    crpgram.write_report(fit, tmp_path / "page.html")
    text = checked((tmp_path / "page.html").read_text("utf-8")).text
    accuracy, rest = text.split("Errors")
    errors, rest = rest.split("Grammar")
    assert (
        "training101.00010" in accuracy and "test410.97640" in accuracy and "unseen401" in accuracy
    )
    assert "1 of 41 test items has an error" in errors and "lug0.875" in errors
    assert "new0" not in errors and all(f"new{n}0.250" in rest for n in range(40))
    crpgram.write_report(fit, tmp_path / "page.html", test=[("lug", "G"), ("lug", "R")])
    assert "test20.5001" in Page((tmp_path / "page.html").read_text("utf-8")).text


STEPS = [Step(0, "a", ("x",)), Step(1, "<b>", ("",)), Step(2, "c", ("",)), Step(1, "d", ("",))]


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (Node("a", (Node("<b>", ("c",)), "d")), "(a (<b> c) d)"),
        (Outline([Step(*step[:2]) for step in STEPS]), "a\n|-- <b>\n|   `-- c\n`-- d"),
        (Outline(STEPS, ("node", "w")), "  node   w\n  a      x\n    <b>\n      c\n    d"),
    ],
)
def test_each_kind_of_tree_is_drawn_for_the_terminal_and_for_a_page(tree, text):
    assert as_text([tree, "note"]) == f"{text}\nnote"
    drawn = re.sub(r'<div class="faint">x|</?(div|ul)[^>]*>', "", as_html([tree, "note"]))
    assert drawn == "<li>a<li>&lt;b&gt;<li>c</li></li><li>d</li></li><pre>note</pre>"


def test_traces_shade_a_subset_and_plot_scores_against_gold():
    traces = crpgram.train(CORPUS, MODEL).traces()
    traces["items"] = np.tile([4] * 5 + [10] * 7, (2, 1))
    traces["token_f"] = np.tile(np.linspace(0, 1, 12), (2, 1))
    figures = plots.plots_of_run(traces, 10)
    (shade,) = figures["traces"].axes[0].patches
    assert shade.get_window_extent().transformed(
        shade.axes.transData.inverted()
    ).x1 == pytest.approx(5.5)
    assert figures["scores"].axes[0].lines[0].get_ydata()[-1] == 1


def test_a_page_marks_where_two_terms_differ_however_they_are_spaced():
    results = Results(crpgram.train([("a", "f(x)")], MODEL), None)
    assert results._output("f(g(a), b)", "f ( g ( c ) , b )") == "f(g(<mark>a</mark>), b)"
    assert results._output("a", "b") == "<mark>a</mark>"


def test_a_run_whose_code_is_not_named_still_has_a_page(tmp_path):
    crpgram.train(CORPUS, MODEL, out=tmp_path / "run")
    assert "never run unasked" in reported(tmp_path / "run").text


def test_the_page_of_a_comparison_survives_json(tmp_path):
    result = crpgram.compare(CORPUS, MODEL, folds=2, seeds=2)
    result["priors"]["fixed"]["log_likelihood"] = None  # how JSON holds minus infinity
    result["differences"][0]["accuracy"]["standard_error"] = None
    (tmp_path / "result.json").write_text(json.dumps(result))
    page = reported(tmp_path / "result.json")
    assert result.verdicts()[0] in page.text
    assert "-inf" in page.text


def test_the_page_and_curves_of_a_grid(tmp_path):
    (tmp_path / "pairs.txt").write_text("IN: dax OUT: R\n" * 8)
    experiment = {
        "corpora": [{"train": str(tmp_path / "pairs.txt"), "test": str(tmp_path / "pairs.txt")}],
        "models": [MODEL],
        "sizes": [1, 4],
        "vary": {"trouble": [MARKUP, "raise"]},
    }
    with warnings.catch_warnings(action="ignore"):
        grid = crpgram.sweep(experiment, tmp_path / "grid.csv", jobs=1)
    assert "out of order" in reported(tmp_path / "grid.csv").text
    checked(grid._repr_html_())
    curve = crpgram.figures(grid)["log_likelihood_per_item"].axes[0].lines[0]
    assert list(curve.get_xdata()) == [1, 4]
    assert list(curve.get_ydata()) == [row["log_likelihood_per_item"] for row in grid[:2]]


def test_notebook_displays():
    fit = crpgram.start(CORPUS, MODEL)
    assert "0 of 12 sweeps" in fit._repr_html_()
    checked(fit.resume()._repr_html_())
    checked(crpgram.compare(CORPUS, MODEL, folds=2, seeds=1)._repr_html_())


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "{", '{"priors": {}}', '{"priors": 3}'])
def test_other_files_are_refused(tmp_path, capsys, text):
    (tmp_path / "other").write_text(text)
    assert main(["report", str(tmp_path / "other")]) == 2
    assert "other" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--out", "--traces"])
def test_only_crpgram_s_own_output_is_replaced_unasked(tmp_path, capsys, option, monkeypatch):
    monkeypatch.setattr("crpgram.report.pages.figures", lambda result: {})
    crpgram.train(CORPUS, MODEL, out=tmp_path / "run")
    (mine := tmp_path / "notes.html").write_text("<!doctype html>mine")
    command = ["report", str(tmp_path / "run"), option, str(mine)]
    assert main(command) == 2 and "--overwrite" in capsys.readouterr().err
    assert mine.read_text() == "<!doctype html>mine"
    assert main([*command, "--overwrite"]) == main(command) == 0
    assert "mine" not in mine.read_text()


def test_a_report_ignores_the_user_s_matplotlib_settings_and_leaves_text_as_text(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True")
    released = [name for name in RESULT_COLUMNS if "seen" not in name]  # as 0.2 wrote a grid
    header = ",".join(["corpus,model,prior,schedule,size,seed", *released])
    rows = (f"a,b,{prior},,,0,ok,1,accuracy,1.0,,,,,,,{prior}" for prior in "词x")
    (tmp_path / "a.csv").write_text("\n".join([header, *rows]), "utf-8")
    command = [sys.executable, "-m", "crpgram", "report", tmp_path / "a.csv"]
    settings = {"MATPLOTLIBRC": str(tmp_path), "MPLBACKEND": "inline-elsewhere"}
    subprocess.run(command, env=os.environ | settings, check=True)
    image = re.search(r"base64,([^\"]+)", (tmp_path / "a.html").read_text("utf-8"))[1]
    assert "词</text>" in base64.b64decode(image).decode()


def test_symbols_are_colours_only_if_all_are():
    assert dots.palette(["RED", "b", "pool-#12AB9f"]) == {
        "RED": dots.NAMED["red"],
        "b": dots.NAMED["blue"],
        "pool-#12AB9f": "#12ab9f",
    }
    assert dots.palette(["L", "R"]) == {}
