"""A chain's mean grammar, as JSON and as text."""

from __future__ import annotations

from typing import Any

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.pcfg.average import Average

USED = 0.5
"""A rule or a word is listed if a sample uses it this often, on average."""
LISTED_WORDS, SHOWN_WORDS, SHOWN_RULES, LEAST_SHOWN = 100, 10, 6, 0.01


def listed(average: Average, types: Words) -> dict[str, Any]:
    categories = [f"C{number}" for number in range(len(average.roots))]
    tags = [f"W{number}" for number in range(len(average.word_counts))]
    children = [f"{left} {right}" for left in categories for right in categories] + tags
    probs = np.hstack([average.pairs.reshape(len(categories), -1), average.to_class])
    parents = [("ROOT", categories, average.root_counts, average.roots)]
    parents += [
        (name, children, average.rule_counts[a], probs[a]) for a, name in enumerate(categories)
    ]
    rules = [
        {
            "rule": f"{parent} -> {names[dish]}",
            "probability": float(chances[dish]),
            "count": float(counts[dish]),
        }
        for parent, names, counts, chances in parents
        for dish in _most_used(counts)
    ]
    classes = {
        name: {
            "tokens": float(counts.sum()),
            "words": {types[word]: float(counts[word]) for word in used[:LISTED_WORDS]},
        }
        for name, counts in zip(tags, average.word_counts, strict=True)
        if (used := _most_used(counts))
    }
    return {"rules": rules, "classes": classes}


def shown(grammar: dict[str, Any]) -> str:
    choices: dict[str, list[str]] = {}
    for rule in grammar["rules"]:
        parent, children = rule["rule"].split(" -> ")
        if rule["probability"] >= LEAST_SHOWN:
            choices.setdefault(parent, []).append(f"{children} {rule['probability']:.2f}")
    lines = ["The likeliest chain's main rules, with their probabilities:"]
    for parent, own in choices.items():
        more = ["..."] * (len(own) > SHOWN_RULES)
        lines.append(f"  {parent:4} -> {' | '.join(own[:SHOWN_RULES] + more)}")
    lines += ["", "Its word classes, with their commonest words:"]
    for name, entry in grammar["classes"].items():
        words = list(entry["words"])
        lines.append(
            f"  {name:4} {' '.join(words[:SHOWN_WORDS])}{' ...' * (len(words) > SHOWN_WORDS)}"
        )
    return "\n".join(lines)


def _most_used(counts: np.ndarray) -> list[int]:
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= USED)].tolist()
