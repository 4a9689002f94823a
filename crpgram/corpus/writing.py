"""A corpus going out: as a summary, as plain data for a saved run, and as a file."""

from __future__ import annotations

import csv
import gzip
import io
import json
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from crpgram.corpus.decoding import decode
from crpgram.corpus.formats.guessing import suffix_format
from crpgram.corpus.formats.table import parse_as
from crpgram.corpus.kinds import (
    Corpus,
    Episodes,
    Instructions,
    Node,
    Pair,
    Tagged,
    TaggedText,
    Text,
    Treebank,
    Words,
)
from crpgram.corpus.trees import TRACE, format_tree, tagged_leaves
from crpgram.errors import CrpgramWarning, InputError

_USUAL_FORMATS = {"instructions": "in-out", "treebank": "trees", "tagged": "tagged", "text": "text"}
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
    elif isinstance(corpus, Treebank):
        tags = [tag for tree in corpus for tag in tagged_leaves(tree).tags]
        traces = tags.count(TRACE)
        result |= {"trees": len(corpus), "tokens": len(tags) - traces}
        result["traces"] = traces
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
    else:
        facts = summary(corpus)
        facts |= dict.fromkeys(("kind", "parts"))
        counts = {key: len(n) if isinstance(n, list) else n for key, n in facts.items() if n}
    counts |= {"skipped": corpus.skipped} if corpus.skipped else {}
    lines = [f"{corpus.source or 'corpus'}: {corpus.kind}"]
    lines.append(", ".join(f"{key}: {count:,}" for key, count in counts.items()))
    if sizes := Counter(corpus.parts).most_common(10):
        lines.append("parts: " + ", ".join(f"{part} ({size:,})" for part, size in sizes))
    for line in map(_line, corpus.items[:_EXAMPLES]):
        lines.append(f"  {line}" if len(line) <= 96 else f"  {line[:93]}...")
    if len(corpus) > _EXAMPLES:
        lines.append("  ...")
    return "\n".join(lines)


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
    if isinstance(corpus, Treebank):
        return data | {"items": list(map(_nested, corpus))}
    if isinstance(corpus, TaggedText):
        return data | {"items": _joined(corpus)}
    text = cast(Text, corpus)
    beside = {
        "units": [list(map(" ".join, entry)) for entry in text.units],
        "counts": list(text.counts),
        "analyses": [list(map(" ".join, entry)) for entry in text.analyses],
    }
    return data | {"items": list(map(" ".join, text))} | {k: v for k, v in beside.items() if v}


def _joined(items: Iterable[Pair | Tagged]) -> list[list[str]]:
    return [[" ".join(first), " ".join(second)] for first, second in items]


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


def write(corpus: Corpus[Any], path: str | os.PathLike[str]) -> None:
    """Save a corpus in the format that the file's name declares, else in its kind's usual one.

    A corpus that would not read back the same in that format is refused.
    """
    name = os.fspath(path)
    if isinstance(corpus, Episodes):
        raise InputError("a file holds one episode; write each to a file of its own", name)
    format = suffix_format(name) or _USUAL_FORMATS[corpus.kind]
    data = _formatted(corpus, format).encode()
    try:
        with warnings.catch_warnings(action="ignore", category=CrpgramWarning):
            faithful = parse_as(decode(data, name), name, format, ()) == corpus
    except InputError:
        faithful = False
    if not faithful:
        raise InputError(f"the {format} format cannot hold this corpus exactly", name)
    try:
        Path(name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", name) from None


def _formatted(corpus: Corpus[Any], format: str) -> str:
    if isinstance(corpus, Instructions) and format != "in-out":
        return _tabulated(corpus, format)
    if isinstance(corpus, TaggedText) and format == "conllu":
        return "".join(map(_conllu, corpus))
    lines = list(map(_line, corpus))
    if isinstance(corpus, Instructions) and corpus.queries is not None:
        lines = ["*SUPPORT*", *lines, "", "*QUERY*", *map(_line, corpus.queries)]
        if corpus.symbols:
            lines += ["", "*GRAMMAR*", "allowed outputs: " + " ".join(corpus.symbols)]
    return "".join(line + "\n" for line in lines)


def _tabulated(corpus: Instructions, format: str) -> str:
    rows = [{"input": " ".join(given), "output": " ".join(meant)} for given, meant in corpus]
    if format == "json":
        return json.dumps(rows, ensure_ascii=False, indent=1) + "\n"
    if format == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    text = io.StringIO()
    delimiter = "\t" if format == "tsv" else ","
    table = csv.DictWriter(text, ("input", "output"), delimiter=delimiter, lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()


def _conllu(sentence: Tagged) -> str:
    rows = enumerate(zip(*sentence, strict=True), 1)
    return "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, (word, tag) in rows) + "\n"


def _line(item: Pair | Node | Tagged | Words | Instructions) -> str:
    if isinstance(item, Instructions):
        return f"{item.source}: {len(item):,} pairs, {len(item.queries or ()):,} queries"
    if isinstance(item, Pair):
        return " ".join(("IN:", *item.input, "OUT:", *item.output))
    if isinstance(item, Node):
        return format_tree(item)
    if isinstance(item, Tagged):
        return " ".join(map("/".join, zip(*item, strict=True)))
    return " ".join(item)
