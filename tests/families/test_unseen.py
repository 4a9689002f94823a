"""Each family's scores on unseen items are all that a test of those items alone would get."""

import pytest

import crpgram
from crpgram.corpus.kinds import Node
from crpgram.display.trees import as_html

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")

SEEN = "(S (NP (D the) (N owl)) (VP (V saw) (NP (D a) (N hen))))"
TREES = [SEEN, "(S (NP (D a) (N hen)) (VP (V ran)))"] * 4
NEW = [
    "(S (-NONE- *))",
    "(S (NP (D the) (N hen)) (VP (V saw) (NP (D the) (N fox))))",
    "(S (NP (D a)) (VP (N owl) (V ran)))",
]
LINES = ["the owl saw a hen", "a hen ran"] * 4
CASES = {
    **{model: (model, TREES, NEW) for model in ("tsg", "pcfg", "chunks", "hmm", "word-classes")},
    "gold": ("unigram", LINES, ["the hen saw", "a fox ran"]),
    "no gold": ("unigram", [line.replace(" ", "") for line in LINES], ["thehensaw", "afoxran"]),
}


@pytest.mark.parametrize(("model", "study", "new"), CASES.values(), ids=CASES)
def test_unseen_items_get_every_score(model, study, new):
    fit = crpgram.start(study, model, sweeps=6, chains=1, jobs=1).resume()
    mixed, alone = fit.evaluate([new[0], study[0], *new[1:]]), fit.evaluate(new)
    assert mixed.seen_items == 1 and len(mixed.unseen) > 3
    assert mixed.unseen == pytest.approx(dict(alone.unseen), nan_ok=True)
    if model in ("tsg", "pcfg", "chunks", "unigram"):
        derivation = fit.posterior.derivation(("a", "hen", "ran"))
        assert isinstance(derivation[0], Node) and 'class="tree"' in str(as_html(derivation))
