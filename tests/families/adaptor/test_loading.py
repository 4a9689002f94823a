"""What a saved run may hold, and how much memory charts may take."""

import threading

import pytest

from crpgram.families.adaptor import workspace
from crpgram.fit import parts_of
from tests.forging import accepted_forgeries

OF_UNUSED_BINS = ("seating.2.restaurant", "seating.2.tables")


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
def test_a_forged_run_is_refused(prior, learn, tmp_path):
    learn(["abab", "abc", "cab", "abab"], "colloc", 4, prior=prior).save(tmp_path / "run")
    counts = {"state.moves", "sample.0.uses"}
    of_closed_tables = {"labels.start", "labels.length", "tables.dish", "tables.restaurant"}
    unread = {f"state.{name}" for name in (*of_closed_tables, *OF_UNUSED_BINS)}
    assert accepted_forgeries(tmp_path / "run", "abcab") - unread == counts


def test_a_thread_waits_until_its_chart_fits_beside_the_others(learn, monkeypatch):
    language = parts_of(learn(["ab"], sweeps=1))[1].language
    monkeypatch.setattr(workspace, "MAX_CHART", len(language.compiled.names) * 150)
    lent = []

    def borrow(longest):
        with workspace.workspace(language, longest):
            lent.append(len(workspace._lent))

    small, large = (threading.Thread(target=borrow, args=[n]) for n in (5, 10))
    with workspace.workspace(language, 10):
        large.start()
        small.start()
        small.join()
    large.join()
    assert lent == [2, 1]
