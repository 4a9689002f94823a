"""Signs of another layout in a file whose format was guessed.

Raw text, pairs with no header and brackets fit almost any file, so each sign gets a refusal that
names the option that settles it.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

from crpgram.corpus.decoding import words
from crpgram.corpus.formats import chat, vertical
from crpgram.corpus.formats.columns import TEXT_NAMES, plain
from crpgram.corpus.formats.dialects import without_extras
from crpgram.corpus.formats.signs import SAMPLE, first_lines
from crpgram.corpus.formats.wordlists import has_analyses, has_counts
from crpgram.corpus.kinds import Corpus, Pair, Tagged, TaggedText, Text, Treebank
from crpgram.corpus.notices import warn
from crpgram.corpus.trees import format_tree
from crpgram.errors import InputError

_TAGS = "one word and its tag a line, which --format conll reads"
_NUMBERED = "numbered lines, whose numbers would be learned as words; remove them"
_NUMBERS = "a word list with several numbers for each word; keep the count alone"
_SPEAKERS = "a transcript, which --format chat reads without its speakers"
_ENUMERATED = r"[(\[]?\d[\d.:]*[a-z]?[.):\]](\s+\S|[^\s\d])"
_LINE_SIGNS = [
    # The least share of the lines that must start so, and what they would then be.
    (0.2, r"\d\d:\d\d[\d:.,]* --> ", "subtitles, whose times would be learned as words"),
    (0.3, r"(xmin|xmax|text|intervals) .*[=\[]", "a Praat TextGrid; export its text"),
    (0.5, r"\\\w+\s", "a Toolbox file, whose field markers would be learned as words"),
    (0.5, r"\[\S+ .*\[\S+ .*\]\s*\]", "trees in square brackets; write round ones"),
    (0.5, r"- [a-z_]+: |(in|out)put: ", "records of keys and values; save them as JSON or CSV"),
    (0.5, r"(?=[^:]{1,40}:\s\W*[^\W\d])" + chat.NAME, _SPEAKERS),
    (0.5, r"\|.*\|$|.* \| ", "a table with bars, which --format csv reads"),
    (0.8, r"\S+([|\\#^])\S+( \S+\1\S+)+$", "words with tags; write them as word/TAG"),
    (0.8, r"\S+_\S+( \S+_\S+)+$", "words with tags, which --format tagged reads"),
    (0.8, r"(\d\S*\s+)?[^\s\d]+(\s+\d[\d.,%]*){2,}$", _NUMBERS),
    (0.8, r"\d+\s+[^\W\d]{2,}\s+\d+$", _NUMBERS),
    (0.8, r"[^\W\d]{2,}(\s*[:=]\s*\d+|\s*\(\d+\))$", "a word list; put a tab before each count"),
    (0.5, _ENUMERATED, _NUMBERED),
    (0.8, r"(\(?[a-z][.)]|[-\u2022])\s+\w", "a list, whose bullets would be learned as words"),
    (0.8, r"\*?[A-Z]{3}:\w|[\[<(][A-Z]\w*[\]>)]\s", "a transcript; write speakers as 'MOT: '"),
    (0.8, r"\S*\d\S*\s+\D{2,}$", _NUMBERED),
    (0.2, r".*\S\t", "a table, of which --columns picks one column or two"),
    (0.5, r".*\S   +\S", "aligned columns; separate them with tabs"),
    (0.5, r"(<\w+>).*<(?!/s>)/\w+>$", "XML, whose marks would be learned as words"),
]
_NOT_A_TREE = re.compile(r"""\(\S+ ("\w[^"()]*"|/ \S+ :\w)| \(:[a-z]{3,} |^\(example \(""")
_SENTENCE_ENDS = {*".!?\u3002\u0964"}


def _doubt(what: str, settled: str, corpus: Corpus[Any], index: int = 0) -> InputError:
    return corpus.error(index, f"this may be {what}. If not, {settled}")


def settled_text(corpus: Text, text: str) -> Corpus[Any]:
    """Raw text, unless its first lines show another layout."""
    lines, keep = first_lines(text), "--format text reads the lines as they stand"
    if vertical.likelihood(text):
        raise _doubt(_TAGS, keep, corpus)
    for share, pattern, what in _LINE_SIGNS:
        found = [at for at, line in enumerate(lines) if re.match(pattern, line[:200])]
        if len(found) >= max(2, share * len(lines)):
            raise _doubt(what, keep, corpus, min(found[0], len(corpus) - 1))
    return in_sentences(corpus, text)


def in_sentences(corpus: Text | TaggedText, text: str) -> Corpus[Any]:
    """Running text with one token a line, joined up to each blank line or else each full stop."""
    is_tagged = isinstance(corpus, TaggedText)
    rows: list[Any] = list(corpus) if is_tagged else [(item, item) for item in corpus]
    if any(forms[1:] for forms, _ in rows) or not corpus.lines:
        return corpus
    stops = [at + 1 for at, (forms, _) in enumerate(rows) if forms[0] in _SENTENCE_ENDS]
    lines = text.split("\n")
    gaps = [at for at in range(1, len(rows)) if not lines[corpus.lines[at] - 2].strip()]
    gaps = gaps if len(gaps) < len(rows) - 1 else []  # the file is merely double-spaced
    if not (gaps or stops if is_tagged else stops[1:]) or len(stops) == len(rows):
        return corpus
    spans = list(pairwise(sorted({0, *(gaps or stops), len(rows)})))
    items = [
        Tagged(*(words([row[side][0] for row in rows[start:end]]) for side in (0, 1)))
        for start, end in spans
    ]
    format = "tagged" if is_tagged else "text"
    warn(f"joined the lines into sentences; --format {format} keeps them apart", corpus.source)
    joined: Any = tuple(item if is_tagged else item.words for item in items)
    return replace(corpus, items=joined, lines=tuple(corpus.lines[start] for start, _ in spans))


def settled_counts(corpus: Text, text: str) -> Text:
    """A word list with counts, unless they merely number the lines."""
    counts = corpus.counts
    if counts[2:] and counts == tuple(range(1, len(counts) + 1)):
        raise _doubt(_NUMBERED, "--format counts reads them as counts", corpus)
    warn("read as a word list with counts; --format text reads numbers as words", corpus.source)
    return corpus


def settled_analyses(corpus: Text, text: str) -> Text:
    """Gold analyses, unless the first is a header: two names, of which neither is cut."""
    if corpus.analyses[0][0] != corpus.items[0] and not corpus.analyses[0][0][1:]:
        what = "a header; name the columns 'word' and 'morphs'"
        raise _doubt(what, "--format analyses reads it as a word", corpus)
    return corpus


def settled_trees(corpus: Treebank, text: str) -> Treebank:
    """A treebank, unless its brackets hold quoted strings or keywords, as Lisp's do."""
    sample = corpus.items[:SAMPLE]
    if 2 * sum(bool(_NOT_A_TREE.search(format_tree(tree))) for tree in sample) > len(sample):
        what = "records or logical forms, not parsed sentences; save pairs as TSV or JSON"
        raise _doubt(what, "--format trees reads them as trees", corpus)
    return without_extras(corpus)


def check_pairs(corpus: Corpus[Pair], text: str) -> None:
    """Refuse a table of two columns with no header if it may be something else."""
    _check_first_row(corpus)
    sample = [(" ".join(given), " ".join(meant)) for given, meant in corpus.items[:SAMPLE]]
    lines, inputs = ["\t".join(row)[:2000] for row in sample], [given for given, _ in sample]
    numbers = [int(given.rstrip(".)")) for given in inputs if re.fullmatch(r"\d{1,9}[.)]?", given)]
    if len(sample) < 3:
        return
    if vertical.likelihood(text):
        found = _TAGS
    elif has_counts(lines):
        found = "a word list with counts, which --format counts reads"
    elif len(numbers) == len(inputs) and numbers == sorted(set(numbers)):
        found = "numbered sentences, which --columns 2 reads"
    elif all(re.match(_ENUMERATED, given) for given in inputs):
        found = _NUMBERED
    elif len(set(inputs)) < len(inputs) and all(
        re.fullmatch(rf"{chat.NAME}|[A-Z]{{3}}", given) for given in inputs
    ):
        found = "speakers and what they said, which --columns 2 reads"
    else:
        if has_analyses(lines):  # which are pairs too
            warn("read as pairs; --format analyses reads words and their morphs", corpus.source)
        return
    raise _doubt(found, "--columns 1,2 reads pairs", corpus)


def _check_first_row(corpus: Corpus[Pair]) -> None:
    """A header or title has words that no other row has."""
    if len(corpus) < 2:
        return
    first, rest = corpus.items[0], corpus.items[1:]
    is_alone = [all(set(first[side]).isdisjoint(item[side]) for item in rest) for side in (0, 1)]
    if not first.output and not {w for item in rest for w in item.input}.issuperset(first.input):
        cause = "this row could be a title or a pair with an empty output; add a header row"
        raise corpus.error(0, cause + ", or give --columns 1,2")
    cells = [" ".join(side) for side in first]
    is_named = bool(TEXT_NAMES.intersection(map(plain, cells))) and len(corpus) > 2
    if not is_named and not (all(is_alone) and first.output):
        return
    rows = Counter(word for item in rest for word in {*item.input, *item.output})
    sharing = sum(any(rows[word] > 1 for word in item.input + item.output) for item in rest)
    what = f"a header, which --columns '{','.join(cell[:30] for cell in cells)}' passes over"
    error = _doubt(what, "--columns 1,2 reads it as a pair", corpus)
    if is_named or 2 * sharing > len(rest) > 2:
        raise error
    warn(f"read as a pair, but {error.cause}", error.source, error.line)
