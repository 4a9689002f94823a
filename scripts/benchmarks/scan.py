"""Measure the instruction model on SCAN and its variants, with default settings.

python scripts/benchmarks/scan.py [--data FOLDER] [--seeds N]

FOLDER has the published splits as NAME.train.txt.gz and NAME.test.txt.gz. Without it, the four
bundled splits are used.
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import crpgram

Pairs = list[tuple[list[str], list[str]]]


def measure(name: str, splits: Iterable[tuple[Any, Any]]) -> None:
    """Train on each split with a seed of its own, and print one row."""
    scores, seconds, warned = [], [], 0
    for seed, (train, test) in enumerate(splits):
        started = time.process_time()
        fit = crpgram.train(train, seed=seed, jobs=1)
        seconds.append(time.process_time() - started)
        scores.append(fit.evaluate(test).accuracy)
        warned += bool(fit.warnings)
    perfect = f"{scores.count(1)} of {len(scores)}"
    mean = sum(seconds) / len(seconds)
    times = f"{mean:7.1f} {max(seconds):7.1f}"
    print(f"{name:22} {perfect:>8} {min(scores):8.2%} {times} {warned:7}", flush=True)


def language(twice: int, thrice: int, opposite: int, around: int, order: int) -> Pairs:
    """SCAN's grammar with other words and repeat counts; mirrored if `order` is -1."""
    verbs = {"mip": ["K1"], "tov": ["K2"], "gorp": ["K3"], "nuk": ["K4"], "yeb": []}
    phrases = [([verb], action) for verb, action in verbs.items() if action]
    for verb, action in verbs.items():
        for side, turn in (("plo", ["D1"]), ("sut", ["D2"])):
            phrases.append(([verb, side], turn + action))
            phrases.append(([verb, "vam", side], turn * opposite + action))
            phrases.append(([verb, "dib", side], (turn + action) * around))
    repeats: tuple[tuple[list[str], int], ...] = (([], 1), (["rol"], twice), (["kwen"], thrice))
    clauses = [(words + more, out * times) for words, out in phrases for more, times in repeats]
    pairs = clauses + [([*a, "tiv", *b], x + y) for a, x in clauses for b, y in clauses]
    pairs += [([*a, "dor", *b], y + x) for a, x in clauses for b, y in clauses]
    return [(words[::order], output) for words, output in pairs]


def random_split(pairs: Any, size: int) -> Callable[[int], tuple[Any, Any]]:
    def split(seed: int) -> tuple[Any, Any]:
        shuffled = random.Random(seed).sample(list(pairs), len(pairs))
        return shuffled[:size], shuffled[-2000:]

    return split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--more-seeds", type=int, default=20, help="for length and 40 examples")
    options = parser.parse_args()
    crpgram.train("miniscan").predict("dax")  # compiles

    print(f"{'':22} {'perfect':>8} {'worst':>8} {'CPU s':>7} {'most':>7} {'warned':>7}")
    measure("MiniSCAN", [("miniscan", "miniscan")] * options.more_seeds)
    names = ["length", "simple", "add-jump", "around-right"]
    for name in names + ["mcd1", "mcd2", "mcd3"] * bool(options.data):
        files = [
            options.data / f"{name}.{part}.txt.gz" if options.data else f"scan-{name}.{part}"
            for part in ("train", "test")
        ]
        seeds = options.more_seeds if name == "length" else options.seeds
        measure(name, [(crpgram.read(files[0]), crpgram.read(files[1]))] * seeds)
    print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    few = random_split(crpgram.read("scan"), 40)
    measure("40 random examples", map(few, range(options.more_seeds)))
    for name, pairs in {
        "other words": language(2, 3, 2, 4, 1),
        "counts 4, 5, 3, 5": language(4, 5, 3, 5, 1),
        "mirrored": language(2, 3, 2, 4, -1),
        "mirrored, 3, 6, 4, 6": language(3, 6, 4, 6, -1),
    }.items():
        measure(name, map(random_split(pairs, 16_000), range(options.seeds)))


if __name__ == "__main__":
    main()
