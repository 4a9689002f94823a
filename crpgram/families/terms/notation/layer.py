"""The notation of a corpus: every step between its text and the trees that the model learns.

    text  <->  term  ->  meaning      for asking whether two terms are the same
               term <->  tree         for the model

Each step is found from the training pairs alone, by shapes and never by words. Saved runs hold
numbers that depend on the trees, so a change to them needs a migration.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from crpgram.corpus.kinds import Instructions, Words
from crpgram.errors import InputError
from crpgram.families.terms.notation.alignment import Aligner, spells
from crpgram.families.terms.notation.lists import (
    Lists,
    find_listings,
    find_turning,
    is_pair,
    list_heads,
)
from crpgram.families.terms.notation.names import LongNames, find_long_names
from crpgram.families.terms.notation.pieces import (
    Bond,
    applied,
    find_appliers,
    find_bonds,
    find_tags,
    unapplied,
    unfused,
    with_bonds,
    with_leaves_fused,
)
from crpgram.families.terms.notation.references import Link, find_links, resolved, with_references
from crpgram.families.terms.notation.sentences import Folding, folding_of
from crpgram.families.terms.notation.survey import syntax_of
from crpgram.families.terms.notation.syntax import Syntax
from crpgram.families.terms.notation.term import INFIX, PREFIX, Term, check_size
from crpgram.families.terms.notation.variables import (
    Variable,
    Variables,
    find_variables,
    parents_of_names,
)
from crpgram.inference.settings import require

MANY_NAMES = 10
"""Of free variables. A corpus with fewer does not number them by its words."""
MOST_WORK = 2e6
"""A node is kept whole if two to the power of its arguments, times its words cubed, is no more."""


@dataclass(frozen=True)
class Options:
    """The `[notation]` settings."""

    infer: bool
    fold: bool
    ordered: tuple[str, ...]
    together: float
    fewest: int
    fewest_tagged: int

    def __post_init__(self) -> None:
        require(self.together > 0.5, "together", "above 0.5", self.together)
        require(self.fewest >= 1, "fewest", "at least 1", self.fewest)


class Example(NamedTuple):
    """A training pair."""

    spelt: Words
    """The sentence's words, in their own case."""
    words: Words
    term: Term
    tree: Term
    is_sentence: bool = True
    """An entry of the lexicon is not."""


def outputs_of(corpus: Instructions) -> list[str]:
    return [" ".join(pair.output) for pair in corpus]


def read_pairs(
    corpus: Instructions, syntax: Syntax, folding: Folding
) -> tuple[list[Term], dict[int, str]]:
    """The terms, and by position the cause for each pair that has none or passes a limit."""
    terms, broken, known = [], {}, dict[str, Term]()
    for index, (pair, text) in enumerate(zip(corpus, outputs_of(corpus), strict=True)):
        try:
            folding.check(pair.input)
            terms.append(known.get(text) or known.setdefault(text, check_size(syntax.read(text))))
        except InputError as error:
            broken[index] = error.cause
    return terms, broken


def read_terms(corpus: Instructions, syntax: Syntax, folding: Folding) -> list[Term]:
    terms, broken = read_pairs(corpus, syntax, folding)
    for index, cause in broken.items():
        raise corpus.error(index, cause)
    return terms


class Notation:
    def __init__(self, corpus: Instructions, options: Options) -> None:
        self.options, self.syntax = options, syntax_of(outputs_of(corpus), options.infer)
        self.long_names, self.variables, self.lists = LongNames(), Variables(), Lists()
        self.appliers = self.shared = frozenset[str]()
        self.bonds, self.links = list[Bond](), frozenset[Link]()
        self._aligner: Aligner | None = None
        self.folding = Folding(options.fold)
        terms = read_terms(corpus, self.syntax, self.folding)
        sentences = [pair.input for pair in corpus]
        if options.infer:
            terms = self._find_names([self.folding.folded(words) for words in sentences], terms)
        bare = {term: self._bare(term) for term in dict.fromkeys(terms)}
        starts = self.variables.binders
        heads = list_heads(list(bare.values()), starts) if options.infer else []
        said = self._find_orders(sentences, [bare[term] for term in terms], heads)
        meanings = {term: self._sorted(own) for term, own in bare.items()}
        if options.fold:
            self.folding = folding_of(sentences, [meanings[term] for term in terms])
        trees = self._find_pieces(said)
        spelt, folded = self.folding.spelt, self.folding.folded
        rows = zip(sentences, terms, trees, strict=True)
        self.examples = [Example(spelt(s), folded(s), term, tree) for s, term, tree in rows]
        self.usual: dict[Term, Term] = {}
        """How the corpus most often writes each of its meanings."""
        for term, _ in Counter(terms).most_common():
            self.usual.setdefault(meanings[term], term)
        is_odd = self.syntax.kind == "row" or any(
            not node.head or INFIX in (node.roles or ()) or node.roles == (PREFIX,)
            for term in bare
            for node in term.walk()
        )
        is_changed = self.appliers or self.variables.binders or self.long_names != LongNames()
        self._is_plain = not options.infer or not (is_odd or is_changed)
        """Whether every tree can be written just as it is."""

    @property
    def has_graphs(self) -> bool:
        """Whether the terms have several free variables each, under many more names than that."""
        if len(self.variables.free) < MANY_NAMES:
            return False
        terms = {example.term for example in self.examples}
        counts = [len(set(filter(self.variables.is_free, term.walk()))) for term in terms]
        return sum(counts) / len(counts) > 1.5 and max(counts) < len(self.variables.free) - 2

    def read(self, text: str) -> Term:
        return self.long_names.joined(check_size(self.syntax.read(text)))

    def write(self, term: Term) -> str:
        return self.syntax.write(term)

    def meaning(self, term: Term) -> Term:
        """The same for terms that differ only in the names of variables and the order of lists."""
        return self._sorted(self._bare(term))

    def entries(self, lexicon: Sequence[Sequence[str]]) -> list[Example]:
        entries = []
        for phrase, text in lexicon:
            try:
                entries.append(self._entry(tuple(phrase.split()), text))
            except InputError as error:
                raise InputError(f"the lexicon's entry for '{phrase}': {error.cause}") from None
        return entries

    def _entry(self, phrase: Words, text: str) -> Example:
        """A pair of the lexicon. Its piece of meaning may use the variable of a binder above it."""
        self.folding.check(phrase)
        term, words = self.read(text), self.folding.folded(phrase)
        strays = [node.head for node in term.walk() if node.head in self.variables.bound]
        tree = self.tree_of_meaning(self._sorted(self._bare(term, tuple(strays[:1]))), words)
        return Example(self.folding.spelt(phrase), words, term, tree, is_sentence=False)

    def tree_of_meaning(self, meaning: Term, words: Words) -> Term:
        """The one tree that stands for a meaning in this sentence."""
        said = meaning
        if self._aligner:
            said = self.lists.as_said(
                meaning, self._aligner.orders(meaning, words), everywhere=True
            )
        return with_references(with_bonds(self._chained(said), self.bonds), self.links)

    def term(self, tree: Term) -> tuple[Term, Term]:
        """A tree's meaning, and its term. A LookupError means that it stands for none."""
        bare = resolved(tree) if self.links else tree
        bare = unfused(bare) if self.bonds or self._fuses_leaves else bare
        bare = self.variables.free_as_names(self.lists.unchained(bare))
        if self.variables.bound and self.variables.has_stray(bare):
            raise LookupError("an unbound variable")
        if (meaning := self._sorted(bare)) in self.usual:
            return meaning, self.usual[meaning]
        term = self.variables.free_renamed(self.lists.as_written(bare))
        if self._is_plain:
            return meaning, term
        term = self.variables.with_names(unapplied(term))
        try:  # the search may nest operators, or give frames, in ways that no text could
            term = self.read(self.write(term))
        except InputError as error:
            raise LookupError(error.cause) from None
        meaning = self.meaning(term)
        return meaning, self.usual.get(meaning, term)

    def is_name(self, text: str) -> bool:
        """Whether a new head could be written so, and would not be taken for something else."""
        is_long = bool(self.long_names.under or self.long_names.starting)
        for name in [text] if text[0] in "'\"" or not is_long else text.split():
            try:
                if self.syntax.read(name) != Term(name) or name in self.variables.bound:
                    return False
            except InputError:
                return False
        return not self.variables.is_free(Term(text))

    def _bare(self, term: Term, scope: tuple[str, ...] = ()) -> Term:
        return applied(self.variables.without_names(term, scope), self.appliers)

    def _sorted(self, bare: Term) -> Term:
        """Free variables are sorted by where they are used, and then named as they come."""
        if not self.variables.free:
            return self.lists.in_order_of(bare, Term.sort_key)
        uses = defaultdict(list)
        for node in bare.walk():
            for place, part in enumerate(node.arguments):
                others = [a.head for a in node.arguments if not self.variables.is_free(a)]
                is_listed = node.head in self.lists.listings
                uses[part.head].append(repr(node.head if is_listed else (node.head, place, others)))

        def key(member: Term) -> object:
            return self.variables.each_free(member, lambda name: str(sorted(uses[name]))).sort_key()

        return self.variables.free_renamed(self.lists.in_order_of(bare, key))

    def _chained(self, said: Term) -> Term:
        chained = self.lists.chained(self.variables.free_as_distances(said))
        return with_leaves_fused(chained, self._is_silent) if self._fuses_leaves else chained

    @property
    def _fuses_leaves(self) -> bool:
        return bool(self.variables.binders or self.variables.free or self.shared)

    def _is_silent(self, leaf: Term) -> bool:
        return isinstance(leaf.head, Variable) or leaf.head in self.shared

    def _find_names(self, sentences: Sequence[Words], terms: list[Term]) -> list[Term]:
        self.long_names = find_long_names(sentences, terms, self.syntax.kind == "lisp")
        terms = [self.long_names.joined(term) for term in terms]
        self.variables = find_variables(sentences, terms)
        nameless = {term: self.variables.without_names(term) for term in dict.fromkeys(terms)}
        self.appliers = find_appliers(nameless.values())
        # A name that links the parts of its terms and is never said is a variable in all but look.
        uses, linking, types = Counter[str](), Counter[str](), set[str]()
        for words, term in zip(sentences, terms, strict=True):
            for name, heads in parents_of_names(nameless[term]).items():
                uses[name] += 1
                linking[name] += len(heads) > 1 and not any(spells(name, word) for word in words)
        for node in (node for term in nameless.values() for node in term.walk()):
            types |= {
                part.head for part in node.arguments[1 : self.variables.binders.get(node.head, 0)]
            }
        common = (name for name in uses if uses[name] >= self.options.fewest)
        self.shared = frozenset(types | {n for n in common if linking[n] > 0.75 * uses[n]})
        return terms

    def _find_orders(
        self, sentences: Sequence[Words], terms: list[Term], heads: Sequence[str]
    ) -> list[Term]:
        """The terms with their arguments as they are said."""
        if not self.options.infer:
            return terms
        sentences = [self.folding.folded(words) for words in sentences]
        widest = 8
        for words, term in zip(sentences, terms, strict=True):
            size = max(len(n.arguments) * (n.head not in heads) for n in term.walk())
            while min(size, widest) > 3 and 2 ** min(size, widest) * len(words) ** 3 > MOST_WORK:
                widest = min(size, widest) - 1
        self.lists = Lists(widest=widest)

        def is_variable(node: Term) -> bool:
            return self._is_silent(node) or self.variables.is_free(node)

        if not heads and not any(
            is_pair(node, is_variable) for term in set(terms) for node in term.walk()
        ):
            return terms
        aligner = Aligner(sentences, terms)
        orders = [aligner.orders(term, words) for term, words in zip(terms, sentences, strict=True)]
        starts = {head: self.variables.binders.get(head, 0) for head in heads}
        listings = find_listings(terms, orders, starts, self.options.ordered, is_variable)
        turning = find_turning(sentences, terms, orders, is_variable) - set(heads)
        self.lists = replace(self.lists, listings=listings, turning=turning)
        self._aligner = aligner if listings or turning else None
        return list(map(self.lists.as_said, terms, orders))

    def _find_pieces(self, said: Sequence[Term]) -> list[Term]:
        trees = {term: self._chained(term) for term in dict.fromkeys(said)}
        if self.options.infer:
            options = self.options
            for find in (
                partial(find_tags, fewest=options.fewest_tagged),
                partial(find_bonds, together=options.together, fewest=options.fewest),
            ):
                bonds = find([trees[term] for term in said])
                trees = {term: with_bonds(tree, bonds) for term, tree in trees.items()}
                self.bonds += bonds
        self.links = find_links([trees[term] for term in said])
        trees = {term: with_references(tree, self.links) for term, tree in trees.items()}
        return [trees[term] for term in said]
