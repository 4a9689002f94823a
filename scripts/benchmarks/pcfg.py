"""Measure the brackets that `pcfg` finds in raw sentences, with default settings.

pcfg.py [--only development,held-out,treebank] [--treebank FILE] [--seeds N]

Each generated language gives 1,500 sentences to learn from and 300 others to score. The defaults
were chosen on the development languages. FILE is a treebank, whose sentences of 2 to 20 words are
learned without their punctuation or trees, and then scored. Times are CPU seconds on one thread.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

from pcfg_languages import DEVELOPMENT, HELD_OUT, draw_trees

import crpgram
from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.trees import clean, leaves
from crpgram.kit.scoring.unlabelled import is_punctuation

LANGUAGES = {"development": DEVELOPMENT, "held-out": HELD_OUT}


def words_of(tree: Node) -> list[str]:
    return [word for word in leaves(tree) if not is_punctuation(word)]


def measure(name: str, train: list[Node], test: list[Node], seeds: int) -> None:
    sentences, scores, seconds = [" ".join(words_of(tree)) for tree in train], [], []
    for seed in range(seeds):
        started = time.process_time()
        fit = crpgram.train(sentences, "pcfg", seed=seed, jobs=1)
        seconds.append(time.process_time() - started)
        found = fit.evaluate(Treebank(tuple(test)))
        scores.append(100 * found["f1"])
    left, right = (100 * found[f"{side}_branching_f1"] for side in ("left", "right"))
    print(
        f"{name}, {len(train):,} sentences: F1 {mean(scores):.1f} ({min(scores):.1f} to "
        f"{max(scores):.1f}); left {left:.1f}, right {right:.1f}; {mean(seconds):.0f} CPU s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--only", default="development,held-out,treebank")
    parser.add_argument("--treebank", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    crpgram.train("pets", "pcfg", sweeps=2, settings={"search.edits": 2})  # compiles
    wanted = options.only.split(",")
    for group, languages in LANGUAGES.items():
        for name, grammar in languages.items():
            if group in wanted or name in wanted:
                train, test = draw_trees(grammar, 1500, 0), draw_trees(grammar, 300, 1)
                measure(name, train, test, options.seeds)
    if options.treebank and "treebank" in wanted:
        treebank = crpgram.read(options.treebank)
        if not isinstance(treebank, Treebank):
            parser.error(f"{options.treebank} is not a treebank")
        trees = clean(treebank)[0]
        short = [tree for tree in trees if 2 <= len(words_of(tree)) <= 20]
        measure("treebank", short, short, options.seeds)


if __name__ == "__main__":
    main()
