"""An instruction grammar and its derivations, for people."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crpgram.display.trees import Outline, Step
from crpgram.families.instructions.language.alphabet import Alphabet
from crpgram.families.instructions.language.interpreter import TOO_LONG, Workspace
from crpgram.families.instructions.language.notation import ANY_WORD, EMPTY, JOIN, Rule
from crpgram.families.instructions.language.parsing import ILL_FORMED, MISSING, NOWHERE
from crpgram.families.instructions.language.rules import MAX_CLASSES
from crpgram.inference.posterior import clip
from crpgram.kit.compiled.jit import Records

LEAST_LISTED, LEAST_SHOWN, MOST_SHOWN = 0.005, 0.05, 300
SURE = 0.75
"""A class or a head is shown if it has this much of its rule's probability."""
ROUGH = 0.03
"""A share whose standard error is larger is shown with one decimal."""
LONGEST_QUOTED = 60


class Sense(NamedTuple):
    episode: int
    word: str
    rule: Rule
    rank: int
    probability: float
    """That a token of the word has this rule and rank."""
    by_batch: Any = 0.0
    """The same in each stretch of each chain, if the posterior is sampled."""


def name_classes(rules: Sequence[Rule]) -> list[Rule]:
    """One sample's rules, with classes numbered so that they compare with another sample's.

    Classes that every rule treats alike become one. They are numbered by their symbols.
    """
    effects = [
        tuple(dict(rule.cases).get(number, rule.own) for rule in rules if rule.cases)
        for number in range(MAX_CLASSES)
    ]
    used = {effects[rule.word_class or 0]: rule.word_class or 0 for rule in rules}
    firsts = [used[effect] for effect in sorted(used, key=str)]
    numbers = {effects[old]: new for new, old in enumerate(firsts)}
    named = []
    for rule in rules:
        own, *others = (dict(rule.cases).get(old, rule.own) for old in firsts)
        cases = tuple((new, items) for new, items in enumerate(others, 1) if items != own)
        word_class = numbers[effects[rule.word_class or 0]] if others else None
        named.append(rule._replace(own=own, cases=cases, word_class=word_class))
    return named


def list_rules(senses: Iterable[Sense], episodes: int) -> list[dict[str, Any]]:
    """One row for each word, shape and template: primitives first, then from tight to loose.

    Few examples rarely settle whether a slot takes a word or a phrase. So a row is written with
    its likeliest slots, and `slots` is their probability given the rest of the rule. With many
    episodes, the rows are those of the shared cache: the functions' shapes, whatever their word.
    """
    groups: dict[tuple[Any, ...], list[Sense]] = defaultdict(list)
    for sense in senses:
        rule, word, shape = sense.rule, sense.word, tuple(map(len, sense.rule.variables()))
        if episodes > 1:
            closer, word = rule.closer and ANY_WORD, word and ANY_WORD
            rule = rule._replace(own=(), cases=(), closer=closer, word_class=None, head=None)
            shares = sense.probability / episodes, sense.by_batch / episodes
            sense = Sense(sense.episode, sense.word, rule, sense.rank, *shares)
        if episodes == 1 or any(shape):
            groups[word, any(shape), shape, rule.closer, rule.meaning(word, "123")].append(sense)
    rows = [_row(word, is_function, group) for (word, is_function, *_), group in groups.items()]
    rows.sort(key=lambda row: -row["probability"])
    leaders = {row["word"]: row for row in reversed(rows)}
    rows.sort(key=lambda row: (leaders[row["word"]]["rank"] or 0, row["word"]))
    return [r for r in rows if r["probability"] >= LEAST_LISTED or r is leaders[r["word"]]]


def _row(word: str, is_function: bool, senses: Sequence[Sense]) -> dict[str, Any]:
    def likeliest(*fields: str) -> tuple[dict[str, Any], float]:
        shares: dict[tuple[Any, ...], float] = defaultdict(float)
        for sense in senses:
            shares[tuple(getattr(sense.rule, field) for field in fields)] += sense.probability
        best = max(shares, key=shares.__getitem__)
        return dict(zip(fields, best, strict=True)), shares[best] / total

    total = sum(sense.probability for sense in senses)
    chosen, of_slots = likeliest("left", "right", "groups_right")
    each = sum(sense.by_batch for sense in senses)
    with_slots = sum(s.by_batch for s in senses if s.rule == s.rule._replace(**chosen))
    for field in ("word_class", "head"):
        value, share = likeliest(field)
        chosen |= value if share >= SURE else {field: None}
    if senses[0].rule.cases:
        chosen |= likeliest("head")[0]
    error = _standard_error((with_slots - of_slots * each) / total)
    rank = 1 + sum(sense.rank * sense.probability for sense in senses) / total
    return {
        "word": word,
        "rule": senses[0].rule._replace(**chosen).write(word),
        "probability": min(float(total), 1.0),
        "probability_error": _standard_error(each),
        "slots": min(float(of_slots), 1.0) if is_function else None,
        "slots_error": error if is_function else None,
        "rank": float(rank) if is_function else None,
    }


def _standard_error(by_batch: Any) -> float:
    size = np.size(by_batch)
    return float(np.std(by_batch, ddof=1) / np.sqrt(size)) if size > 1 else 0.0


def _known_digits(row: dict[str, Any], name: str) -> str:
    return f"{row[name]:.{1 if row[f'{name}_error'] > ROUGH else 2}f}".ljust(4)


def show_rules(rows: Sequence[dict[str, Any]]) -> str:
    listed: Counter[str] = Counter()
    shown = []
    for row in rows:
        if row["probability"] >= LEAST_SHOWN or not listed[row["word"]]:
            shown.append(row)
        listed[row["word"]] += 1
    if not shown:
        return "Nothing was studied, so every meaning comes from the prior."
    lines = ["   P  slots  rank  rule"]
    for row in shown[:MOST_SHOWN]:
        details = row["rank"] and f" {_known_digits(row, 'slots')}  {row['rank']:4.1f}"
        label = "   (adjacent phrases)" * (row["word"] == JOIN)
        lines.append(
            f"{_known_digits(row, 'probability')}  {details or '':11}  {row['rule']}{label}"
        )
    if len(shown) > MOST_SHOWN:
        lines.append(f"and {len(shown) - MOST_SHOWN} more rules, which --json lists")
    key = "x is a phrase and u one word; `slots` is how sure that is. Rank 1 binds tightest."
    return "\n".join([*lines, key])


def draw_tree(
    tokens: Sequence[str], rules: Records, work: Workspace, alphabet: Alphabet
) -> Outline:
    """The derivation that the interpreter left in the workspace."""

    def describe(index: int, depth: int) -> Step:
        node = work.nodes[index]
        words, written = tuple(tokens[node["start"] : node["stop"]]), "ill-formed"
        if node["rule"] != ILL_FORMED:
            word = JOIN if node["at"] == NOWHERE else tokens[node["at"]]
            written = alphabet.from_record(rules[node["rule"]]).write(word)
        if node["rule"] != ILL_FORMED and not node["children"]:
            return Step(depth, written)
        output = work.output[node["offset"] :][: min(node["length"], LONGEST_QUOTED + 1)].tolist()
        is_long = node["length"] == TOO_LONG
        meaning = "(too long)" if is_long else clip(alphabet.spell(output), LONGEST_QUOTED)
        return Step(
            depth, f"{clip(words, LONGEST_QUOTED)} -> {meaning or EMPTY}", (f"by {written}",)
        )

    steps, pending = [], [(0, 0)]
    while pending:
        index, depth = pending.pop()
        steps.append(describe(index, depth))
        children = work.nodes[index]["child"] + np.arange(work.nodes[index]["children"])
        pending += [(n, depth + 1) for n in children[::-1] if work.nodes[n]["rule"] != MISSING]
    return Outline(tuple(steps))
