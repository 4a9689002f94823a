"""Whether a corpus's outputs are terms, and what its notation is, in words."""

from __future__ import annotations

import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from crpgram.bundled import bundled
from crpgram.corpus.kinds import Corpus, Instructions
from crpgram.errors import InputError
from crpgram.families.terms.notation.layer import Notation, Options, outputs_of, read_pairs
from crpgram.families.terms.notation.pieces import sketch
from crpgram.families.terms.notation.sentences import CASE, Folding
from crpgram.families.terms.notation.survey import SURVEYED, arities_of, syntax_of
from crpgram.families.terms.notation.term import INFIX, PREFIX
from crpgram.inference.settings import build

FREE_VOCABULARY = 40
"""People's sentences have at least so many words, and a long tail of rare ones."""
SHOWN = 6


def holds_terms(corpus: Corpus[Any]) -> bool:
    """Whether the outputs have arguments in brackets, or are short meanings of free sentences."""
    if not isinstance(corpus, Instructions) or not len(corpus):
        return False
    sample = corpus.select(range(0, len(corpus), len(corpus) // SURVEYED + 1))
    texts = outputs_of(sample)
    bracketed = [text for text in texts if "(" in text or "[" in text]
    if 2 * len(bracketed) <= len(texts):
        return _is_free_speech(sample)
    syntax, applied, parsed = syntax_of(texts), 0, 0
    for text in bracketed:
        try:
            term = syntax.read(text)
        except InputError:
            continue
        parsed += 1
        applied += any(n.head and n.arguments and n.roles != (PREFIX,) for n in term.walk())
    return 2 * applied > parsed


def _is_free_speech(corpus: Instructions) -> bool:
    """A designed language has few words, or one for each symbol. So has a translation."""
    sentences = {Folding().folded(pair.input) for pair in corpus}
    words = Counter(word for sentence in sentences for word in sentence)
    rare = sum(count <= 2 for count in words.values())
    if len(words) < FREE_VOCABULARY or 5 * rare < len(words) or words.total() < 4 * len(sentences):
        return False
    symbols = {symbol for pair in corpus for symbol in pair.output}
    is_terse = sum(len(pair.output) - len(pair.input) for pair in corpus) < 0
    if is_terse and 3 * len(symbols) <= len(words):
        return True
    return sum(map(bool, arities_of(outputs_of(corpus)).values())) > 1


def describe_notation(corpus: Corpus[Any]) -> dict[str, Any] | None:
    """What was `found`, and one pair `before` and `after`. None unless the outputs are terms."""
    if not (isinstance(corpus, Instructions) and holds_terms(corpus)):
        return None
    defaults = tomllib.loads((bundled("models") / "terms.toml").read_text("utf-8"))
    _, broken = read_pairs(corpus, syntax_of(outputs_of(corpus)), Folding())
    sound = corpus.select(index for index in range(len(corpus)) if index not in broken)
    if not len(sound):
        return None
    notation = Notation(sound, build(Options, defaults["notation"]))
    found = list(_findings(notation))
    if broken:
        found.append(f"{len(broken):,} broken, such as {corpus.error(*next(iter(broken.items())))}")
    # A pair of middling size, and one that the notation changes if there is any
    examples = sorted(enumerate(notation.examples), key=lambda e: len(sound.items[e[0]].output))
    changed = [e for e in examples if e[1].term != e[1].tree] or examples
    index, example = changed[len(changed) // 2]
    pair = sound.items[index]
    before = f"{' '.join(pair.input)} -> {' '.join(pair.output)}"
    after = f"{' '.join(example.words)} -> {sketch(example.tree)}"
    return {"found": found, "before": before, "after": after}


def _findings(notation: Notation) -> Iterator[str]:
    syntax, variables, lists = notation.syntax, notation.variables, notation.lists
    kinds = {"calls": "calls", "lisp": "s-expressions", "row": "rows of symbols"}
    yield kinds[syntax.kind] + " in square brackets" * (syntax.brackets == "[]")
    if syntax.is_bare:
        yield "no outer brackets" if syntax.kind == "lisp" else "terms side by side"
    if syntax.ending:
        yield f"a final '{syntax.ending.strip()}'"
    nodes = {node: None for example in notation.examples for node in example.term.walk()}
    is_free = {head: listing.is_free for head, listing in lists.listings.items()}
    pieces = {node.head: None for e in notation.examples for node in e.tree.walk()}
    named = {
        "prefix operators": [n.head for n in nodes if n.roles == (PREFIX,)],
        "infix operators": [n.head for n in nodes if n.head and INFIX in (n.roles or ())],
        "symbols with arguments": [symbol for symbol, arity in syntax.arities.items() if arity],
        "names of several words": [
            n.head for n in nodes if " " in n.head and n.head[0].isalnum() and not n.roles
        ],
        "application": sorted(notation.appliers),
        "binders": list(variables.binders),
        "bound variables": variables.bound,
        "free variables": variables.free,
        "lists in any order": [head or "()" for head in is_free if is_free[head]],
        "lists in a fixed order": [head or "a row" for head in is_free if not is_free[head]],
        "said in either order": sorted(lists.turning),
        "nodes that go together": [
            head for head in pieces if getattr(head, "bond", None) in notation.bonds
        ],
        "punctuation that matters": sorted(notation.folding.kept - {CASE}),
    }
    for title, listed in named.items():
        if names := list(dict.fromkeys(listed)):
            yield f"{title}: {'  '.join(names[:SHOWN])}" + "  ..." * (len(names) > SHOWN)
    if notation.has_graphs:
        yield "graphs, which the model cannot learn"
    if CASE in notation.folding.kept:
        yield "capitals matter"
