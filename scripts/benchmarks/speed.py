"""The speed table: CPU time, peak memory, and the ratio to each peer that is installed.

speed.py [--webppl COMMAND] [--treebank FOLDER [--dptsg FOLDER]] [--only NAME,...]

The rows about trees come from scripts/benchmarks/treebank.py, which takes the same two folders.
"""

import argparse
import json
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from processes import CRPGRAM, Finished, run

import crpgram

HERE = Path(__file__).parent
REPEATS = 5
STANDARD_ERROR = 0.005


def row(name: str, result: Finished | str, remark: str = "") -> None:
    if isinstance(result, Finished):
        result = f"{result.cpu:.2f} CPU s, {result.wall:.2f} s wall, {result.megabytes:.0f} MB"
    print(f"{name:38} {result}{'; ' * bool(remark)}{remark}", flush=True)


def median(runs: Sequence[Finished]) -> Finished:
    return sorted(runs, key=lambda done: done.cpu)[len(runs) // 2]


def start(options: argparse.Namespace) -> None:
    miniscan = [*CRPGRAM, "train", "miniscan"]
    with tempfile.TemporaryDirectory() as empty:
        row("first run, with compilation", run(miniscan, NUMBA_CACHE_DIR=empty))
    row("warm start to MiniSCAN's answers", median([run(miniscan) for _ in range(REPEATS)]))
    row("--help", median([run([*CRPGRAM, "--help"]) for _ in range(REPEATS)]))


def scan(options: argparse.Namespace) -> None:
    runs, accuracies = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(REPEATS):
            out = Path(folder, str(seed))
            runs.append(run([*CRPGRAM, "train", "scan-length.train", "--seed", seed, "--out", out]))
            accuracies.append(crpgram.load(out).evaluate("scan-length.test").accuracy)
    row("SCAN length split, whole process", median(runs), f"worst accuracy {min(accuracies):.0%}")


def m1(options: argparse.Namespace) -> None:
    """The error is measured over seeds, and each program's time scaled to the same error."""
    stage = crpgram.read("lake2019/stage4")

    def ours(seed: int) -> tuple[float, list[float]]:
        started = time.process_time()
        fit = crpgram.train(stage, "m1", seed=seed, jobs=1)
        answers = [fit.predict(query.input).prob(query.output) for query in stage.for_testing()]
        return time.process_time() - started, answers

    def theirs(seed: int) -> tuple[float, list[float]]:
        arguments = [HERE / "m1.wppl", "--random-seed", seed, "--", "--samples", 100_000]
        done = run([*shlex.split(options.webppl), *arguments])
        return done.cpu, json.loads(done.output.splitlines()[0])

    def cost(name: str, measure: Callable[[int], tuple[float, list[float]]], seeds: int) -> float:
        seconds, answers = zip(*map(measure, range(1, seeds + 1)), strict=True)
        error = statistics.mean(map(statistics.variance, zip(*answers, strict=True))) ** 0.5
        needed = statistics.mean(seconds) * (error / STANDARD_ERROR) ** 2
        measured = f"{statistics.mean(seconds):.1f} CPU s for an error of {100 * error:.2f} points"
        row(name, measured, f"{needed:.2f} s for 0.5")
        return needed

    ours(0)
    needed = cost("M1's five compositions", ours, 12)
    if not shutil.which(shlex.split(options.webppl)[0]):
        row("M1 in WebPPL", "not measured: webppl is not installed")
        return
    row("WebPPL's time over crpgram's", f"{cost('M1 in WebPPL', theirs, 8) / needed:.0f}")


def cores(options: argparse.Namespace) -> None:
    """Wall time of sampling alone, on corpora large enough for sweeps to outweigh Python."""
    jobs = {
        "SCAN": (crpgram.read("scan-length.train"), {"sweeps": 200, "anneal": "geometric:15,1,150"})
    }
    if options.treebank:
        jobs["treebank"] = crpgram.read(next(options.treebank.glob("train.*"))), {"sweeps": 10}
    for name, (corpus, settings) in jobs.items():
        walls = []
        for threads in (2, 1, 2):  # the first compiles
            fit = crpgram.start(corpus, chains=4, **settings)  # type: ignore[arg-type]
            started = time.perf_counter()
            fit.resume(jobs=threads)
            walls.append(time.perf_counter() - started)
        row(
            f"four chains on two cores, {name}",
            f"{walls[1] / walls[2]:.2f} times as fast as on one",
        )


def trees(options: argparse.Namespace) -> None:
    if options.treebank is None:
        row("node flips and parsing", "not measured: give --treebank")
        return
    command = [
        sys.executable,
        HERE / "treebank.py",
        options.treebank,
        "--only",
        "accuracy,flip,nltk",
    ]
    print(run(command + ["--dptsg", options.dptsg] * bool(options.dptsg)).output, end="")


def main() -> None:
    parts = {part.__name__: part for part in (start, scan, m1, cores, trees)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--webppl", default="webppl", metavar="COMMAND")
    parser.add_argument("--treebank", type=Path, metavar="FOLDER")
    parser.add_argument("--dptsg", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default=",".join(parts))
    options = parser.parse_args()
    run([*CRPGRAM, "train", "miniscan"])  # compiles
    for name in options.only.split(","):
        parts[name](options)


if __name__ == "__main__":
    main()
