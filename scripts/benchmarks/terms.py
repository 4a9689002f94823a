"""Measure the term model on GeoQuery and COGS, with default settings.

python scripts/benchmarks/terms.py DATA [--only geoquery,cogs,growth,priors,schedules] [--seeds N]

DATA holds geoquery/ and cogs/. Times are CPU seconds on one thread, once compiled. The priors and
the schedules are compared inside GeoQuery's standard training file, without the sentences that its
test file has too.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

from processes import CRPGRAM, run

import crpgram

SPLITS = ("standard", "template", "tmcd", "length", "names")
SCHEDULES = ("none", "linear:2", "geometric:2", "workbook")


def spread(scores: list[float]) -> str:
    return f"{mean(scores):.1%} ({min(scores):.1%} to {max(scores):.1%})"


def geoquery(data: Path, seeds: int) -> None:
    for split in SPLITS:
        train, test = (data / f"geoquery/{split}.{part}.tsv.gz" for part in ("train", "test"))
        scores, unseen, seconds, rates = [], [], [], []
        for seed in range(seeds):
            started = time.process_time()
            fit = crpgram.train(train, "terms", seed=seed, jobs=1)
            trained = time.process_time()
            fit.predict_all(pair.input for pair in crpgram.read(test))
            answered, found = time.process_time(), fit.evaluate(test)
            scores.append(found.accuracy)
            unseen.append(found["unseen"]["accuracy"])
            seconds.append(trained - started)
            rates.append(found["items"] / (answered - trained))
        costs = f"{mean(seconds):.0f} CPU s to train, {mean(rates):.0f} answers a second"
        print(f"GeoQuery, {split}: {spread(scores)}; {costs}")
        seen = f"{found['seen_items']} of {found['items']} test sentences are in training"
        print(f"    {seen}; on the others, {spread(unseen)}", flush=True)


def cogs(data: Path, seeds: int) -> None:
    """One seed, through the commands, so as to measure memory."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        trained = run([*CRPGRAM, "train", data / "cogs/train.tsv.gz", "--jobs", 1, "--out", out])
        print(f"COGS: {trained.cpu:.0f} CPU s to train, {trained.megabytes:.0f} MB", flush=True)
        scored = run([*CRPGRAM, "evaluate", out, data / "cogs/gen.tsv.gz", "--json"])
    scores = json.loads(scored.output)
    costs = f"{scored.cpu / 60:.1f} CPU minutes, {scored.megabytes:.0f} MB"
    print(f"gen: {scores['accuracy']:.1%} of {scores['items']:,}; {costs}")
    for category, own in scores["categories"].items():
        print(f"    {category}: {own['accuracy']:.1%}", flush=True)


def growth(data: Path, seeds: int) -> None:
    corpus, seconds = crpgram.read(data / "cogs/train.tsv.gz"), []
    for step in (10, 1):
        part, started = corpus.select(range(0, len(corpus), step)), time.process_time()
        crpgram.start(part, "terms", sweeps=5, chains=1).resume(jobs=1)
        seconds.append(time.process_time() - started)
        print(f"5 sweeps of {len(part):,} pairs: {seconds[-1]:.1f} CPU s")
    print(f"ten times the corpus costs {seconds[1] / seconds[0]:.1f} times as much", flush=True)


def held_out(data: Path) -> tuple[Any, Any]:
    """Of the distinct training sentences that the test file lacks, two thirds and the rest."""
    corpus, test = (crpgram.read(data / f"geoquery/standard.{x}.tsv.gz") for x in ("train", "test"))
    tested = {pair.input for pair in test}
    distinct = {pair.input: n for n, pair in enumerate(corpus) if pair.input not in tested}
    indices = list(distinct.values())
    held = indices[::3]
    return corpus.select(n for n in indices if n not in held), corpus.select(held)


def priors(data: Path, seeds: int) -> None:
    train, test = held_out(data)
    rivals = ["pitman-yor", "crp", "smoothed", "fixed"]
    print(crpgram.compare(train, "terms", test=test, priors=rivals, seeds=seeds, chains=2, jobs=1))


def schedules(data: Path, seeds: int) -> None:
    """Single chains, so that no vote hides a poor one."""
    train, test = held_out(data)
    for start in ("base", "guess"):
        for anneal in SCHEDULES:
            options: dict[str, Any] = {"anneal": anneal, "chains": 1, "settings": {"start": start}}
            fits = (crpgram.start(train, "terms", seed=n, **options) for n in range(seeds))
            scores = [fit.resume(jobs=1).evaluate(test).accuracy for fit in fits]
            print(f"start={start}, {anneal}: {spread(scores)}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (geoquery, cogs, growth, priors, schedules)}
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    crpgram.start("robot", sweeps=2).resume().predict("get the cup")  # compiles
    for name in options.only.split(","):
        parts[name](options.data, options.seeds)


if __name__ == "__main__":
    main()
