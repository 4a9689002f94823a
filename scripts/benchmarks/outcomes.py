"""Measure learning from outcomes on real corpora, with default settings.

python scripts/benchmarks/outcomes.py DATA [--only shrdlurn,alchemy,scene,priors,growth] [--seeds N]

DATA holds worlds/. Times are CPU seconds on one thread, once compiled. The defaults were chosen on
the dev files, and on every fourth player of SHRDLURN, so the other players are also given apart.
"""

import argparse
import gc
import json
import random
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from processes import CRPGRAM, run

import crpgram

PRIORS = ("pitman-yor", "crp", "smoothed")
FEWER_CHAINS = {"sequence.chains": 6, "sampling.sweeps": 20}
"""For the comparison of priors, which is nine passes over a quarter of the players."""
TUNED_ON = 4
SWEEPS = 3


def play(file: Path, seed: int, **options: Any) -> Any:
    """From a run that knows nothing, answer each of a player's items and then learn from it."""
    corpus = crpgram.read(file)
    fit = crpgram.train(corpus.select([]), operations="blocks", seed=seed, jobs=1, **options)
    return fit.evaluate(corpus, in_sequence=True)


def players(data: Path) -> list[Path]:
    return sorted((data / "shrdlurn").iterdir())


def print_warnings(every: list[Any]) -> None:
    kinds = Counter(text.partition(":")[0] for scores in every for text in {*scores.warnings})
    for kind, count in kinds.items():
        print(f"  warning in {count} of {len(every)} runs: {kind}")


def shrdlurn(data: Path, seeds: int) -> None:
    play(players(data)[0], 0, settings=FEWER_CHAINS)  # loads the compiled code
    every, costs = [], []
    for number, file in enumerate(players(data)):
        started = time.process_time()
        every.append(play(file, number))
        costs.append(time.process_time() - started)
    others = [scores for number, scores in enumerate(every) if number % TUNED_ON]
    for group in (every, others):
        print(f"SHRDLURN, {len(group)} players: {mean(s.accuracy for s in group):.1%}")
    print(f"  a player takes {mean(costs):.1f} CPU s on average, and at most {max(costs):.1f}")
    print(f"  unexplained: {sum(s.unexplained for s in every)} of {sum(s['items'] for s in every)}")
    print_warnings(every)


def priors(data: Path, seeds: int) -> None:
    """Each difference has its standard error over the players."""
    found = {}
    for prior in PRIORS:
        runs = [
            [
                play(file, 1000 * seed + number, prior=prior, settings=FEWER_CHAINS)
                for number, file in enumerate(players(data)[1::TUNED_ON])
            ]
            for seed in range(1, seeds + 1)
        ]
        found[prior] = list(zip(*runs, strict=True))
        means = [mean(scores.accuracy for scores in own) for own in runs]
        print(f"{prior}: {mean(means):.1%} ({min(means):.1%} to {max(means):.1%})", flush=True)
        print_warnings([scores for own in runs for scores in own])
    measures = {
        "points": lambda scores: 100 * scores.accuracy,
        "nats an item": lambda scores: scores.log_likelihood / scores["items"],
    }
    for first, second in (("crp", "smoothed"), ("pitman-yor", "smoothed"), ("pitman-yor", "crp")):
        for unit, measure in measures.items():
            pairs = zip(found[first], found[second], strict=True)
            gaps = [mean(map(measure, ours)) - mean(map(measure, its)) for ours, its in pairs]
            error = stdev(gaps) / len(gaps) ** 0.5
            print(f"{first} less {second}: {mean(gaps):+.2f} ± {error:.2f} {unit}")


def scone(data: Path, name: str) -> None:
    train, test = (data / f"{name}.{part}.jsonl.gz" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder:
        own = ["--operations", name, "--json"]
        trained = run([*CRPGRAM, "train", train, *own, "--jobs", 1, "--out", folder])
        tested = run([*CRPGRAM, "evaluate", folder, test, *own])
    scores, summary = json.loads(tested.output), json.loads(trained.output)
    unseen, nearest = scores["unseen"], scores["baselines"]["nearest"]
    print(f"{name}: {scores['accuracy']:.1%} of {scores['items']:,}; the nearest {nearest:.1%}")
    print(f"  {unseen['accuracy']:.1%} of the {unseen['items']:,} unseen sentences")
    print(f"  {scores['unexplained']} test items are unexplained")
    print(f"  {summary['items']:,} items, {summary['chains']} chains of {summary['sweeps']} sweeps")
    for label, done in (("training", trained), ("all the answers", tested)):
        print(f"  {label}: {done.cpu:.0f} CPU s, {done.megabytes:.0f} MB")
    print(*(f"  warning: {text}" for text in scores["warnings"]), sep="\n")


def growth(data: Path, seeds: int) -> None:
    corpus, costs = crpgram.read(data / "alchemy.train.jsonl.gz"), []
    crpgram.train("lamps", operations="lamps", sweeps=2, chains=1)  # loads the compiled code
    for size in (len(corpus) // 10, len(corpus)):
        part = corpus.select(random.Random(0).sample(range(len(corpus)), size))
        times = [time.process_time()]
        fit = crpgram.start(part, operations="alchemy", sweeps=SWEEPS + 1, chains=1, anneal="none")
        times += [time.process_time(), *(time.process_time() for _ in fit.sweeps(jobs=1))]
        costs.append((times[1] - times[0], (times[-1] - times[2]) / SWEEPS))
        print(f"{size:,} items: forests {costs[-1][0]:.1f} CPU s, a sweep {costs[-1][1]:.2f} CPU s")
        del fit  # or the next would share its forests
        gc.collect()
    forests, sweep = (large / small for small, large in zip(*costs, strict=True))
    print(f"Ten times the items: {forests:.1f} times for the forests, {sweep:.1f} times a sweep")


def main() -> None:
    parts = {
        "shrdlurn": shrdlurn,
        "alchemy": lambda data, seeds: scone(data, "alchemy"),
        "scene": lambda data, seeds: scone(data, "scene"),
        "priors": priors,
        "growth": growth,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--seeds", type=int, default=3, help="for the priors")
    options = parser.parse_args()
    warnings.simplefilter("ignore", crpgram.CrpgramWarning)  # they are printed with the scores
    for name in options.only.split(","):
        parts[name](options.data / "worlds", options.seeds)


if __name__ == "__main__":
    main()
