"""Tagged text with one word a line and a blank line after each sentence, as in CoNLL-2000."""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from crpgram.corpus.broken import sound, too_long
from crpgram.corpus.decoding import excerpt, unquoted
from crpgram.corpus.formats import columns as names
from crpgram.corpus.formats.cells import Line, part_finder
from crpgram.corpus.formats.columns import Columns
from crpgram.corpus.kinds import Tagged, TaggedText, Text
from crpgram.corpus.limits import MAX_SENTENCE
from crpgram.errors import InputError

_SAMPLE = 400
_NOT_A_WORD = re.compile(r'"?-DOCSTART-|#\s*[\w.]+( id)?\s*=\s|</?[a-z]+( [^<>]*)?>$')
_CHUNK_TAG = re.compile(r"[BI]-[A-Za-z]")


def look_like_tags(tags: Sequence[str]) -> bool:
    """Whether these are mostly capitals and signs, or else come from a small, closed set."""
    lettered = [tag for tag in tags if any(map(str.isalpha, tag))]
    capitals = sum(tag[:2].isupper() or tag.isupper() for tag in lettered)
    is_closed = len(tags) >= 40 and 4 * len(set(tags)) <= len(tags)
    return 2 * len(lettered) >= len(tags) > 0 and (capitals >= 0.8 * len(lettered) or is_closed)


def likelihood(text: str) -> str | None:
    """Whether a text is laid out in this way: "sure", "perhaps" or None."""
    lines = [line[:2000] for line in text[:200_000].split("\n")[:_SAMPLE]]
    blocks = list(_blocks([line for line in lines if not line.startswith("# ")]))
    has_header = bool(blocks) and _is_header(blocks[0][0][1])
    rows = [cells for block in blocks for _, cells in block][has_header:]
    if len(rows) < 4:
        return None
    width, count = Counter(map(len, rows)).most_common(1)[0]
    rows = [cells for cells in rows if len(cells) == width]
    at = _usual_columns(blocks[0][0][1] if has_header else [], blocks)
    if width <= max(at) or count < 0.9 * sum(map(len, blocks)) - has_header:
        return None
    words, tags = ([cells[column] for cells in rows] for column in at)
    if 10 * sum(" " in word + tag for word, tag in zip(words, tags, strict=True)) > count:
        return None
    has_sentences = 1 < len(blocks) <= count / 1.5
    has_marks = any(word in ".,!?\u3002\u0964" for word in filter(None, words))
    has_chunks = any(_CHUNK_TAG.match(cells[-1]) for cells in rows)
    if not look_like_tags(tags) or len(set(tags)) > len(set(words)):
        return "perhaps" if has_sentences and (has_marks or has_chunks) else None
    is_running_text = 30 <= len(set(words)) <= 0.9 * count  # in a list of pairs, few words recur
    if has_sentences and (has_marks or has_chunks or has_header or is_running_text):
        return "sure"
    if has_chunks and count <= MAX_SENTENCE and len(lines) < _SAMPLE:
        return "sure"
    return "perhaps" if has_sentences or has_marks or has_chunks else None


def parse_vertical(text: str, source: str, columns: Columns) -> TaggedText | Text:
    """The word is in the first column, or after its number. The tag follows, unless chosen."""
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > (limit := csv.field_size_limit()):
        cause = f"the line is longer than the limit of {limit:,} characters"
        raise InputError(cause, source, lines.index(longest) + 1)
    sample = list(_blocks(lines[:_SAMPLE]))
    if not sample:
        return TaggedText((), source)
    top, first = sample[0][0]
    is_named = bool(columns) and not names.positions(columns)
    has_header = is_named or _is_header(first)
    width = Counter(len(cells) for block in sample for _, cells in block).most_common(1)[0][0]
    try:
        word_at, tag_at = _chosen(first if has_header else [""] * width, sample, columns)
    except InputError as error:
        raise InputError(error.cause, source, top) from None

    body = [row for block in sample for row in block][has_header:]
    part_of = part_finder(first[:width] if has_header else [""] * width, body, (word_at, tag_at))

    def sentence(block: list[Line]) -> tuple[Tagged, str] | None:
        rows = [row for row in block if row.line != top or not has_header]
        rows = [row for row in rows if len(row.cells) == width or not row.cells[0].startswith("#")]
        for number, cells in rows:
            if len(cells) != width or not cells[word_at] or not cells[tag_at]:
                found = excerpt(lines[number - 1])
                cause = f"expected {width} cells, with a word and its tag, not {found}"
                raise InputError(cause, source, number)
        check_length(forms := _column(rows, word_at))
        return (Tagged(forms, _column(rows, tag_at)), part_of(rows[0].cells)) if rows else None

    found = dict(sound(((block[0][0], block) for block in _blocks(lines)), sentence, source))
    items, starts = tuple(item for item, _ in found.values()), tuple(found)
    named = tuple(part for _, part in found.values() if part)
    if word_at == tag_at:
        return Text(tuple(item.words for item in items), source, lines=starts, parts=named)
    return TaggedText(items, source, lines=starts, parts=named)


def check_length(forms: Sequence[str]) -> None:
    if len(forms) > MAX_SENTENCE:
        cause = f"the sentence has more than the limit of {MAX_SENTENCE:,} words"
        raise too_long(f"{cause}; a blank line ends each one", " ".join(forms))


def _column(rows: list[Line], index: int) -> tuple[str, ...]:
    return tuple(sys.intern(cells[index].replace(" ", "\xa0")) for _, cells in rows)


def _chosen(header: list[str], sample: list[list[Line]], columns: Columns) -> tuple[int, int]:
    """The columns of the word and the tag. One choice alone is the tag's."""
    names.check(columns)
    word, tag = _usual_columns(header, sample)
    chosen = (word, *(names.choose(header, columns)[: len(columns)] if columns else [tag]))
    if len(columns) > 2 or chosen[-1] >= len(header):
        raise InputError("each line needs a word and a tag; the 'columns' option picks those two")
    return chosen[-2], chosen[-1]


def _usual_columns(header: list[str], sample: list[list[Line]]) -> tuple[int, int]:
    plain = list(map(names.plain, header))
    word = next((i for i, name in enumerate(plain) if name in names.WORD_NAMES), None)
    word = _word_column(sample) if word is None else word
    return word, next((plain.index(name) for name in names.TAG_NAMES if name in plain), word + 1)


def _is_header(cells: list[str]) -> bool:
    found = set(map(names.plain, cells))
    return bool(found.intersection(names.WORD_NAMES) and found.intersection(names.TAG_NAMES))


def _word_column(blocks: list[list[Line]]) -> int:
    """1 if the first column numbers the words of each sentence."""
    numbers = [[cells[0] for _, cells in block if cells[0][:1] != "#"] for block in blocks]
    is_numbered = any(
        all(found == [str(start + n) for n in range(len(found))] for found in numbers)
        for start in (0, 1)
    )
    return 1 if is_numbered and any(numbers) else 0


def _blocks(lines: list[str]) -> Iterator[list[Line]]:
    """The cells of each run of lines."""
    split = _splitter(islice(filter(str.strip, lines), _SAMPLE))
    block: list[Line] = []
    for number, line in enumerate(lines, 1):
        cells = split(line)
        while cells and not cells[-1]:
            cells.pop()
        if cells and not _NOT_A_WORD.match(line.strip()):
            block.append(Line(number, cells))
        elif block and (not cells or cells[0] in ("</s>", "-DOCSTART-")):
            yield block
            block = []
    if block:
        yield block


def _splitter(lines: Iterable[str]) -> Callable[[str], list[str]]:
    """Cuts a line at tabs, at spaces, or at the commas or semicolons of a spreadsheet."""
    sample = list(lines)

    def most(separator: str) -> bool:
        return 2 * sum(separator in line.strip(" ") for line in sample) > len(sample)

    if most("\t"):
        return lambda line: [unquoted(cell).strip() for cell in line.split("\t")]
    if most(" ") or not (mark := next(filter(most, ",;"), "")):
        return str.split
    return lambda line: [cell.strip() for cell in next(csv.reader([line], delimiter=mark), [])]
