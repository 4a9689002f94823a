"""How time and memory grow with the job, at the usual size and at ten times that.

python scripts/benchmarks/growth.py [--only TEXT]

Each row is a `crpgram train` process of its own. treebank.py does the same for trees.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from processes import CRPGRAM, run

Pair = tuple[list[str], list[str]]


def instructions(scale: int, rng: random.Random) -> Callable[[], Pair]:
    """A language built like SCAN, with 13 words for each unit of `scale`."""
    templates = [rng.choices([0, 1], k=rng.randint(1, 4)) for _ in range(4 * scale)]
    templates = [rng.sample([0, 1, *more], len(more) + 2) for more in templates]

    def name(kind: str, count: int) -> tuple[int, list[str]]:
        number = rng.randrange(count * scale)
        return number, [f"{kind}{number}"]

    def clause() -> Pair:
        (_, verb), (_, side) = name("verb", 5), name("side", 2)
        parts = [verb[0].upper()], [side[0].upper()]
        number, word = name("via", 2)
        is_plain = rng.random() < 1 / 3
        template = [1, 0] if is_plain else templates[number]
        words, output = verb + word * (not is_plain) + side, [parts[i][0] for i in template]
        number, word = name("times", 2)
        return (
            (words, output) if rng.random() < 1 / 3 else (words + word, output * (2 + number % 2))
        )

    def sentence() -> Pair:
        (left, first), (right, second), (number, word) = clause(), clause(), name("then", 2)
        return left + word + right, second + first if number % 2 else first + second

    return sentence


def logical_form(rng: random.Random) -> Pair:
    """A sentence with a meaning that names positions, as COGS has, which no template can do."""
    words: list[str] = []
    output: list[str] = []
    for role in rng.sample(["agent", "theme", "recipient", "nmod"], rng.randint(2, 4)):
        noun, link = (f"{kind}{int(rng.paretovariate(0.4)) % 350}" for kind in ("noun", "verb"))
        words += [rng.choice(["a", "the"]), noun, link]
        here, there = str(len(words) - 2), str(len(words) - 1)
        output += f"{noun} ( x _ {here} ) AND {link} . {role} ( x _ {there} , x _ {here} )".split()
    return words, output


def episode(draw: Callable[[], Pair], size: int) -> str:
    def lines(count: int) -> str:
        pairs = (draw() for _ in range(count))
        return "".join(f"IN: {' '.join(words)} OUT: {' '.join(out)}\n" for words, out in pairs)

    return f"*SUPPORT*\n{lines(size)}*QUERY*\n{lines(300)}"


def corpora() -> Iterator[tuple[str, Callable[[], Pair], int]]:
    for scale, size in ((1, 20_000), (1, 200_000), (10, 20_000)):
        yield f"{size:,} pairs, {13 * scale} words", instructions(scale, random.Random(0)), size
    yield "24,000 logical forms", partial(logical_form, random.Random(0)), 24_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose name has this text")
    only = parser.parse_args().only
    run([*CRPGRAM, "train", "miniscan"])  # compiles
    print(f"{'':26} {'CPU s':>7} {'MB':>6} {'accuracy':>9}")
    for name, draw, size in corpora():
        if only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            corpus, out = Path(folder, "corpus.txt"), Path(folder, "run")
            corpus.write_text(episode(draw, size), "utf-8")
            options = ["--model", "instructions", "--out", out, "--json"]
            done = run([*CRPGRAM, "train", corpus, *options])
            scores = json.loads(run([*CRPGRAM, "evaluate", out, corpus, "--json"]).output)
        print(f"{name:26} {done.cpu:7.1f} {done.megabytes:6.0f} {scores['accuracy']:9.1%}")
        for warning in json.loads(done.output)["warnings"]:
            print(f"    {warning[:90]}", flush=True)


if __name__ == "__main__":
    main()
