import pytest

import crpgram
from tests.forging import accepted_forgeries

STUDY = [("a", "R"), ("a", "B"), ("b", "B"), ("a f", "R R"), ("a k b", "B R")]
COUNTS = {"state.control.accepted", "state.control.proposed"}
UNREAD = {"state.rules.items", "state.menu.items", "sample.0.0.items"}
"""Most of a rule's items lie past the end of its lists."""
UNUSED_BINS = {"state.seating.2.restaurant", "state.seating.2.tables"}


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
def test_a_run_with_an_index_out_of_range_is_refused(tmp_path):
    settings = {"clamp": ["b -> B"], "sampling.restarts": 0, "responses.draws": 20}
    fit = crpgram.start(STUDY, sweeps=12, chains=1, settings=settings).resume(jobs=1)
    fit.save(tmp_path / "run")
    assert accepted_forgeries(tmp_path / "run", "b k a f") - UNUSED_BINS == COUNTS | UNREAD


@pytest.mark.parametrize(
    "options",
    [
        {"prior": "smoothed"},
        {"prior": "pitman-yor", "settings": {"inherit": ["2: x1 _ -> [x1] [x1]"]}},
        {"model": "m2"},
    ],
)
def test_an_honest_run_loads(options, tmp_path):
    fit = crpgram.start(STUDY, sweeps=20, chains=1, **options).resume(jobs=1)
    fit.save(tmp_path / "run")
    assert crpgram.load(tmp_path / "run").predict("a f").items() == fit.predict("a f").items()
