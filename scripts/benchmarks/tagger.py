"""Measure the tagger on the leaves of a treebank: with tags, with a dictionary, and with neither.

tagger.py FOLDER, where FOLDER holds train.mrg.gz, dev.mrg.gz and test.mrg.gz.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import numpy as np

import crpgram
from crpgram.corpus.kinds import Tagged, TaggedText
from crpgram.families.hmm.lattice import viterbi
from crpgram.kit.scoring.tags import sentences

EM_ITERATIONS = (5, 10, 20, 50)
METHODS = ("average", "viterbi")


def supervised(train: TaggedText, test: TaggedText) -> None:
    for prior in ("crp", "pitman-yor", "smoothed", "fixed"):
        started = time.process_time()
        fit = crpgram.train(train, prior=prior, jobs=1)
        print(f"{prior}: trained in {time.process_time() - started:.0f} CPU s")
        for method in METHODS:
            scores = fit.using({"decoding.method": method}).evaluate(test)
            print(
                f"  {method}: accuracy {scores.accuracy:.2%}, on {scores.unknown_tokens} unknown "
                f"tokens {scores.unknown_accuracy:.2%}; log-likelihood {scores.log_likelihood:.0f}"
            )


def dictionary(train: TaggedText, test: TaggedText, seeds: int) -> None:
    """As is usual, both learners see all the words, and a dictionary made from all the tags."""
    text, rows = TaggedText(train.items + test.items), []
    for seed in range(seeds):
        fit = crpgram.train(text, settings={"labels": "dictionary"}, seed=seed, jobs=1)
        ours = [fit.using({"decoding.method": m}).evaluate(test).accuracy for m in METHODS]
        rows.append(ours + em(text, test, np.random.default_rng(seed)))
    names = [*METHODS, *(f"EM, {count} iterations" for count in EM_ITERATIONS)]
    for name, row in zip(names, np.transpose(rows), strict=True):
        print(f"{name}: mean {row.mean():.2%}, from {row.min():.2%} to {row.max():.2%}")


def em(text: TaggedText, test: TaggedText, rng: np.random.Generator) -> list[float]:
    """Viterbi accuracy of the same HMM under Baum-Welch, from nearly uniform parameters."""
    tags = {tag: n for n, tag in enumerate(sorted({t for s in text for t in s.tags}))}
    words = {word: n for n, word in enumerate(sorted({w for s in text for w in s.words}))}
    emit, move = np.zeros((len(words), len(tags))), rng.uniform(0.9, 1.1, (len(tags) + 1,) * 2)
    for sentence in text:
        emit[[words[w] for w in sentence.words], [tags[t] for t in sentence.tags]] = 1
    emit *= rng.uniform(0.9, 1.1, emit.shape)
    longest_first = sorted((s.words for s in text), key=len, reverse=True)
    positions = range(len(longest_first[0]))
    columns = [np.array([words[s[i]] for s in longest_first if len(s) > i]) for i in positions]

    def right(sentence: Tagged) -> int:
        with np.errstate(divide="ignore"):
            path = viterbi(np.log(move), np.log(emit[[words[w] for w in sentence.words]]), 1)[0]
        return int((path == [tags[tag] for tag in sentence.tags]).sum())

    accuracies = []
    for done in range(max(EM_ITERATIONS) + 1):
        move, emit = move / move.sum(axis=1, keepdims=True), emit / emit.sum(axis=0)
        if done in EM_ITERATIONS:
            accuracies.append(sum(map(right, test)) / sum(len(s.words) for s in test))
        move, emit = expected_counts(move, emit, columns)
    return accuracies


def expected_counts(
    move: np.ndarray, emit: np.ndarray, columns: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Forward-backward on all sentences at once. Column i holds the ith word of each."""
    inner, forward = move[:-1, :-1], list[np.ndarray]()
    for column in columns:
        joint = (forward[-1][: len(column)] @ inner if forward else move[-1, :-1]) * emit[column]
        forward.append(joint / joint.sum(axis=1, keepdims=True))
    moves, emits, later = np.zeros_like(move), np.zeros_like(emit), np.zeros((0, len(inner)))
    for column, here in zip(reversed(columns), reversed(forward), strict=True):
        going_on = len(later)
        ahead = np.vstack([later @ inner.T, np.tile(move[:-1, -1], (len(here) - going_on, 1))])
        totals = (here * ahead).sum(axis=1, keepdims=True)
        shares = here * ahead / totals
        moves[:-1, :-1] += inner * ((here / totals)[:going_on].T @ later)
        moves[:-1, -1] += shares[going_on:].sum(axis=0)
        np.add.at(emits, column, shares)
        later = ahead / totals * emit[column]
        later /= later.sum(axis=1, keepdims=True)
    moves[-1, :-1] = shares.sum(axis=0)
    return moves, emits


def unsupervised(train: TaggedText, test: TaggedText, count: int = 12) -> None:
    started = time.process_time()
    fit = crpgram.train(train, settings={"labels": "ignored", "tags": count}, jobs=1)
    seconds, scores = time.process_time() - started, fit.evaluate(test)
    print(
        f"{count} tags: many-to-one {scores.many_to_one:.2%}, V-measure {scores.v_measure:.2%}; "
        f"trained in {seconds:.0f} CPU s"
    )


def speed(train: TaggedText, sweeps: int = 60) -> None:
    """Whole sweeps, with the hyperparameter moves, the log joint and keeping samples."""
    tokens = sum(len(sentence.words) for sentence in train)
    for prior in ("crp", "pitman-yor"):
        fit = crpgram.start(
            train, prior=prior, settings={"labels": "dictionary"}, chains=1, sweeps=sweeps + 1
        )
        next(fit.sweeps())  # compiles
        started = time.process_time()
        fit.resume()
        rate = tokens * sweeps / (time.process_time() - started)
        print(f"{prior}: {rate / 1e6:.2f} million tokens a CPU second")


def main() -> None:
    parts = ("supervised", "dictionary", "unsupervised", "speed")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    files = (options.folder / f"{split}.mrg.gz" for split in ("train", options.split))
    train, test = (TaggedText(tuple(sentences(crpgram.read(file)))) for file in files)
    for part in options.only:
        print(f"== {part}", flush=True)
        if part == "dictionary":
            dictionary(train, test, options.seeds)
        elif part == "speed":
            speed(train)
        elif part == "supervised":
            supervised(train, test)
        else:
            unsupervised(train, test)


if __name__ == "__main__":
    main()
