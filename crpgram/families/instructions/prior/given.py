"""Rules that the learner is given: clamped to a word, or inherited in the shared restaurants."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from crpgram.errors import CrpgramWarning, InputError
from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.alphabet import Alphabet
from crpgram.families.instructions.language.encoding import Encoded
from crpgram.families.instructions.language.notation import (
    ANY_WORD,
    JOIN,
    Rule,
    WrittenRule,
    read_rule,
)
from crpgram.families.instructions.language.rules import LEXICAL, MAX_CLASSES, RULE, copy_rule
from crpgram.families.instructions.migrations import MIGRATIONS
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import HEAD_CHOICES, base_prob, draw_rank
from crpgram.families.instructions.prior.grammar import NO_WORD, WORD, Grammar, open_table, sit
from crpgram.families.instructions.prior.weights import Base
from crpgram.kit.compiled.jit import Records, kernel
from crpgram.runs.manifest import refusing_damage
from crpgram.runs.migrating import migrate
from crpgram.runs.storage import Folder

MOST_CUSTOMERS = 1_000_000

_base_prob = kernel(base_prob)


def read_clamped(texts: Sequence[str], ranks: int, is_numeric: bool) -> list[WrittenRule]:
    rules = [read_rule(text, is_numeric) for text in texts]
    counts = Counter(written.word for written in rules)
    for text, (word, rule, rank, _) in zip(texts, rules, strict=True):
        if rank is not None and not 0 <= rank < ranks:
            raise InputError(f"the rule '{text}' needs a rank from 1 to {ranks}")
        if not {rule.word_class or 0, *dict(rule.cases)} <= {*range(MAX_CLASSES)}:
            raise InputError(f"the rule '{text}' needs classes from 1 to {MAX_CLASSES}")
        if counts[word] > 1:
            raise InputError(f"clamp has two rules for '{word or 'juxtaposition'}'")
    return rules


def clamp(clamped: Sequence[WrittenRule], corpus: Encoded) -> tuple[Records, Records]:
    """The records of all words, and the rules of the clamped ones."""
    words, symbols = np.zeros(len(corpus.words), WORD), set(corpus.symbols)
    words["is_juxtaposition"] = [word == JOIN for _, word in corpus.words]
    words["is_symbol"] = [word in symbols for _, word in corpus.words]
    rules = np.array([corpus.alphabet.to_record(written) for written in clamped], RULE)
    rules["rank"][rules["cache"] == LEXICAL] = 0
    rules["seed"] = [written.seed for written in clamped]
    rules, every = np.tile(rules, corpus.episodes), [*clamped] * corpus.episodes
    given, is_open = words[len(words) - len(every) :], [written.rank is None for written in every]
    given["is_clamped"] = True
    given["needs_rank"] = np.array(is_open, bool) & (rules["cache"] != LEXICAL)
    given["needs_class"] = [written.rule.word_class is None for written in every]
    given["needs_head"] = [written.rule.head is None for written in every]
    return words, rules


def read_inherited(lines: Sequence[str], is_numeric: bool) -> Counter[WrittenRule]:
    """Customers, from lines such as `12: x1 _ x2 -> [x2] [x1]`."""
    customers: Counter[WrittenRule] = Counter()
    for line in lines:
        match = re.fullmatch(r"\s*(\d+):(.*)", line)
        if not match or read_rule(match[2], is_numeric).seed:
            raise InputError(f"inherit needs lines like '3: x1 _ -> [x1] [x1]', not '{line}'")
        customers[read_rule(match[2], is_numeric)] += int(match[1])
    if customers.total() > MOST_CUSTOMERS:
        raise InputError(f"inherit has more than the limit of {MOST_CUSTOMERS:,} customers")
    return customers


def inherit(customers: Counter[WrittenRule], corpus: Encoded, base: Base) -> Records:
    """One rule for each customer, leaving out those that this base cannot generate."""
    if not customers:
        return np.zeros(0, RULE)
    if base.sources[kinds.FUNCTIONS]["rank_is_shared"]:
        raise InputError("a model with function keywords cannot inherit a cache")
    known = [w for w in customers if w.rule.is_numeric or {*w.rule.symbols()} <= {*corpus.symbols}]
    rules = np.array([corpus.alphabet.to_record(written) for written in known], RULE)
    is_possible = np.array([_base_prob(base, rule, int(rule["cache"])) > 0 for rule in rules], int)
    kept = np.repeat(rules, is_possible * np.array([customers[rule] for rule in known], int))
    if len(kept) < customers.total():
        lost = f"{customers.total() - len(kept)} of {customers.total()} inherited rules"
        warnings.warn(f"{lost} cannot occur here and are left out", CrpgramWarning, stacklevel=2)
    return kept


def rules_of_run(folder: str) -> list[str]:
    """The shapes and juxtapositions in the last sample of a saved run's best chain."""
    run = Folder.open(folder)
    chains = [chain for chain in run.checkpoint["chains"] if chain["samples"]]
    if run.header.settings["family"] != "instructions" or not chains:
        raise InputError("only an instruction run with a posterior can be inherited", folder)
    with refusing_damage(folder):
        migrate(run, MIGRATIONS)
        best = max(chains, key=lambda chain: chain["trace"]["log_joint"][-1])
        rules, counts, _ = best["samples"][-1]
        state = best["state"]["states"][0] if "states" in best["state"] else best["state"]
        alphabet = Alphabet(state["symbols"], (), run.header.settings["base"]["largest_number"])
        is_shape = (counts["word"] != NO_WORD) & (rules["cache"] != LEXICAL) & (rules["seed"] == 0)
        names = np.where(rules["cache"][is_shape] == kinds.JUXTAPOSITION, JOIN, ANY_WORD).tolist()
        written = Counter(map(Rule.write, map(alphabet.shape_of, rules[is_shape]), names))
    return [f"{count}: {text}" for text, count in written.most_common()]


@kernel
def place_given(grammar: Grammar, clamped: Records, inherited: Records, rng: Generator) -> None:
    for number in range(len(clamped)):
        table = open_table(grammar, len(grammar.words) - len(clamped) + number)
        rule, word = grammar.rules[table], grammar.words[grammar.tables[table].word]
        copy_rule(clamped[number], rule)
        if word.needs_rank:
            rule.rank = draw_rank(grammar.base.sources[rule.cache], rng.random())
        if grammar.base.sources[0].classes > 1 and word.needs_class:
            menu.draw_class(grammar, rule, rng)
            menu.order_class(grammar, table, rng)
        if grammar.base.sources[0].classes > 1 and word.needs_head:
            rule.head = int(rng.random() * HEAD_CHOICES)
        sit(grammar, table)
    for rule in inherited:
        menu.order_dish(grammar, rule, rule.cache, rng.random())
