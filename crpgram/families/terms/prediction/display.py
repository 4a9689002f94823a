"""The learned grammar and derivations, as a linguist would write them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.display.tables import aligned
from crpgram.display.trees import Outline, Step
from crpgram.families.terms.notation.lists import LATER, Member
from crpgram.families.terms.notation.pieces import find_classes, role_name, unapplied, unfused
from crpgram.families.terms.notation.references import split_role
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prior.contexts import TOP, Level
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import AFTER, BEFORE, item_at
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records

SILENCE = "∅"
SHOWN = 4
"""Phrases of a head, or markers of an argument."""
MEMBERS = 12
RARE = 0.1
"""A phrase, marker or order is not shown if it has less than this share of the uses."""

Uses = dict[str, float]
"""Phrases with their mean numbers of uses in a sample, commonest first."""


def describe_grammar(data: Encoding, samples: Sequence[Plain]) -> dict[str, Any]:
    """`lexicon` has each head's own phrases, and `rules` each order that a function is said in."""
    names, frames = ["", *data.heads], [None, *data.frames]
    own = _phrase_uses(data, samples, Level.PHRASES_BY_NEIGHBOUR)
    markers = _phrase_uses(data, samples, Level.MARKERS_BY_HEAD)
    uses: Counter[tuple[int, int, bool, int]] = Counter()
    for sample in samples:
        for head, frame, is_silent, order, count in sample["orders"].tolist():
            uses[head, frame, is_silent, order] += count
    rules = []
    for (head, frame, is_silent, order), count in uses.most_common():
        if not (roles := frames[frame]):
            continue
        said = []
        for item in (item_at(order, place) for place in range(len(roles) + (not is_silent))):
            if item == len(roles):
                said.append(choices(own[head,]))
            else:
                before, after = (markers[2 * item + side, frame, head] for side in (BEFORE, AFTER))
                said += [_marker(before), f"x{item + 1}", _marker(after)]
        meaning, wording = _skeleton(data, names[head], roles), " ".join(filter(None, said))
        rules.append({"meaning": meaning, "wording": wording, "uses": count / len(samples)})
    ends = [_marker(markers[side, TOP, TOP]) for side in (BEFORE, AFTER)]
    levels = (Level.ORDERS_BY_HEAD, Level.PHRASES_BY_HEAD, Level.MARKERS_BY_HEAD)
    return {
        "size": float(np.mean([sum(len(_served(data, s, n)) for n in levels) for s in samples])),
        "lexicon": {name: own[data.heads[name],] for name, _ in data.head_counts.most_common()},
        "classes": {
            head: dict(own.most_common()) for head, own in find_classes(data.terms).items()
        },
        "rules": rules,
        "sentence": " ".join(filter(None, [ends[0], "x1", ends[1]])),
    }


def print_grammar(grammar: dict[str, Any]) -> str:
    lexicon = [(head, listed(uses)) for head, uses in grammar["lexicon"].items()]
    rules = [*rule_rows(grammar["rules"]), ("a whole sentence", "", grammar["sentence"])]
    classes = [
        (
            head,
            ", ".join([*names][:MEMBERS])
            + f" and {len(names) - MEMBERS} more" * (len(names) > MEMBERS),
        )
        for head, names in grammar["classes"].items()
    ]
    title = "Classes: the names that a head takes, commonest first"
    return "\n".join(
        [
            f"Lexicon: each head's own words, with their shares ({SILENCE} is none)",
            aligned(lexicon, indent=2),
            "",
            *([title, aligned(classes, indent=2), ""] if classes else []),
            "Functions: uses and word order, with {own words}, [markers] and (optional markers)",
            aligned(rules, indent=2),
        ]
    )


def rule_rows(rules: Sequence[dict[str, Any]]) -> list[tuple[str, str, str]]:
    """The commonest functions first, each with the orders in which it is often said."""
    totals: dict[str, float] = defaultdict(float)
    for rule in rules:
        totals[rule["meaning"]] += rule["uses"]
    return [
        (rule["meaning"], f"{rule['uses']:.0f}", rule["wording"])
        for rule in sorted(rules, key=lambda r: (-totals[r["meaning"]], r["meaning"]))
        if rule["uses"] >= max(RARE * totals[rule["meaning"]], 0.5)
    ]


def common(uses: Uses) -> dict[str, float]:
    """The phrases that are worth showing, with their shares."""
    total = sum(uses.values())
    shares = [(phrase, count / total) for phrase, count in uses.items()][:SHOWN]
    return dict(shares[:1] + [(phrase, share) for phrase, share in shares[1:] if share >= RARE])


def listed(uses: Uses) -> str:
    return "  ".join(f"{phrase or SILENCE} {share:.2f}" for phrase, share in common(uses).items())


def choices(uses: Uses) -> str:
    """A head's own words, where it has any."""
    return "{" + " | ".join(common({phrase: n for phrase, n in uses.items() if phrase})) + "}"


def outline_of(term: Term, words: Words, wordings: Records) -> Outline:
    """The term as a tree, with the words that each node accounts for."""
    queue, firsts = [term], []
    for node in queue:  # the order of the wordings
        firsts.append(len(queue))
        queue.extend(node.arguments)

    def steps(index: int, role: str, depth: int) -> Iterator[Step]:
        node, wording = queue[index], wordings[index]
        before, own, after = (
            " ".join(words[wording[start] : wording[stop]])
            for start, stop in (("lead", "start"), ("own_start", "own_stop"), ("stop", "tail"))
        )
        label = f"{role} = " * bool(role) + (node.head or "()")
        yield Step(depth, label, (before, own or SILENCE, after))
        roles = [split_role(role) for role in node.roles or ()]
        for place, (name, references) in enumerate(roles):
            yield from steps(firsts[index] + place, role_name(name), depth + 1)
            for _, inner, source in references:
                repeated = roles[source][0] or f"argument {source + 1}"
                label = f"{inner} = " * bool(inner) + f"(the {repeated} of {node.head})"
                yield Step(depth + 2, label, ("", SILENCE, ""))

    return Outline(list(steps(0, "", 0)), ("node", "marker before", "own words", "marker after"))


def _served(data: Encoding, sample: Plain, level: Level) -> Records:
    served, starts = sample["served"], data.contexts.starts
    return served[slice(*np.searchsorted(served["restaurant"], starts[level : level + 2]))]


def _phrase_uses(
    data: Encoding, samples: Sequence[Plain], level: Level
) -> dict[tuple[int, ...], Uses]:
    """For the first level of a chain, where a customer is a use. Own phrases go by head alone."""
    keys = data.contexts.of_level(level)
    counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for sample in samples:
        for restaurant, phrase, customers, _ in _served(data, sample, level).tolist():
            key = keys[restaurant]
            counts[(key.b,) if level == Level.PHRASES_BY_NEIGHBOUR else key[1:]][phrase] += (
                customers
            )
    uses: dict[tuple[int, ...], Uses] = defaultdict(dict)
    for context, phrases in counts.items():
        for phrase, count in phrases.most_common():
            uses[context][" ".join(data.phrase(phrase))] = count / len(samples)
    return uses


def _marker(uses: Uses) -> str:
    phrases = common(uses)
    said = " | ".join(filter(None, phrases))
    return said and (f"({said})" if "" in phrases else f"[{said}]")


def _skeleton(data: Encoding, head: str, roles: Sequence[str]) -> str:
    """A head with variables for its arguments, as in `want(agent=x1, xcomp=x2[agent=x1])`."""
    names, arguments = [], []
    for place, (name, references) in enumerate(map(split_role, roles), 1):
        notes = (f"[{f'{inner}=' * bool(inner)}x{source + 1}]" for _, inner, source in references)
        names.append(name.written if isinstance(name, Member) else "" if name == LATER else name)
        arguments.append(Term(f"x{place}" + "".join(notes)))
    return data.notation.write(unapplied(unfused(Term(head, tuple(names), tuple(arguments)))))
