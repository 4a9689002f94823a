"""A corpus going out: as a summary for `inspect`, and as plain data for a saved run."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from crpgram.corpus.kinds import (
    Corpus,
    Episodes,
    Instructions,
    Node,
    Outcomes,
    Pair,
    Situated,
    Tagged,
    TaggedText,
    Text,
    Treebank,
    Words,
)
from crpgram.corpus.trees import TRACE, format_tree, tagged_leaves
from crpgram.corpus.worlds import NO_WORLD, world_of
from crpgram.errors import InputError

_EXAMPLES = 3


def summary(corpus: Corpus[Any]) -> dict[str, Any]:
    """What `crpgram inspect --json` prints."""
    result: dict[str, Any] = {"kind": corpus.kind}
    if isinstance(corpus, Instructions):
        result["pairs"] = _lists(corpus)
        if corpus.queries is not None:
            result["queries"] = _lists(corpus.queries)
        if corpus.symbols:
            result["symbols"] = list(corpus.symbols)
        if corpus.categories:
            result["categories"] = sorted(set(corpus.categories))
    elif isinstance(corpus, Episodes):
        result["episodes"] = [{"source": item.source} | summary(item) for item in corpus]
    elif isinstance(corpus, Outcomes):
        result["items"] = [
            {"input": list(given), "world": json.loads(world_of(given)), "output": json.loads(text)}
            for given, (text,) in corpus
        ]
    elif isinstance(corpus, Treebank):
        tags = [tag for tree in corpus for tag in tagged_leaves(tree).tags]
        traces = tags.count(TRACE)
        result |= {"trees": len(corpus), "tokens": len(tags) - traces, "traces": traces}
    elif isinstance(corpus, TaggedText):
        result |= {"sentences": len(corpus), "tokens": sum(len(item.words) for item in corpus)}
        result["tags"] = sorted({tag for item in corpus for tag in item.tags})
    else:
        result |= {"sentences": len(corpus), "tokens": sum(map(len, corpus))}
    if isinstance(corpus, Text):
        beside = {
            "phones": sum(len(word) for item in corpus.units for word in item),
            "total_count": sum(corpus.counts),
            "analyses": sum(map(len, corpus.analyses)),
        }
        result |= {key: count for key, count in beside.items() if count}
    if corpus.parts:
        result["parts"] = dict(Counter(corpus.parts))
    return result | {"skipped": corpus.skipped}


def describe(corpus: Corpus[Any]) -> str:
    """What `crpgram inspect` prints: the counts, and the first items as they were read."""
    if isinstance(corpus, Instructions):
        counts = {"pairs": len(corpus)}
        if corpus.queries is not None:
            counts["queries"] = len(corpus.queries)
        counts["words"] = len({word for item in corpus for word in item.input})
        counts["symbols"] = len({s for item in corpus for s in item.output}.union(corpus.symbols))
    elif isinstance(corpus, Episodes):
        counts = {"episodes": len(corpus), "pairs": sum(map(len, corpus))}
        counts["queries"] = sum(len(episode.queries or ()) for episode in corpus)
    elif isinstance(corpus, Outcomes):
        counts = {"items": len(corpus), "words": len({w for item in corpus for w in item.input})}
        counts["worlds"] = len({world_of(item.input) for item in corpus} - {NO_WORLD})
    else:
        facts = summary(corpus)
        facts |= dict.fromkeys(("kind", "parts"))
        counts = {key: len(n) if isinstance(n, list) else n for key, n in facts.items() if n}
    counts |= {"skipped": corpus.skipped} if corpus.skipped else {}
    lines = [f"{corpus.source or 'corpus'}: {corpus.kind}"]
    lines.append(", ".join(f"{key}: {count:,}" for key, count in counts.items()))
    if sizes := Counter(corpus.parts).most_common(10):
        lines.append("parts: " + ", ".join(f"{part} ({size:,})" for part, size in sizes))
    for line in (line for item in corpus.items[:_EXAMPLES] for line in _line(item).split("\n")):
        lines.append(f"  {line}" if len(line) <= 96 else f"  {line[:93]}...")
    if len(corpus) > _EXAMPLES:
        lines.append("  ...")
    return "\n".join(lines)


def _line(item: Pair | Node | Tagged | Words | Instructions) -> str:
    if isinstance(item, Instructions):
        return f"{item.source}: {len(item):,} pairs, {len(item.queries or ()):,} queries"
    if isinstance(item, Pair) and isinstance(item.input, Situated):
        world = [f"  world:  {item.input.world}"] * (item.input.world != NO_WORLD)
        return "\n".join([" ".join(item.input), *world, f"  output: {item.output[0]}"])
    if isinstance(item, Pair):
        return " ".join(("IN:", *item.input, "OUT:", *item.output))
    if isinstance(item, Node):
        return format_tree(item)
    if isinstance(item, Tagged):
        return " ".join(map("/".join, zip(*item, strict=True)))
    return " ".join(item)


def _lists(items: Iterable[Pair | Tagged]) -> list[list[list[str]]]:
    return [[list(first), list(second)] for first, second in items]


def to_plain(corpus: Corpus[Any]) -> dict[str, Any]:
    """The corpus as JSON data. Saved runs hold this, so a key may be added, never changed.

    Words are joined by spaces, which no word holds: that is several times quicker to save.
    """
    data: dict[str, Any] = {"kind": corpus.kind, "source": corpus.source}
    data |= {"options": corpus.options} if corpus.options else {}
    data |= {"skipped": corpus.skipped} if corpus.skipped else {}
    if isinstance(corpus, Instructions):
        queries = None if corpus.queries is None else _joined(corpus.queries)
        data |= {"items": _joined(corpus), "queries": queries}
        data |= {"symbols": " ".join(corpus.symbols)}
        return data | ({"categories": list(corpus.categories)} if corpus.categories else {})
    if isinstance(corpus, Episodes):
        return data | {"items": list(map(to_plain, corpus))}
    if isinstance(corpus, Outcomes):
        return data | {"items": [[" ".join(i), world_of(i), *output] for i, output in corpus]}
    if isinstance(corpus, Treebank):
        return data | {"items": list(map(_nested, corpus))}
    if isinstance(corpus, TaggedText):
        return data | {"items": _joined(corpus)}
    text = cast(Text, corpus)
    beside: dict[str, Any] = {"units": _joined(text.units), "counts": list(text.counts)}
    beside["analyses"] = _joined(text.analyses)
    return data | {"items": list(map(" ".join, text))} | {k: v for k, v in beside.items() if v}


def _joined(items: Iterable[Iterable[Words]]) -> list[list[str]]:
    return [list(map(" ".join, item)) for item in items]


def _nested(node: Node) -> list[Any]:
    return [node.label, *[c if isinstance(c, str) else _nested(c) for c in node.children]]


def from_plain(data: dict[str, Any]) -> Corpus[Any]:
    """The corpus that `to_plain` was given."""
    return replace(
        _from_plain(data), options=data.get("options", {}), skipped=data.get("skipped", 0)
    )


def _from_plain(data: dict[str, Any]) -> Corpus[Any]:
    try:
        kind, source, items = data["kind"], data["source"], data["items"]
        if kind == Instructions.kind:
            queries = None if data["queries"] is None else _pairs(data["queries"])
            symbols, categories = _interned(data["symbols"]), tuple(data.get("categories", ()))
            return Instructions(_pairs(items), source, queries, symbols, categories=categories)
        if kind == Episodes.kind:
            return Episodes(tuple(cast(Instructions, from_plain(item)) for item in items), source)
        if kind == Outcomes.kind:
            pairs = (Pair(Situated(_interned(i), world), (text,)) for i, world, text in items)
            return Outcomes(tuple(pairs), source)
        if kind == Treebank.kind:
            preterminals: dict[tuple[str, str], Node] = {}
            trees = tuple(_node(item, preterminals) for item in items)
            return Treebank(trees, source)
        if kind == TaggedText.kind:
            return TaggedText(tuple(Tagged(*map(_interned, item)) for item in items), source)
        if kind == Text.kind:
            return Text(
                tuple(map(_interned, items)),
                source,
                units=tuple(tuple(map(_interned, entry)) for entry in data.get("units", ())),
                counts=tuple(data.get("counts", ())),
                analyses=tuple(tuple(map(_interned, entry)) for entry in data.get("analyses", ())),
            )
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError("the saved corpus is damaged") from None
    raise InputError(f"the saved corpus is of an unknown kind, '{kind}'")


def _interned(text: str) -> Words:
    return tuple(map(sys.intern, text.split(" "))) if text else ()


def _pairs(items: list[list[str]]) -> tuple[Pair, ...]:
    return tuple(Pair(_interned(given), _interned(meant)) for given, meant in items)


def _node(nested: list[Any], preterminals: dict[tuple[str, str], Node]) -> Node:
    label, *children = nested
    if len(children) == 1 and isinstance(word := children[0], str):
        if (label, word) not in preterminals:
            preterminals[label, word] = Node(sys.intern(label), (sys.intern(word),))
        return preterminals[label, word]
    below = [sys.intern(c) if isinstance(c, str) else _node(c, preterminals) for c in children]
    return Node(sys.intern(label), tuple(below))
