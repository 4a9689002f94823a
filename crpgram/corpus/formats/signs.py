"""The signs by which a file's first lines show its format. `table.py` says which is whose."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import IntEnum, auto
from itertools import islice

from crpgram.corpus.formats import alternating, chat, vertical, wordlists
from crpgram.corpus.formats.brackets import COMMENT
from crpgram.corpus.formats.columns import Columns, implied, is_header
from crpgram.corpus.formats.pairs import IN, OUT, SECTION
from crpgram.corpus.formats.sentences import tagged_share

SAMPLE = 200
ARROW = re.compile(r"\s(->|=>?|\u2192|\|\|\|)\s")
_JSON = re.compile(r"""\{\s*(["'}]|\w+\s*:|$)|\[\s*(["'\[\]{]|$)""")
_CONLLU = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){6}|\d+(\s+\S+){8}\s+(_|\S+=\S+)$")
_OPENS_TREE = re.compile(r"\(\s*[^\s()]*\s*(\(|$)|\([^()]*\)?$|\([^()]*\)\s*[()]")
_NESTED = re.compile(r"\([^\s()]+\s+[^\s()]+\s*\)\s*[()]")
_TIGHT_DELIMITER = re.compile(r'[,;|](?!\s|\d{3}\b|$)|"[,;]')
_XML_START = re.compile(r"<\?xml|<!doctype|<html", re.IGNORECASE)
_XML_LINE = re.compile(r"""<[\w:.-]+\s+[\w:.-]+=["']|</?[\w:.-]+\s*/?>$""")


class Strength(IntEnum):
    """How much a sign counts, weakest first: the less likely by chance, the more."""

    NONE = auto()
    NUMBERS = auto()
    SEPARATORS = auto()
    SCATTERED_MARKS = auto()
    TABS = auto()
    MARKED_WORDS = auto()
    MARKED_LINES = auto()
    HEADER = auto()
    SYNTAX = auto()
    ALTERNATION = auto()
    SUFFIX = auto()
    LAYOUT = auto()
    KEYWORDS = auto()


def first_lines(text: str, count: int = SAMPLE) -> list[str]:
    """The start of each of the first lines that are not blank."""
    return [line[0][:2000].strip() for line in islice(re.finditer(r"\S[^\n]*", text), count)]


def cells(line: str) -> list[str]:
    return re.split(r"[\t,;|]", line.replace('"', ""))


class Sample:
    """The top of a file, with its suffix and the columns that were asked for."""

    def __init__(self, text: str, suffix: str = "", columns: Columns = ()) -> None:
        self.text, self.suffix, self.columns = text, suffix, columns
        self.top = first_lines(text, 5 * SAMPLE)
        self.lines = [line for line in self.top if not COMMENT.match(line)][:SAMPLE] or self.top

    def most(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in self.lines) >= len(self.lines)

    def has_whole_pair(self) -> bool:
        return any(SECTION.fullmatch(x) or (IN.match(x) and OUT.search(x)) for x in self.lines)

    def has_pair_markers(self) -> bool:
        return self.most(lambda line: IN.match(line) or OUT.search(line))

    def alternates(self) -> bool:
        """Marks or cells on the sentences' lines too belong to another format."""
        if self.columns or self.has_pair_markers() or self.has_header():
            return False
        shape = alternating.shape_of_meanings(self.top)
        sentences = [line for line in self.lines if shape and not shape(line)]
        rows = sum("\t" in line or bool(_TIGHT_DELIMITER.search(line)) for line in sentences)
        return 2 * rows < len(sentences)

    def has_word_ends(self) -> bool:
        return self.most(lambda line: wordlists.WORD_END in line)

    def has_tiers(self) -> bool:
        is_chat = self.most(chat.TIER.match) and any(map(chat.SPEAKER.match, self.lines))
        return not self.columns and (is_chat or self.lines[0] in ("@UTF8", "@Begin"))

    def has_json(self) -> bool:
        return bool(_JSON.match(self.lines[0])) or self.most(lambda line: line.startswith('{"'))

    def has_header(self) -> bool:
        return self._names_pairs(self.columns) or len(implied(cells(self.lines[0]))) == 2

    def _names_pairs(self, columns: Columns = ()) -> bool:
        return any(is_header(cells(line), columns) for line in self.lines[:20])

    def has_tabs(self) -> bool:
        return self.most(lambda line: "\t" in line)

    def has_separators(self) -> bool:
        return bool(self.columns) or self.most(_TIGHT_DELIMITER.search)

    def has_ten_fields(self) -> bool:
        return self.most(_CONLLU.match)

    def has_count_header(self) -> bool:
        return self._names_list(wordlists.COUNT_NAMES) and not self.has_morphs_header()

    def has_morphs_header(self) -> bool:
        return self._names_list(wordlists.ANALYSIS_NAMES)

    def _names_list(self, second: set[str]) -> bool:
        is_other = self.columns or self._names_pairs() or self.has_ten_fields()
        return not is_other and wordlists.has_header(self.lines, second)

    def has_counts(self) -> bool:
        return wordlists.has_counts(self.lines)

    def has_word_a_line(self) -> bool:
        found = vertical.likelihood(self.text)
        is_named = self.suffix in (".conll", ".iob", ".iob2", ".bio")
        is_likely = found == "sure" or bool(found and is_named)
        return is_likely and not (
            self.has_ten_fields()
            or self._names_pairs()
            or self.has_count_header()
            or self.has_morphs_header()
        )

    def opens_tree(self) -> bool:
        return bool(_OPENS_TREE.match(self.lines[0])) and self.lines[0][:2] not in ("(/", "(_")

    def has_brackets(self) -> bool:
        return self.most(lambda line: _NESTED.search(line) or _OPENS_TREE.match(line))

    def has_slash_tags(self) -> bool:
        is_table = all("\t" in line and "/" not in line.split()[0] for line in self.lines)
        return not is_table and tagged_share(" ".join(self.top[:SAMPLE]).split(), "/") >= 0.5

    def has_underscore_tags(self) -> bool:
        """Symbols such as `I_JUMP` differ from `jump_VB` in having more endings than beginnings."""
        tokens = " ".join(self.lines).split()
        parts = [part for token in tokens if all(part := token.rpartition("_"))]
        words, tags = {word for word, _, _ in parts}, [tag for _, _, tag in parts]
        if len(parts) < 0.8 * len(tokens) or len(words) < len(set(tags)):
            return False
        return vertical.look_like_tags(tags) and not all(map(str.isupper, words))

    def has_xml(self) -> bool:
        top = self.top[:SAMPLE]
        is_marked = 2 * sum(bool(_XML_LINE.match(line)) for line in top) >= len(top)
        return bool(_XML_START.match(top[0])) or (is_marked and "</" in self.text)

    def has_two_sides(self) -> bool:
        """Whether the lines could be pairs, joined by something that prose holds too."""

        def is_two_cells(line: str) -> bool:
            return 1 in (line.count(","), line.count(";")) and line[-1] not in '.!?,;"'

        top = self.lines[0].split()
        is_named = len(top) == 2 and is_header(top)
        return (
            is_named or self.most(ARROW.search) or (len(self.lines) > 2 and self.most(is_two_cells))
        )
