"""Whether a run can be trusted.

A warning means that the answers may be wrong. A note qualifies a run that is fit to use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus
from crpgram.errors import InputError
from crpgram.inference.agreement import (
    Agreement,
    answers_are_steady,
    answers_by_chain,
    example_inputs,
    measure_agreement,
)
from crpgram.inference.mixing import FEWEST_DRAWS, rhat_and_ess
from crpgram.inference.runner import Run
from crpgram.inference.structure import has_structure, is_unsupervised
from crpgram.inference.traces import Traces
from crpgram.inference.votes import Votes

HIGH_RHAT = 1.05
LOW_ESS = 100
MANY_CLASHES = 0.1
"""The share of inputs from which clashing answers are worth a warning."""
LITTLE_ALIKE, MOSTLY_ALIKE = 1 / 3, 1 / 2
"""Chains that learn from raw text always differ. If their answers are less alike than the first,
their vote is arbitrary. If more than the second, it stands however their log joints differ."""
FEW_NATS = 5.0
"""Equivalent grammars differ by this much, so a smaller change in the log joint means nothing."""
DEVIATIONS = 5
"""Nor does a change within this many of a chain's own standard deviations."""
SLIGHT = 0.03
"""A change below this share of the log joint is slight. Large models creep so for ever."""
FEW_RULES = 100.0
"""Nats, about the cost of a few rules. A smaller change is harmless if no answer shows it."""
MODERATE = 0.15
"""So is one below this share of the log joint, as when a word may go with either neighbour."""
REMEDY = "run more sweeps, or anneal more slowly"
NO_STRUCTURE = (
    "the run found no structure: the model predicts held-out lines no better than the same lines "
    "shuffled, so its answers mean nothing; the text may be too short, or have no pattern that "
    "this model and prior can learn"
)


class Remark(NamedTuple):
    serious: bool
    text: str


def diagnose(run: Run, votes: Votes, corpus: Corpus[Any]) -> dict[str, Any]:
    """The figures for a run's summary. `warnings` lists what is wrong, in plain words."""
    found: dict[str, Any] = {"rhat": {}, "ess": {}, "agreement": None}
    remarks: list[Remark] = []
    if votes.is_posterior:
        draws = Traces(run, votes.samples).draws()
        for name, values in draws.items():
            found["rhat"][name], found["ess"][name] = rhat_and_ess(values)
        inputs = example_inputs(corpus)
        try:
            answers = answers_by_chain(run, inputs)
        except InputError as error:  # a model need not predict at all
            answers, inputs = {}, []
            remarks.append(Remark(False, f"the chains' answers were not compared: {error.cause}"))
        voters = measure_agreement(
            run.model, [answers[chain] for chain in answers if chain in votes.samples]
        )
        if voters:
            found["agreement"] = {"inputs": voters.inputs, "differing": voters.differing}
        if is_raw := is_unsupervised(run):
            remarks += _on_rival_analyses(votes, voters)
        else:
            remarks += _on_stuck_chains(votes, measure_agreement(run.model, [*answers.values()]))
            remarks += _on_answers(voters)
        steady = partial(answers_are_steady, run, votes.samples.values(), inputs)
        may_differ = bool(is_raw and voters and voters.likeness > MOSTLY_ALIKE)
        remarks += _on_log_joint(draws["log_joint"], voters, steady, may_differ)
        if not any(remark.serious for remark in remarks):
            remarks += _on_mixing(found["rhat"], found["ess"], len(run.chains), voters)
        if is_raw and run.finished:
            remarks = _on_structure(has_structure(run, votes, corpus), remarks, draws["log_joint"])
    return found | {
        "acceptance": _acceptance(run),
        "notes": [remark.text for remark in remarks if not remark.serious],
        "warnings": [remark.text for remark in remarks if remark.serious],
    }


def _acceptance(run: Run) -> dict[str, float]:
    totals: dict[str, np.ndarray] = {}
    for chain in run.chains:
        moves = {} if chain.state is None else run.model.acceptance(chain.state)
        for move, counts in moves.items():
            totals[move] = totals.get(move, 0) + np.array(counts)
    return {move: float(hits / tries) for move, (hits, tries) in totals.items() if tries}


def _on_stuck_chains(votes: Votes, everyone: Agreement | None) -> Iterator[Remark]:
    if not votes.stuck:
        return
    if everyone and everyone.unanimous:
        text = f"the chains without a vote give the same answers on all {everyone.inputs} inputs"
        yield Remark(False, text)
    elif len(votes.samples) == 1:
        yield Remark(True, f"{votes.describe()}; no other chain confirms the best, so {REMEDY}")
    else:
        yield Remark(True, votes.describe())


def _on_answers(voters: Agreement | None) -> Iterator[Remark]:
    if not voters or not voters.differing:
        return
    if len(voters.clashing) >= MANY_CLASHES * voters.inputs:
        yield Remark(
            True,
            f"the chains disagree: they give different answers to {len(voters.clashing)} of "
            f"{voters.inputs} inputs tried, such as '{voters.clashing[0]}', so the probabilities "
            f"of such answers depend on where each chain happened to settle; {REMEDY}",
        )
    else:
        yield _averaged(voters)


def _on_rival_analyses(votes: Votes, voters: Agreement | None) -> Iterator[Remark]:
    """Raw text has many analyses that are nearly as good, and no number of sweeps joins them."""
    if votes.stuck and len(votes.samples) == 1:
        yield Remark(True, f"{votes.describe()}; no other confirms the best, so run more chains")
    if voters and voters.clashing and voters.likeness < LITTLE_ALIKE:
        yield Remark(
            True,
            f"the chains disagree: two of them share only {voters.likeness:.0%} of an answer on "
            f"average, as on '{voters.clashing[0]}', so another seed may answer quite "
            "differently; run more chains, or use more text",
        )
    elif voters and voters.differing:
        yield _averaged(voters)


def _averaged(voters: Agreement) -> Remark:
    text = f"where single chains differ, as on '{voters.differing[0]}', answers average over them"
    return Remark(False, text)


def _on_structure(verdict: bool | None, others: list[Remark], draws: np.ndarray) -> list[Remark]:
    """With nothing to find, it is no news that chains differ, and no use to run them longer."""
    if verdict is None:
        return [*others, Remark(False, "the corpus is too small to tell structure from chance")]
    if verdict:
        return others
    return [Remark(True, NO_STRUCTURE), *(others if draws.shape[1] < FEWEST_DRAWS else [])]


def _on_log_joint(
    draws: np.ndarray, voters: Agreement | None, steady: Callable[[], bool], may_differ: bool
) -> Iterator[Remark]:
    if draws.shape[1] < FEWEST_DRAWS:
        count = f"only {draws.shape[1]} sweeps of each chain count towards the posterior"
        yield Remark(True, f"the run is too short to check: {count}; run more sweeps")
        return
    if not np.isfinite(draws).all():
        yield Remark(True, f"some samples give the data no probability at all; {REMEDY}")
        return
    third = draws.shape[1] // 3
    # Upper quartiles, since two tables with one dish make the log joint dip by thousands.
    early, late = np.quantile([draws[:, :third], draws[:, -third:]], 0.75, 2, method="higher")
    noise = max(FEW_NATS, DEVIATIONS * np.sqrt(draws[:, -third:].var(axis=1, ddof=1).mean()))
    rise, spread, size = (late - early).max(), np.ptp(late), abs(late.max())
    # Chance explains less of a rise that the chains share than of one chain's.
    shared = (late - early).mean() > max(FEW_NATS, noise / min(np.sqrt(len(draws)), 2))
    rising = shared or rise > noise
    harmless, is_marked = max(FEW_RULES, MODERATE * size), rise > SLIGHT * size
    if rising and (is_marked or rise < FEW_RULES) and rise < harmless and steady():
        text = f"a chain's log joint rose by {rise:.0f} nats while samples were being kept"
        yield Remark(False, f"{text}, which changed none of the answers tried")
    elif rising and is_marked:
        yield Remark(
            True,
            f"the run is still climbing: a chain's log joint rose by {rise:,.0f} nats while "
            f"samples were being kept, so the early ones are not from the posterior; {REMEDY}",
        )
    elif rising:
        yield Remark(
            False,
            f"the log joint is still rising slowly, by {rise / size:.2%} while samples were "
            "being kept; that is usual for a large model, and more sweeps may gain a little",
        )
    is_harmless = may_differ or (spread < harmless and voters and voters.unanimous)
    if spread > max(noise, SLIGHT * size) and not is_harmless:
        yield Remark(
            True,
            f"the chains disagree: their log joints end {spread:,.0f} nats apart, yet "
            f"answers average over all of them; {REMEDY}",
        )


def _on_mixing(
    rhat: dict[str, float | None],
    ess: dict[str, float | None],
    chains: int,
    voters: Agreement | None,
) -> Iterator[Remark]:
    if chains == 1:
        yield Remark(False, "there is one chain, so nothing shows whether another would agree")
    high = {name: value for name, value in rhat.items() if value and value > HIGH_RHAT}
    low = {name: value for name, value in ess.items() if value and value < LOW_ESS}
    if (stuck := [name for name in high if high[name] == np.inf]) and not (
        voters and voters.unanimous
    ):
        cause = f"they are stuck at different values of {stuck[0]}, so its R-hat is infinite"
        yield Remark(True, f"the chains disagree: {cause}; {REMEDY}")
        return
    if high:
        worst = max(high, key=high.__getitem__)
        cause = f"the chains have not fully mixed (R-hat {high[worst]:.2f} for {worst})"
    elif low:
        worst = min(low, key=low.__getitem__)
        cause = f"the sweeps are worth {low[worst]:.0f} independent samples of {worst}"
    else:
        return
    yield Remark(False, f"{cause}, so run longer before quoting the posterior of a rule or setting")
