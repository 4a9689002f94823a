import csv
import json

import numpy as np
import pytest

from crpgram import catalog
from crpgram.corpus.kinds import Instructions, Node, Pair, Text, Treebank
from crpgram.display.summaries import describe_summary
from crpgram.inference.agreement import example_inputs, measure_agreement
from crpgram.inference.diagnostics import diagnose
from crpgram.inference.structure import Unsupervised
from crpgram.inference.traces import Traces
from crpgram.inference.votes import count_votes
from crpgram.kit.scoring.taggings import Taggings
from tests.inference.toy import Ridge, Scripted, finished

CORPUS = Text((("dax",), ("lug", "fep")))
NOISE = np.random.default_rng(0).normal(size=(4, 300))
RISE = np.linspace(-1, 0, 300)
PARSE = "(S (NP (D the) (N dog)) (VP (V saw) (NP (D a) (N cat)) (PP (P in) (N town))))"
OTHER_PARSE = "(S (NP (D the) (N dog)) (VP (V saw) (NP (NP (D a) (N cat)) (PP (P in) (N town)))))"


def levels(*values):
    return np.array(values, float)[:, None]


class Raw(Scripted, Unsupervised):
    pass


def diagnosed(traces, answers="RRRR", model=Scripted, **settings):
    chains, sweeps = traces.shape
    run = finished(model(traces, answers), chains=chains, sweeps=sweeps, burn_in=0, **settings)
    found = diagnose(run, count_votes(run), CORPUS)
    json.dumps(found)
    return found


def test_a_healthy_run_draws_no_remark():
    found = diagnosed(NOISE - 50)
    assert found["warnings"] == found["notes"] == []
    assert found["rhat"]["log_joint"] == pytest.approx(1, abs=0.01)
    assert found["ess"]["log_joint"] > 900
    assert found["agreement"] == {"inputs": 2, "differing": []}


def test_a_brief_dip_of_a_short_run_is_not_a_climb():
    traces = NOISE[:, :12] - 100
    traces[3, 1:3] = -4800
    assert diagnosed(traces)["warnings"] == []


@pytest.mark.parametrize(
    "traces",
    [
        0 * NOISE - 50,
        1e-12 * NOISE - 50,
        0 * NOISE + levels(-50, -51, -52, -50),
        0.3 * NOISE + levels(-50, -51, -52, -58),
    ],
)
def test_equivalent_grammars_and_flat_traces_are_no_cause_for_alarm(traces):
    assert diagnosed(traces, stuck_gap=4.0)["warnings"] == []


def test_chains_with_different_answers_are_flagged_however_alike_their_traces():
    (warning,) = diagnosed(NOISE - 50, "RRRB")["warnings"]
    assert "different answers to 2 of 2 inputs tried, such as 'dax'" in warning


def test_induced_tags_are_compared_up_to_their_names():
    tagger = catalog.make_model({"family": "hmm"})

    def tagged(tags):
        return [Taggings(("a", "b/c", "a"), {tuple(tags): 1.0})]

    assert measure_agreement(tagger, [tagged("121"), tagged("212")]).unanimous
    assert measure_agreement(tagger, [tagged("121"), tagged("221")]).clashing == ["a b/c a"]
    assert measure_agreement(tagger, [tagged("121"), tagged("333")]).clashing == ["a b/c a"]


def test_a_stuck_chain_is_named():
    found = diagnosed(NOISE + levels(-50, -50, -90, -50), "RRBR", stuck_gap=4.0)
    (warning,) = found["warnings"]
    assert "chain 3 found a worse fit" in warning
    assert found["rhat"]["log_joint"] < 1.01


def test_a_lone_best_chain_is_unconfirmed():
    found = diagnosed(NOISE + levels(-50, -70, -90, -70), "RGBY", stuck_gap=4.0)
    assert "no other chain confirms" in found["warnings"][0]


@pytest.mark.parametrize("traces", [NOISE - 50 + 40 * RISE, NOISE[:1] - 50 - 30 * (RISE < -0.7)])
def test_a_small_climb_is_flagged_if_it_changes_an_answer(traces):
    changing = [lambda sweep: "RB"[sweep < 90]] * 4
    assert "still climbing" in diagnosed(traces, changing)["warnings"][0]
    assert diagnosed(traces)["warnings"] == []
    assert "changed none of the answers" in diagnosed(traces)["notes"][0]


def test_a_large_climb_is_always_flagged():
    assert "still climbing" in diagnosed(NOISE - 500 + 400 * RISE)["warnings"][0]


def test_vague_answers_do_not_excuse_a_stuck_chain():
    vague = [lambda sweep: sweep % 5, lambda sweep: 5 + sweep % 5]
    found = diagnosed(NOISE[:2] + levels(-50, -90), vague, stuck_gap=4.0)
    assert "chain 2 found a worse fit" in found["warnings"][0]


def test_a_parser_of_short_chains_gets_notes():
    traces = 50 * NOISE + 1000 * RISE + levels(-600_000, -600_400, -600_900, -599_800)
    found = diagnosed(traces, [PARSE, OTHER_PARSE] * 2)
    assert found["warnings"] == []
    assert "rising slowly" in " ".join(found["notes"])
    assert "average over them" in " ".join(found["notes"])


def test_chains_far_apart_that_all_vote_are_flagged():
    traces = NOISE + levels(-500, -500, -900, -500)
    assert "400 nats apart" in diagnosed(traces, [PARSE, OTHER_PARSE] * 2)["warnings"][0]


def test_chains_on_raw_text_may_differ_unless_more_of_them_are_needed():
    apart, cuts = NOISE + levels(-500, -500, -900, -500), ["a b c d", "a b cd", "ab c d", "a b c d"]
    assert len(diagnosed(apart, cuts)["warnings"]) == 2
    assert diagnosed(apart, cuts, Raw)["warnings"] == []
    assert diagnosed(apart, cuts, Raw, stuck_gap=4.0)["warnings"] == []
    assert "more chains" in diagnosed(NOISE - 50, "RGBY", Raw)["warnings"][0]
    lone = diagnosed(NOISE + levels(-50, -70, -90, -70), cuts, Raw, stuck_gap=4.0)
    assert "no other confirms" in lone["warnings"][0]


def test_short_and_impossible_runs_are_flagged():
    assert "too short" in diagnosed(NOISE[:, :3])["warnings"][0]
    assert "no probability" in diagnosed(np.where(RISE < -0.9, -np.inf, NOISE))["warnings"][0]


def test_the_description_holds_every_figure():
    run = finished(Ridge(), sweeps=400, chains=2, replicas=3)
    head = {"model": "toy", "items": 2, "seed": 0, "sweeps": 400, "combination": "pooled"}
    text = describe_summary(head | diagnose(run, count_votes(run), CORPUS))
    for part in ("of 2 inputs", "R-hat", "effective sample size", "step", "swap 2-3"):
        assert part in text


def test_example_inputs():
    pair, query = Pair(("dax",), ("R",)), Pair(("zup", "fep"), ())
    assert example_inputs(Instructions((pair,), queries=(query, query))) == [("zup", "fep")]
    tree = Node("S", (Node("-NONE-", ("*",)), Node("V", ("go",))))
    assert example_inputs(Treebank((tree,))) == [("go",)]
    lines = Text(tuple(("word",) * length for length in range(1, 60)))
    assert list(map(len, example_inputs(lines, 4))) == [1, 4, 7, 10]


def test_traces_go_to_csv(tmp_path):
    run = finished(Scripted(NOISE, "RRRR"), sweeps=10, anneal="steps:2,sweeps=3", burn_in=2)
    assert np.array_equal(Traces(run).draws()["log_joint"], NOISE[:, 5:10])
    Traces(run).to_csv(tmp_path / "traces.csv")
    header, *rows = csv.reader((tmp_path / "traces.csv").read_text().splitlines())
    assert header == ["chain", "sweep", "temperature", "in_posterior", "log_joint"]
    assert len(rows) == 40
    assert rows[12] == ["2", "3", "2.0", "0", str(NOISE[1, 2])]


def test_traces_go_to_arviz():
    pytest.importorskip("arviz_base")
    run = finished(Scripted(NOISE, "RRRR"), sweeps=10, burn_in=2)
    exported = Traces(run).to_arviz().posterior["log_joint"]
    assert exported.dims == ("chain", "draw")
    assert np.array_equal(exported, NOISE[:, 2:10])
    from arviz_stats import ess

    assert float(ess(Traces(run).to_arviz())["log_joint"]) > 0
