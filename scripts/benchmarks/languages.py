"""Measure the instruction model on designed languages, with default settings.

languages.py DATA [--only languages,pcfg,numbers,noise,long,hopeless] [--seeds N]

DATA holds the folders that docs/results.md names. Times are CPU seconds on one thread, once
compiled, and include the checks that `train` makes of its own fit.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import mean
from typing import Any

import crpgram


def timed(corpus: Any, model: str = "instructions", seed: int = 0) -> tuple[crpgram.Fit, float]:
    started = time.process_time()
    fit = crpgram.train(corpus, model, seed=seed, jobs=1)
    return fit, time.process_time() - started


def row(name: str, runs: list[tuple[crpgram.Fit, float]], tests: list[Any]) -> None:
    scores = [fit.evaluate(test).accuracy for (fit, _), test in zip(runs, tests, strict=True)]
    seconds = [spent for _, spent in runs]
    print(
        f"{name:24} mean {mean(scores):6.1%}, worst {min(scores):6.1%} of {len(runs)} runs; "
        f"mean {mean(seconds):4.1f} CPU s, most {max(seconds):4.1f}; "
        f"{sum(bool(fit.warnings) for fit, _ in runs)} with warnings",
        flush=True,
    )


def languages(data: Path, seeds: int) -> None:
    for path in sorted((data / "languages").glob("*.txt")):
        corpus = crpgram.read(path)
        row(path.stem, [timed(corpus, seed=seed) for seed in range(seeds)], [corpus] * seeds)


def pcfg(data: Path, seeds: int) -> None:
    for path in sorted((data / "pcfg-set").glob("*.train.*")):
        test = crpgram.read(path.with_name(path.name.replace(".train.", ".test.")))
        runs = [timed(path, seed=seed) for seed in range(min(seeds, 3))]
        row(f"PCFG SET, {path.name.partition('.')[0]}", runs, [test] * len(runs))


def numbers(data: Path, seeds: int) -> None:
    files = sorted((data / "numbers").glob("*-*.txt"))
    for language in sorted({path.stem.partition("-")[0] for path in files}):
        episodes = [crpgram.read(path) for path in files if path.stem.startswith(f"{language}-")]
        row(f"numbers, {language}", [timed(one, "numbers") for one in episodes], episodes)


def noise(data: Path, seeds: int) -> None:
    """SCAN's length split, with one symbol redrawn in 5% of the training outputs."""
    rng = random.Random(0)
    pairs = [(words, list(output)) for words, output in crpgram.read("scan-length.train")]
    symbols = sorted({symbol for _, output in pairs for symbol in output})
    for _, output in rng.sample(pairs, len(pairs) // 20):
        output[rng.randrange(len(output))] = rng.choice(symbols)
    row("SCAN with 5% noise", [timed(pairs)], ["scan-length.test"])


def long(data: Path, seeds: int) -> None:
    """MiniSCAN with one more item, of primitives that are joined by `kiki` or by nothing."""
    study = list(crpgram.read("miniscan"))
    chosen = random.Random(0).choices([pair for pair in study if len(pair.input) == 1], k=1000)
    words, dots = [pair.input[0] for pair in chosen], [pair.output[0] for pair in chosen]
    for name, corpus in {
        "MiniSCAN": study,
        "with a chain of 999 words": [*study, (" kiki ".join(words[:500]), dots[499::-1])],
        "with a row of 1,000 words": [*study, (words, dots)],
    }.items():
        row(name, [timed(corpus, seed=seed) for seed in range(seeds)], ["miniscan"] * seeds)


def hopeless(data: Path, seeds: int) -> None:
    for name in ("english-french/train.tsv.gz", "cogs/original-notation.tsv.gz"):
        fit, seconds = timed(data / name)
        accuracy = fit.summary()["training_accuracy"]
        print(f"{name}: {seconds:.0f} CPU s, training accuracy {accuracy:.0%}")
        print(f"    {fit.warnings[0]}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (languages, pcfg, numbers, noise, long, hopeless)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    timed("miniscan")  # compiles
    for name in options.only.split(","):
        parts[name](options.data, options.seeds)


if __name__ == "__main__":
    main()
