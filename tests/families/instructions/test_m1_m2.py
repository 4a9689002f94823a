"""M1 and M2 against an independent enumeration of the paper's models."""

from pathlib import Path

import pytest

import crpgram
from crpgram.cli import main
from crpgram.families.instructions.exact import enumerating as exact
from tests.thorough import thorough

STIMULI = Path(__file__).parents[3] / "corpora" / "lake2019"
EXACT = {
    ("m1", "stage1"): {("zup fep", "Y Y Y"): 92.81},
    ("m1", "stage2"): {("zup blicket lug", "Y B Y"): 74.42, ("dax blicket zup", "R Y R"): 74.42},
    ("m1", "stage3"): {("zup kiki dax", "R Y"): 84.92, ("wif kiki zup", "Y G"): 84.92},
    ("m2", "exclusivity0"): {("zup", "B"): 84.7},
    ("m2", "exclusivity2"): {("zup", "B"): 57.4, ("zup", "R"): 40.3, ("zup", "B B"): 0.6},
}


def start(model, name, **options):
    return crpgram.start(STIMULI / f"{name}.txt", model, **options)


@pytest.mark.parametrize(
    ("model", "name"),
    [thorough(*case) if case[1] in ("stage2", "stage3") else case for case in EXACT],
)
def test_default_sampling_is_within_a_point_of_exact(model, name):
    fit = start(model, name).resume(jobs=1)
    for (query, output), percent in EXACT[model, name].items():
        assert 100 * fit.predict(query).prob(output) == pytest.approx(percent, abs=1)


def test_enumeration():
    assert start("m1", "stage1").exact().predict("zup fep").prob("Y Y Y") == pytest.approx(
        EXACT["m1", "stage1"]["zup fep", "Y Y Y"] / 100, abs=5e-5
    )


@pytest.mark.parametrize("prior", ["fixed", "crp"])
@pytest.mark.parametrize(("model", "name"), [("m1", "stage4"), ("m2", "concatenation-long")])
def test_the_most_probable_answers_are_the_paper_s(model, name, prior):
    fit = start(model, name, prior=prior, sweeps=150).resume(jobs=1)
    assert fit.evaluate(STIMULI / f"{name}.txt").accuracy == 1


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
@pytest.mark.parametrize("model", ["m1", "m2"])
def test_the_cache_favours_a_colour_in_use(model, tmp_path):
    def red(prior):
        run, study = str(tmp_path / prior), str(STIMULI / "exclusivity2.txt")
        options = ["--model", model, "--prior", prior, "--sweeps", "200", "--out", run]
        assert main(["train", study, *options]) == 0
        fit = crpgram.load(run)
        assert fit.summary()["prior"] == prior
        return fit.predict("zup").prob("R")

    assert red("crp") > red("fixed") + 0.02


@pytest.mark.parametrize(("model", "name"), [("m1", "stage4"), ("instructions", "stage1")])
def test_enumeration_refuses_a_large_space_early(model, name, monkeypatch):
    told = []

    class CountedStory(exact.Story):
        def __init__(self, *arguments):
            told.append(None)
            super().__init__(*arguments)

    monkeypatch.setattr(exact, "Story", CountedStory)
    with pytest.raises(crpgram.InputError, match="too many grammars to enumerate"):
        start(model, name).exact()
    assert len(told) < exact.MOST_PATHS / 20
