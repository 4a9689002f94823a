"""What one answer costs from a large saved run: the process's CPU seconds and peak memory.

python scripts/benchmarks/loading.py TREEBANK_FILE [--keep FOLDER]

The treebank is repeated ten times, and each copy respells a tenth of its words so that the
vocabulary grows too. The runs keep as many samples as the defaults do, from fewer sweeps.
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

from processes import CRPGRAM, run

from crpgram.corpus.reading import read
from crpgram.corpus.trees import format_tree

QUERY = "The company said it expects a blorfish loss ."


def tenfold(treebank: Path) -> str:
    text, rng = "\n".join(map(format_tree, read(treebank))) + "\n", random.Random(0)

    def respelt(copy: int) -> str:
        mark = "abcdefghij"[copy]
        return re.sub(r" (?=[a-z]+\))", lambda _: " " + mark * (rng.random() < 0.1), text)

    return "".join(map(respelt, range(10)))


def many_tags() -> str:
    """100,000 word types under 1,500 tags."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(100_000)]
    tokens = [f"{word}/T{rng.randrange(1500)}" for word in words]
    return "".join(" ".join(tokens[at : at + 10]) + "\n" for at in range(0, len(tokens), 10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        (folder / "tenfold.mrg").write_text(tenfold(options.treebank), "utf-8")
        (folder / "tags.tagged").write_text(many_tags(), "utf-8")
        for corpus, model, sweeps in (
            ("tenfold.mrg", "hmm", 12),
            ("tenfold.mrg", "tsg", 7),
            ("tags.tagged", "hmm", 12),
        ):
            out = folder / f"{Path(corpus).stem}-{model}"
            if not out.exists():
                train = [*CRPGRAM, "train", folder / corpus, "--model", model, "--jobs", 1]
                run([*train, "--sweeps", sweeps, "--out", out])
            tries = [run([*CRPGRAM, "predict", out, QUERY]) for _ in range(3)]
            best = min(tries, key=lambda done: done.cpu)
            print(f"{out.name:12} {best.cpu:5.1f} CPU s {best.megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
