"""Measure the tree substitution grammar on a treebank, beside any peers that are installed.

Usage: treebank.py FOLDER [--split dev] [--only accuracy,flip,nltk,growth,compile]
                                  [--dptsg FOLDER] [--evalb "evalb -p COLLINS.prm"]

FOLDER holds train.*, dev.* and test.* in Penn format. Times are CPU seconds.
"""

from __future__ import annotations

import argparse
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from processes import CRPGRAM
from processes import run as measure

import crpgram
from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import clean, format_tree, leaves, to_nltk
from crpgram.experiments.paired import paired_difference

RIVALS: dict[str, dict[str, Any]] = {
    "fixed": {"prior": "fixed"},
    "smoothed": {"prior": "smoothed"},
    "smoothed, 2 ancestors": {"prior": "smoothed", "trees.ancestors": 2},
}


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.train_file, self.test_file = (
            str(next(options.folder.glob(f"{name}.*"))) for name in ("train", options.split)
        )
        self.train, self.test = (read_clean(file) for file in (self.train_file, self.test_file))
        self.run = options.run or scratch / "run"

    def accuracy(self) -> None:
        """Default settings, under the CRP and its rivals. A PCFG needs no sampling."""
        if not self.run.exists():
            used = measure([*CRPGRAM, "train", self.train_file, "--jobs", 1, "--out", self.run])
            row("training", f"{used.cpu:.0f} s, {used.megabytes:.0f} MB")
        first = None
        for name, settings in {"crp": None, **RIVALS}.items():
            if settings is None:
                fit = crpgram.load(self.run)
            else:
                fit = crpgram.start(self.train, settings=settings, sweeps=1, chains=1).resume()
            scores = fit.evaluate(self.test)
            first = first or scores
            if settings is not None:
                gap = paired_difference(("crp", name), first, scores)["f1"]
                lead = f"{100 * gap['difference']:.1f} ± {100 * gap['standard_error']:.1f}"
                row(f"{name}: the CRP's lead in F1", lead)
            row(f"{name}: F1, at most 40 words", f"{scores.f1_up_to_40:.2%}")
            row(f"{name}: F1, all {scores['items']} sentences", f"{scores.f1:.2%}")
            row(f"{name}: its standard error", f"{standard_error(scores):.2%}")
            row(f"{name}: fallback trees", scores.fallbacks)
            row(f"{name}: held-out log-likelihood", f"{scores.log_likelihood:.0f}")
        fit, answers = crpgram.load(self.run), []
        row("building the mean grammar", f"{timed(lambda: fit.predict('a')):.1f} s")
        seconds = timed(lambda: answers.extend(fit.predict_all(map(leaves, self.test))))
        row("parsing", f"{len(self.test) / seconds:.1f} sentences a second")
        row("EVALB's F1: all, at most 40 words", self._evalb([answer.best for answer in answers]))

    def flip(self) -> None:
        """Both programs flip the nodes of the same unbinarised trees, with fixed parameters."""
        sites = sum(line.count("(") - 1 for line in map(format_tree, self.train))
        settings = {"sampler": "flip", "cache.concentration": 100, "base.stop": 0.9}
        settings |= {"trees.binarise": False, "trees.mark_root": False, "trees.ancestors": 0}
        sweeps = crpgram.start(self.train, sweeps=1000, chains=1, settings=settings).sweeps()
        next(sweeps)
        ours = sites * 200 / timed(lambda: list(islice(sweeps, 200)))
        row("node flips", f"{ours:,.0f} a second")
        if self.options.dptsg is None:
            row("node flips, dptsg", "not measured: give --dptsg")
            return
        theirs = sites * 4 / (self._dptsg(5) - self._dptsg(1))
        row("node flips, dptsg", f"{theirs:,.0f} a second; crpgram is {ours / theirs:.0f} times")

    def nltk(self) -> None:
        """Short sentences of the training set, since NLTK's parser refuses unknown words."""
        import nltk

        trees = [
            to_nltk(Node("TOP", tree.children if not tree.label else (tree,)))
            for tree in self.train
        ]
        pcfg = nltk.induce_pcfg(
            nltk.Nonterminal("TOP"), [r for t in trees for r in t.productions()]
        )
        short = [words for words in map(leaves, self.train) if 6 <= len(words) <= 8][:4]
        parser = nltk.ViterbiParser(pcfg, max_time=None)
        theirs = timed(lambda: [list(parser.parse(words)) for words in short])
        fit = crpgram.load(self.run) if self.run.exists() else crpgram.train(self.train)
        fit.predict("a")
        ours = timed(lambda: fit.predict_all(short * 20)) / 20
        row("6 to 8 words", f"{theirs / ours:.0f} times as fast as nltk.ViterbiParser")

    def growth(self) -> None:
        """Ten copies of the treebank, each with rare words of its own, and a fixed 20 sweeps."""
        for copies in (1, 10):
            file = self.scratch / f"{copies}.mrg"
            write(
                file, (format_tree(varied(t, copy)) for copy in range(copies) for t in self.train)
            )
            used = measure([*CRPGRAM, "train", str(file), "--sweeps", "20", "--chains", "1"])
            row(
                f"{copies * len(self.train):,} trees",
                f"{used.cpu:.0f} s, {used.megabytes:.0f} MB",
            )

    def compile(self) -> None:
        """Train on a small treebank and parse, with no compiled code at hand."""
        used = measure([*CRPGRAM, "train", "pets"], NUMBA_CACHE_DIR=str(self.scratch / "cache"))
        row("first run, with compilation", f"{used.cpu:.0f} s")

    def _evalb(self, parses: list[str]) -> str:
        if self.options.evalb is None:
            return "not measured: give --evalb"
        files = [self.scratch / "gold", self.scratch / "parses"]
        for file, trees in zip(files, (map(format_tree, self.test), parses), strict=True):
            write(file, map(with_top, trees))
        command = [*shlex.split(self.options.evalb), *map(str, files)]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        skipped = re.findall(r"Error sentence\s*=\s*(\d+)", report)[0]
        return ", ".join(re.findall(r"FMeasure\s*=\s*(\S+)", report)) + f" ({skipped} left out)"

    def _dptsg(self, sweeps: int) -> float:
        home, work = self.options.dptsg.resolve(), self.scratch / f"dptsg{sweeps}"
        work.mkdir()
        corpus, lexicon, pcfg = (str(work / name) for name in ("trees", "lexicon", "pcfg"))
        environment = {"DPTSG": str(home), "PERL5LIB": str(home)}
        write(Path(corpus), (with_top(format_tree(tree)) for tree in self.train))
        Path(lexicon).write_text(
            measure(["perl", f"{home}/scripts/build_lex.pl"], corpus, **environment).output
        )
        script = f"{home}/scripts/rule_probs.pl"
        Path(pcfg).write_text(
            measure(["perl", script, "-lexicon", lexicon], corpus, **environment).output
        )
        given = {"corpus": corpus, "lexicon": lexicon, "pcfg": pcfg, "rundir": work}
        given |= {"alpha": 100, "stop": 0.9, "iters": sweeps, "dump": 1000}
        flags = [str(word) for name, value in given.items() for word in (f"-{name}", value)]
        return measure(["perl", f"{home}/tsg.pl", *flags], **environment).cpu


def timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def standard_error(scores: Any) -> float:
    """Of F1 over the choice of sentences, by the delta method."""
    _, right, out_of = scores.by_item
    return float((right - scores.f1 * out_of).std(ddof=1) / out_of.mean() / len(right) ** 0.5)


def read_clean(file: str) -> Any:
    corpus: Any = crpgram.read(file)
    return clean(corpus)[0]


def with_top(tree: str) -> str:
    if tree.startswith("( "):
        return "(TOP" + tree[1:]
    return tree if tree.startswith("(TOP ") else f"(TOP {tree})"


def varied(node: Node, copy: int) -> Node:
    """Long words, which are mostly the rare ones, get a prefix."""
    below = (
        varied(c, copy) if isinstance(c, Node) else "x" * copy * (len(c) > 7) + c for c in node[1]
    )
    return Node(node.label, tuple(below))


def write(file: Path, lines: Iterable[str]) -> None:
    file.write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def row(name: str, value: object) -> None:
    print(f"{name:38} {value}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--only", default="compile,accuracy,flip,nltk,growth")
    parser.add_argument("--run", type=Path, help="keep the trained run here, or use the one here")
    parser.add_argument("--dptsg", type=Path, help="a checkout of github.com/mjpost/dptsg")
    parser.add_argument("--evalb", help="a command that takes the gold file and the parses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for name in options.only.split(","):
            getattr(bench, name)()


if __name__ == "__main__":
    main()
