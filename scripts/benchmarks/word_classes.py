"""Measure `word-classes` with 45 classes, against the tags that it never sees.

word_classes.py DATA, where DATA holds treebank/train.mrg.gz, treebank/test.mrg.gz,
ud/english.dev.conllu.gz and ud/english.test.conllu.gz.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

import crpgram

VARIANTS: dict[str, dict[str, Any]] = {
    "pitman-yor": {},
    "crp": {"prior": "crp"},
    "smoothed": {"prior": "smoothed"},
    "fixed": {"prior": "fixed"},
    "order=3": {"order": 3},
    "no spelling": {"spelling": {"letters": 0, "shapes": float("inf"), "fold_capitals": False}},
}


def measure(name: str, train: Any, test: Any, settings: dict[str, Any], seeds: int) -> None:
    """The classes are scored on the training text, and the likelihood on the test text."""
    rows = []
    for seed in range(seeds):
        started = time.process_time()
        fit = crpgram.train(
            train, "word-classes", settings={"tags": 45} | settings, seed=seed, jobs=1
        )
        seconds, own, held_out = (
            time.process_time() - started,
            fit.evaluate(train),
            fit.evaluate(test),
        )
        percents = 100 * own.many_to_one, 100 * own.v_measure, 100 * held_out.many_to_one
        rows.append([*percents, held_out.log_likelihood / held_out.tokens, seconds])
    print(name)
    labels = ("many-to-one", "V-measure", "held-out many-to-one", "held-out nats a word", "CPU s")
    for label, digits, row in zip(labels, (1, 1, 1, 2, 0), np.transpose(rows), strict=True):
        mean, low, high = (f"{value:.{digits}f}" for value in (row.mean(), row.min(), row.max()))
        print(f"  {label}: {mean} ({low} to {high})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", action="store_true", help="other priors and settings")
    options = parser.parse_args()
    crpgram.train("errands", "word-classes", sweeps=5).predict("wug")  # compiles
    dev, test = (
        crpgram.read(options.data / f"ud/english.{split}.conllu.gz", columns="xpos")
        for split in ("dev", "test")
    )
    if options.variants:
        for name, settings in VARIANTS.items():
            measure(name, dev, test, settings | {"sampling.chains": 1}, options.seeds)
        return
    trees = (crpgram.read(options.data / f"treebank/{split}.mrg.gz") for split in ("train", "test"))
    measure("treebank", next(trees), next(trees), {}, options.seeds)
    measure("ud/english.test", test, dev, {}, options.seeds)


if __name__ == "__main__":
    main()
