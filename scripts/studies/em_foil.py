"""EM memorises one rule for each tree, where the CRP finds fragments that it can use again.

Usage: python scripts/studies/em_foil.py [TREEBANK]

EM needs a list of every fragment of every tree, so keep the trees small.
"""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any

import numpy as np

import crpgram

Tree = Any
"""A label and its children. In a fragment, a substitution site has no children."""
Weights = dict[Tree, float]
ITERATIONS = 60


@cache
def fragments(tree: Tree) -> list[tuple[Tree, tuple[Tree, ...]]]:
    """Each fragment that fits at the top of the tree, with the subtrees left at its sites."""
    label, children = tree
    options = [
        [(child, ())] if isinstance(child, str) else [((child[0], ()), (child,)), *fragments(child)]
        for child in children
    ]
    return [
        ((label, tuple(part for part, _ in chosen)), sum((rest for _, rest in chosen), ()))
        for chosen in product(*options)
    ]


def subtrees(tree: Tree) -> list[Tree]:
    """Parents before their children."""
    return [tree, *(t for child in tree[1] if not isinstance(child, str) for t in subtrees(child))]


def inside(tree: Tree, weights: Weights) -> Weights:
    """The probability of each subtree, summed over its derivations."""
    found: Weights = {}
    for node in reversed(subtrees(tree)):
        uses = fragments(node)
        found[node] = sum(weights.get(f, 0.0) * math.prod(found[t] for t in ts) for f, ts in uses)
    return found


def expected_counts(trees: list[Tree], weights: Weights) -> Weights:
    counts: Weights = defaultdict(float)
    for tree in trees:
        below, begun = inside(tree, weights), defaultdict(float, {tree: 1.0})
        for node in sorted(below, key=lambda node: -len(subtrees(node))):
            for fragment, rest in fragments(node) if begun[node] else ():
                share = weights[fragment] * math.prod(below[t] for t in rest) / below[node]
                counts[fragment] += begun[node] * share
                for subtree in rest:
                    begun[subtree] += begun[node] * share
    return counts


def em(trees: list[Tree]) -> tuple[Weights, Weights]:
    """The grammar of greatest likelihood, from a uniform start, and its expected counts."""
    counts = {f: 1.0 for tree in trees for node in subtrees(tree) for f, _ in fragments(node)}
    for _ in range(ITERATIONS):
        totals: dict[str, float] = defaultdict(float)
        for (label, _), count in counts.items():
            totals[label] += count
        weights = defaultdict(float, {f: n / totals[f[0]] for f, n in counts.items() if n})
        counts = expected_counts(trees, weights)
    return weights, counts


def main(source: str = "pets") -> None:
    corpus = crpgram.read(source)
    train = corpus.select(i for i in range(len(corpus)) if i % 4)
    test = corpus.select(range(0, len(corpus), 4))
    settings = {"trees.binarise": False, "trees.mark_root": False}
    crp, pcfg = (crpgram.train(train, prior=p, settings=settings) for p in ("crp", "fixed"))
    posteriors: list[Any] = [crp.posterior, pcfg.posterior]
    by_crp, by_pcfg = (posterior.log_likelihoods(test) for posterior in posteriors)
    weights, counts = em(list(train))
    by_em = np.array([inside(tree, weights)[tree] for tree in test])
    reused = posteriors[0].expected_counts()

    print(f"{len(train)} trees to learn from, {len(test)} held out.")
    seen = list(dict.fromkeys(train))
    memorised = sum(inside(tree, weights)[tree] for tree in seen)
    kept = np.exp(posteriors[0].log_likelihoods(seen)).sum()
    print(f"Probability spent on those very trees: EM {memorised:.1%}, CRP {kept:.1%}.\n")
    print(f"{'':4} fragments a tree   used at least twice   held-out trees with P > 1e-30")
    for name, found, scores in (("EM", counts, by_em), ("CRP", reused, np.exp(by_crp))):
        twice = sum(count >= 1.5 for count in found.values())
        size = sum(found.values()) / len(train)
        print(f"{name:4} {size:16.2f} {twice:21} {(scores > 1e-30).sum():31}")
    mixes = (np.log(w * by_em + (1 - w) * np.exp(by_pcfg)).sum() for w in np.arange(0, 1, 0.01))
    print(f"\nHeld-out log-likelihood: CRP {by_crp.sum():.1f}, PCFG {by_pcfg.sum():.1f}, ", end="")
    print(f"EM mixed with the PCFG in the best proportion {max(mixes):.1f}\n")
    print(crp.show())


if __name__ == "__main__":
    main(*sys.argv[1:])
