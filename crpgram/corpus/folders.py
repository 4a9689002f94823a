"""Which files of a folder are its corpus, and how their items are joined."""

from __future__ import annotations

import filecmp
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from crpgram.corpus.decoding import read_text
from crpgram.corpus.formats.guessing import guess, suffix_format
from crpgram.corpus.kinds import Corpus, Episodes, Instructions
from crpgram.corpus.notices import warn
from crpgram.corpus.parts import UNNAMED
from crpgram.errors import InputError

_NOTES = {"readme", "license", "licence", "terms", "copying", "citation", "thumbs", "desktop"}
_PAPER_NAMES = {
    *("terms", "citation", "contents", "contributing"),
    *("changelog", "authors", "manifest", "makefile"),
}
_PAPER_SUFFIXES = {
    *(".md", ".rst", ".log", ".xml", ".html", ".pdf", ".bib", ".cff", ".cdc"),
    *(".py", ".sh", ".pl", ".yml", ".yaml", ".png", ".jpg"),
}
_BACKUP = re.compile(r"(~|\.(bak|backup|orig|old|save|swp|tmp)\d*)$|^#.*#$|^~\$", re.IGNORECASE)
_COPY = re.compile(
    r"^copy of |[ ._-]+\(?(copy|bak|backup|old|orig)\)?( ?\(?\d+\)?)?(?=\.|$)|\.gz$", re.IGNORECASE
)
_DOWNLOADED_AGAIN = re.compile(r" ?\(\d+\)(?=\.|$)")


def _visible(folder: Path) -> list[Path]:
    runs = {path.parent for path in folder.glob("*/**/checkpoint-*.npz")}
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.parent not in runs
        and not any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
    )


def files_in(folder: Path) -> list[Path]:
    """The files in a folder and below it, without hidden ones, saved runs and licences.

    A saved run holds a checksum of just these files.
    """
    return [path for path in _visible(folder) if path.stem.lower() not in _NOTES]


def corpus_files(folder: Path, name: str, format: str | None, encoding: str | None) -> list[Path]:
    """The files to read. A warning tells of the others."""
    if any((folder / marker).exists() for marker in ("run.json", "pyproject.toml")):
        raise InputError("this folder is a saved run or a project, not a corpus", name)
    certain = _NOTES - _PAPER_NAMES
    every = [p for p in _visible(folder) if p.stem.lower() not in certain or suffix_format(p.name)]
    names = {path.name for path in every} | {path.relative_to(folder).as_posix() for path in every}
    files = [p for p in every if not _is_paper(p.relative_to(folder)) and not _is_copy(p)] or every
    files = [path for path in files if not _is_note(path, files, encoding)] or files
    files = [path for path in files if not _is_index(path, names)] or files
    declared = {path: suffix_format(path.name) for path in files}
    what = "that are notes, backups or lists of files"
    if "trees" in declared.values() and format in (None, "trees", "words"):
        files, what = [path for path in files if declared[path] == "trees"], "not named as trees"
    elif "conllu" in declared.values() and format in (None, "conllu", "words"):
        tagged = (path for path in files if {".conllu", ".conll", ".tagged"} & {*path.suffixes})
        files = sorted({*tagged, *(path for path in files if declared[path] == "conllu")})
        what = "that are not the treebank's CoNLL-U"
    if others := sorted(set(every) - set(files)):
        shown = ", ".join(str(path.relative_to(folder)) for path in others[:5])
        warn(f"left out {len(others)} file(s) {what}: {shown}{', ...' * bool(others[5:])}", name)
    return files


def _is_paper(path: Path) -> bool:
    """Universal Dependencies keeps drafts and second copies in `not-to-release`."""
    is_aside = {"not-to-release", "backup", "backups"} & {part.lower() for part in path.parts[:-1]}
    return bool(is_aside) or path.suffix.lower() in _PAPER_SUFFIXES


def _is_copy(path: Path) -> bool:
    """An editor's backup, or a file named as a copy of one beside it."""
    original, first = (path.parent / mark.sub("", path.name) for mark in (_COPY, _DOWNLOADED_AGAIN))
    if _BACKUP.search(path.name) or (original != path and original.is_file()):
        return True
    return first != path and first.is_file() and filecmp.cmp(first, path, shallow=False)


def _is_note(path: Path, files: list[Path], encoding: str | None) -> bool:
    """A name such as `terms` is a note's, unless the file has the same format as the data."""
    if path.stem.lower() not in _PAPER_NAMES or suffix_format(path.name):
        return False
    other = next((file for file in files if file.stem.lower() not in _PAPER_NAMES), path)
    with suppress(InputError):
        own, usual = (guess(read_text(file, encoding), file.name) for file in (path, other))
        return own != usual or own == "text"
    return True


def _is_index(path: Path, names: set[str]) -> bool:
    """Whether each line starts with the name of another file, as in NLTK's `cats.txt`."""
    with suppress(OSError), path.open(encoding="latin-1") as file:
        lines = file.read(2000).split("\n")[:10]
        starts = [line.split()[0] for line in lines if line.split()]
        is_short = all(len(line.split()) <= 2 for line in lines) or "." in "".join(starts)
        return bool(starts) and is_short and names.issuperset(starts) and path.name not in starts
    return False


def joined(corpora: Iterable[tuple[Corpus[Any], str]], name: str) -> Corpus[Any]:
    """One corpus from those of several files, each with any part. Episodes stay apart."""
    files: list[Corpus[Any]] = []
    for part, label in corpora:
        if isinstance(part, Instructions) and part.queries is not None:
            part = Episodes((part,), part.source)
        if label:
            part = replace(part, parts=(label,) * len(part))
        if files and part.kind != files[0].kind:
            first = files[0]
            cause = f"{first.source} holds {first.kind}, but {part.source} holds {part.kind}"
            raise InputError(f"the files are not of one kind: {cause}", name)
        files.append(part)
    if not files:
        return Instructions((), name)
    items = tuple(item for part in files for item in part)
    merged: dict[str, Any] = {}
    for field in files[0].beside:
        entries = [getattr(part, field) for part in files]
        if field in ("categories", "parts") and any(entries):
            blank = UNNAMED if field == "parts" else ""
            entries = [
                own or (blank,) * len(part) for own, part in zip(entries, files, strict=True)
            ]
        merged[field] = tuple(entry for own in entries for entry in own)
        if field in ("units", "counts", "analyses") and 0 < len(merged[field]) < len(items):
            raise InputError(f"only some of the files give {field}", name)
    merged["origins"] = tuple(part.source for part in files for _ in part)
    return replace(files[0], items=items, source=name, **merged)
