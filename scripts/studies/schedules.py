"""Compare annealing schedules by success rate and CPU time, on SCAN and on a treebank.

Every run is one chain with no restarts, so that the schedule alone decides. No test split is
read: SCAN is scored on other items of its training file, and the treebank on its dev file.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import crpgram

SCAN: dict[str, dict[str, Any]] = {
    "none": {"anneal": "none"},
    "workbook": {"anneal": "workbook"},
    "geometric:5": {"anneal": "geometric:5"},
    "geometric:15": {"anneal": "geometric:15"},
    "geometric:15, cooling 0.9": {"anneal": "geometric:15", "cooling": 0.9},
    "geometric:100": {"anneal": "geometric:100"},
    "linear:15": {"anneal": "linear:15"},
    "steps:16,8,4,2": {"anneal": "steps:16,8,4,2"},
    "cycles:15,3": {"anneal": "cycles:15,3"},
    "4 replicas up to 30": {"anneal": "none", "replicas": 4, "hottest": 30, "sweeps": 75},
}
TREEBANK = ("none", "linear:1.3", "geometric:2", "workbook", "geometric:10")
NEAR_BEST = 0.5
"""Nats a tree. A treebank run succeeds if it predicts this nearly as well as the best run."""


def trial(corpus: Any, dev: Any, seed: int, sampling: dict[str, Any]) -> tuple[float, float, float]:
    """The score, the log-likelihood an item, and the CPU seconds of training."""
    settings = {"sampling": {"chains": 1, "restarts": 0, **sampling}}
    started = time.process_time()
    fit = crpgram.start(corpus, seed=seed, settings=settings).resume()
    seconds = time.process_time() - started
    scores = fit.evaluate(dev)
    return scores[scores.score], scores.log_likelihood / len(dev), seconds


def study_scan(seeds: int) -> dict[str, np.ndarray]:
    corpus = crpgram.read("scan-length.train")
    trial(corpus.select(range(9)), corpus.select([0]), 0, {"sweeps": 9})  # compiles, off the clock
    runs: dict[str, list[Any]] = {name: [] for name in SCAN}
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(corpus))
        train, dev = corpus.select(order[:100]), corpus.select(order[100:200])
        for name, sampling in SCAN.items():
            result = trial(train, dev, seed, {"sweeps": 300, "samples": 5} | sampling)
            runs[name].append((result[0] == 1, *result))
    return {name: np.array(rows) for name, rows in runs.items()}


def study_treebank(folder: Path, trees: int, seeds: int) -> dict[str, np.ndarray]:
    train = crpgram.read(folder / "train.mrg.gz").select(range(trees))
    dev = crpgram.read(folder / "dev.mrg.gz")
    dev = dev.select(range(0, len(dev), 4))
    trial(train.select(range(9)), dev.select([0]), 0, {"sweeps": 9})
    runs = {
        name: np.array(
            [trial(train, dev, seed, {"anneal": name, "samples": 5}) for seed in range(seeds)]
        )
        for name in TREEBANK
    }
    best = max(rows[:, 1].max() for rows in runs.values())
    return {name: np.c_[rows[:, 1] > best - NEAR_BEST, rows] for name, rows in runs.items()}


def print_table(title: str, runs: dict[str, np.ndarray]) -> None:
    print(f"\n{title:28}successes   score  log-likelihood an item  CPU s")
    for name, rows in runs.items():
        _, score, likelihood, seconds = rows.mean(axis=0)
        error = rows[:, 2].std(ddof=1) / np.sqrt(len(rows))
        wins = f"{rows[:, 0].sum():.0f} of {len(rows)}"
        figures = f"{score:8.3f}{likelihood:17.2f} ± {error:.2f}{seconds:7.2f}"
        print(f"{name:28}{wins:>9}{figures}", flush=True)


def plot(studies: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    heights = [len(runs) + 1 for runs in studies.values()]
    figure = Figure((8, 0.8 + 0.27 * sum(heights)), layout="constrained")
    axes = figure.subplots(len(studies), 2, sharey="row", squeeze=False, height_ratios=heights)
    for (left, right), (title, runs) in zip(axes, studies.items(), strict=True):
        means = np.array([rows.mean(axis=0) for rows in runs.values()])
        left.barh(list(runs), means[:, 0], color="#0072b2")
        right.barh(list(runs), means[:, 3], color="#999999")
        left.set(xlim=(0, 1), xlabel=f"{title}: share of seeds that succeed")
        right.set(xlabel="CPU seconds a run")
        left.invert_yaxis()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treebank", type=Path, help="a folder with train.mrg.gz and dev.mrg.gz")
    parser.add_argument("--trees", type=int, default=500, help="training trees to use")
    parser.add_argument("--scan-seeds", type=int, default=20)
    parser.add_argument("--treebank-seeds", type=int, default=4)
    parser.add_argument("--plot", type=Path, default=Path("schedules.png"))
    options = parser.parse_args()
    studies = {"SCAN": study_scan(options.scan_seeds)}
    print_table("SCAN", studies["SCAN"])
    if options.treebank:
        studies["Treebank"] = study_treebank(
            options.treebank, options.trees, options.treebank_seeds
        )
        print_table("Treebank", studies["Treebank"])
    plot(studies, options.plot)


if __name__ == "__main__":
    main()
