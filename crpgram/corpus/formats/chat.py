"""The spoken words of a CHAT transcript, the format of CHILDES."""

from __future__ import annotations

import re
import unicodedata

from crpgram.corpus.broken import sound
from crpgram.corpus.decoding import excerpt, words
from crpgram.corpus.kinds import Text, Words
from crpgram.corpus.notices import warn
from crpgram.errors import InputError

SPEAKER = re.compile(r"\*[\w-]+:(\s|$)")
TIER = re.compile(rf"{SPEAKER.pattern}|%\w+:\s|@[A-Z]")
NAME = r"\*?[^\W\d][\w.'-]{0,19}( [\w.'-]{1,19})? ?:(\s|$)"
"""A speaker in any transcript, as in `MOT:` or `Speaker 2:`."""
_TURN = re.compile(rf"\s*{SPEAKER.pattern}|{NAME}")
_BETWEEN_WORDS = re.compile(r"\[[^][]*\]|\([\d:.]+\)|[,;\u201e\u2021]")
_NOT_SPOKEN = re.compile(r"[^\w&+]*([&0+]|(xxx|yyy|www)\b)")
# A form marker or part of speech, a repeated sound, a numbered overlap, or stress.
_CODES = re.compile(r"[@$].*|\u21ab[^\u21ab]*\u21ab|[\u2308-\u230b]\d?|[\u02c8\u02cc]")
_SPELLING = "'\u2019-_"


def parse_chat(text: str, source: str) -> Text:
    """An item for each utterance, without headers, dependent tiers, codes and punctuation."""
    turns: dict[int, list[str]] = {}
    current: list[str] | None = None
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(("@", "%")):
            current = []
        elif line[:1].isspace() and current is not None and not SPEAKER.match(line.lstrip()):
            current.append(line)
        elif line.strip():
            current = turns[number] = [line]
    said = dict(sound(turns.items(), _spoken, source))
    if silent := [number for number, item in said.items() if not item]:
        warn(f"left out {len(silent)} CHAT utterance(s) with no clear words", source, silent[0])
    items = {number: item for number, item in said.items() if item}
    return Text(tuple(items.values()), source, lines=tuple(items))


def _spoken(lines: list[str]) -> Words:
    if not (speaker := _TURN.match(turn := " ".join(lines))):
        raise InputError(f"a CHAT line starts with *SPEAKER:, %, @ or a tab, not {excerpt(turn)}")
    tokens = _BETWEEN_WORDS.sub(" ", turn[speaker.end() :]).split()
    said = (_bare(token) for token in tokens if not _NOT_SPOKEN.match(token))
    return words(" ".join(word for word in said if any(map(str.isalnum, word))))


def _bare(token: str) -> str:
    """CHAT has scores of marks, but all are punctuation or symbols to Unicode."""
    if token.isalpha() and token.isascii():
        return token
    letters = _CODES.sub("", token)
    return "".join(c for c in letters if c in _SPELLING or unicodedata.category(c)[0] not in "PS")
