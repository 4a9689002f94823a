"""The parts of a corpus, such as `train` and `test`, as its file names or a column give them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

from crpgram.errors import InputError, unknown

UNNAMED = "other"
_ROLES = {
    "train": "train(?:ing)?|trn",
    "dev": "dev(?:el(?:opment)?)?|val(?:id(?:ation)?)?",
    "test": "(?:dev)?test(?:ing)?|tst|eval(?:uation)?|h[eo]ld[-_ ]?out",
}
_PART = re.compile(rf"(?<![^\W\d_])({'|'.join(_ROLES.values())})(?:s|set|data|[ab])?(?![^\W\d_])")
_LOOSE_NAMES = {"set", "subset", "dataset", "part", "fold", "phase", "stage", "group"}
_COLUMN = re.compile(r"(.*[._ -]|data)?(split|partition)s?([_ ](name|id))?|is[_ ]?(train|test)")


def is_part(name: object) -> bool:
    """Whether a key or a cell is such as `train` or `test_2`."""
    return isinstance(name, str) and len(name.split()) == 1 and bool(_PART.match(of_cell(name)))


def of_files(paths: Sequence[str]) -> list[str]:
    """Each file's part: the first such word of its path that the paths do not all share."""
    found = [_PART.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower()) for path in paths]
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, zip(*found, strict=False))))
    return [(words[shared:] or words[-1:] or [UNNAMED])[0] for words in found]


def split_column(columns: dict[Any, tuple[str, list[Any]]]) -> Any:
    """The key of the column that gives the parts, if any. Each has a name and its first cells."""
    named = [key for key, (name, _) in columns.items() if _COLUMN.fullmatch(name.strip().lower())]
    of_parts = [
        key
        for key, (name, cells) in columns.items()
        if any(map(is_part, cells))
        and (of_cell(name) in _LOOSE_NAMES or all(map(is_part, filter(None, cells))))
    ]
    return next(iter([key for key in named if key in of_parts] or of_parts or named), None)


def of_cell(cell: object) -> str:
    """A part's name, without the case and stray signs that would hide a row from `split`."""
    name = unicodedata.normalize("NFKC", "" if cell is None else str(cell))
    return name.strip().strip(".,;").lower() or UNNAMED


def meant(split: str, parts: Collection[str], source: str) -> set[str]:
    """The parts that the `split` option names. `train` also finds `training`, and so on."""
    if not set(parts) - {UNNAMED}:
        raise InputError("the 'split' option chooses a part, but this corpus has no parts", source)
    chosen = set()
    for name in map(of_cell, split.split(",")):
        role = next((words for words in _ROLES.values() if re.fullmatch(words, name)), None)
        alike = {part for part in parts if role and re.fullmatch(role, part)}
        if name not in parts and len(alike) != 1:
            raise unknown("part", name, set(parts), source)
        chosen |= {name} if name in parts else alike
    return chosen
