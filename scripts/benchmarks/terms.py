"""Measure the term model on real corpora, with default settings.

python scripts/benchmarks/terms.py DATA [--only meanings,geoquery,cogs,growth,priors,schedules]
                                        [--corpora NAME,...] [--seeds N] [--first-seed N]

DATA holds meanings/, geoquery/ and cogs/. Times are CPU seconds on one thread, once compiled, and
training includes the checks that follow it. The priors and the schedules are compared inside
training files.
"""

import argparse
import math
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

from processes import CRPGRAM, run

import crpgram

MEANINGS = "drone jobs geoquery-lambda pizza atis overnight-calendar geoquery-german"
MEANINGS += " gpsr gpsr-new-forms cleanup"
SPLITS = "standard template tmcd length names"
SCHEDULES = ("none", "linear:2", "geometric:2", "workbook")
COGS_STEP = 3
"""One in so many of the items of `gen` is tested."""


def spread(scores: list[float]) -> str:
    return f"{mean(scores):.1%}" + f" ({min(scores):.1%} to {max(scores):.1%})" * (len(scores) > 1)


def bag(words: tuple[str, ...]) -> list[str]:
    return [word.lower().strip(".,;!?") for word in words]


def nearest(train: Any) -> Callable[[list[str]], Any]:
    """The output of the training sentence that shares the most of its words."""
    known = [(set(bag(pair.input)), pair.output) for pair in train]
    return lambda words: max(known, key=lambda k: len(k[0] & {*words}) / len(k[0] | {*words}))[1]


def naive_bayes(train: Any) -> Callable[[list[str]], Any]:
    """Each whole output is a class, and a tenth is added to its count of each word."""
    uses = Counter(pair.output for pair in train)
    counts: dict[Any, Counter[str]] = defaultdict(Counter)
    for pair in train:
        counts[pair.output].update(bag(pair.input))
    size = len({word for own in counts.values() for word in own})
    totals = {output: own.total() + size / 10 for output, own in counts.items()}

    def score(output: Any, words: list[str]) -> float:
        chances = ((counts[output][word] + 0.1) / totals[output] for word in words)
        return math.log(uses[output]) + sum(map(math.log, chances))

    return lambda words: max(uses, key=lambda output: score(output, words))


def trained(train: Path, seed: int, *options: object) -> tuple[Any, Any]:
    """Through the command, so as to measure memory."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        cost = run([*CRPGRAM, "train", train, "--jobs", 1, "--seed", seed, "--out", out, *options])
        fit = crpgram.load(out)
        fit.predict(fit.corpus.items[0].input)
        return fit, cost


def measure(stem: Path, seeds: range, with_answers: bool) -> None:
    train, test = (Path(f"{stem}.{part}.tsv.gz") for part in ("train", "test"))
    lexicon, items = Path(f"{stem}.lexicon.tsv"), crpgram.read(test)
    found: dict[str, list[float]] = defaultdict(list)
    for seed in seeds:
        fit, cost = trained(train, seed, *["--set", f"lexicon={lexicon}"] * lexicon.exists())
        started, scores = time.process_time(), fit.evaluate(test)
        rate = len(items) / (time.process_time() - started)
        print(f"{stem.name}, seed {seed}: {cost.cpu:.0f} CPU s, {cost.megabytes:.0f} MB; ", end="")
        print(f"{rate:.0f} answers a second; warnings: {scores.warnings}", flush=True)
        found["exact match"].append(scores.accuracy)
        found["strictly"].append(scores.strict_accuracy)
        found[f"on the {scores.unseen['items']} unseen"].append(scores.unseen.accuracy)
        if with_answers:
            answers = fit.predict_all(pair.input for pair in items)
            found["mean probability"].append(mean(a.prob(a.best) for a in answers))
            pairs = zip(answers, items, strict=True)
            found["listed"].append(mean(" ".join(p.output) in dict(a.items()) for a, p in pairs))
    for rival in (nearest, naive_bayes):
        answer = rival(fit.corpus)
        found[rival.__name__].append(mean(answer(bag(p.input)) == p.output for p in items))
    print("    " + "; ".join(f"{name} {spread(own)}" for name, own in found.items()), flush=True)


def meanings(data: Path, seeds: range, names: list[str]) -> None:
    for name in (name for name in MEANINGS.split() if name in names):
        measure(data / "meanings" / name, seeds, with_answers=False)


def geoquery(data: Path, seeds: range, names: list[str]) -> None:
    for name in (name for name in SPLITS.split() if name in names):
        measure(data / "geoquery" / name, seeds, with_answers=True)


def cogs(data: Path, seeds: range, names: list[str]) -> None:
    """One seed."""
    fit, cost = trained(data / "cogs/train.tsv.gz", seeds[0])
    print(f"COGS: {cost.cpu:.0f} CPU s to train, {cost.megabytes:.0f} MB", flush=True)
    test, started = crpgram.read(data / "cogs/gen.tsv.gz"), time.process_time()
    scores = fit.evaluate(test.select(range(0, len(test), COGS_STEP)))
    print(f"gen: {scores.accuracy:.1%} of {scores['items']:,}; warnings: {scores.warnings}")
    print(f"    {scores['items'] / (time.process_time() - started):.0f} answers a second")
    for category, own in scores.categories.items():
        print(f"    {category}: {own['accuracy']:.1%}", flush=True)


def growth(data: Path, seeds: range, names: list[str]) -> None:
    corpus, seconds = crpgram.read(data / "cogs/train.tsv.gz"), []
    for step in (10, 1):
        part, started = corpus.select(range(0, len(corpus), step)), time.process_time()
        crpgram.start(part, "terms", sweeps=5, chains=1).resume(jobs=1)
        seconds.append(time.process_time() - started)
        print(f"5 sweeps of {len(part):,} pairs: {seconds[-1]:.1f} CPU s")
    print(f"ten times the corpus costs {seconds[1] / seconds[0]:.1f} times as much", flush=True)


def held_out(stem: Path) -> tuple[Any, Any]:
    """Of the distinct training sentences that the test file lacks, two thirds and the rest."""
    corpus, test = (crpgram.read(f"{stem}.{part}.tsv.gz") for part in ("train", "test"))
    tested = {pair.input for pair in test}
    distinct = {pair.input: n for n, pair in enumerate(corpus) if pair.input not in tested}
    indices = list(distinct.values())
    held = indices[::3]
    return corpus.select(n for n in indices if n not in held), corpus.select(held)


def priors(data: Path, seeds: range, names: list[str]) -> None:
    """Two chains of 40 sweeps."""
    options: dict[str, Any] = {"seeds": len(seeds), "chains": 2, "sweeps": 40, "jobs": 1}
    for stem in (data / "geoquery/standard", data / "meanings/gpsr"):
        if stem.name in names:
            train, test = held_out(stem)
            print(crpgram.compare(train, "terms", test=test, priors=["crp", "smoothed"], **options))


def schedules(data: Path, seeds: range, names: list[str]) -> None:
    """Single chains, so that no vote hides a poor one."""
    train, test = held_out(data / "geoquery/standard")
    for start in ("base", "guess"):
        for anneal in SCHEDULES:
            options: dict[str, Any] = {"anneal": anneal, "chains": 1, "settings": {"start": start}}
            fits = (crpgram.start(train, "terms", seed=n, **options) for n in seeds)
            scores = [fit.resume(jobs=1).evaluate(test).accuracy for fit in fits]
            print(f"start={start}, {anneal}: {spread(scores)}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (meanings, geoquery, cogs, growth, priors, schedules)}
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--corpora", default=",".join(f"{MEANINGS} {SPLITS}".split()))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    run([*CRPGRAM, "compile", "terms"])
    for name in options.only.split(","):
        parts[name](options.data, seeds, options.corpora.split(","))


if __name__ == "__main__":
    main()
