"""NLTK's treebanks. NLTK says where they are, but its own readers mend trees silently."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from pathlib import Path

from crpgram.corpus.decoding import decode, read_text
from crpgram.corpus.folders import files_in
from crpgram.corpus.formats.guessing import suffix_format
from crpgram.corpus.limits import MAX_BYTES
from crpgram.errors import InputError


def is_named(name: str) -> bool:
    return name.startswith("nltk:") or name in ("treebank", "ptb")


def tree_files(name: str, encoding: str | None) -> Iterator[tuple[str, str]]:
    """The text and the name of each file of trees, unpacked or zipped."""
    import nltk.data

    package = name.removeprefix("nltk:")
    for root in nltk.data.path if package else ():
        if (folder := Path(root, "corpora", package)).is_dir():
            files = [path for path in files_in(folder) if suffix_format(path.name) == "trees"]
            return ((read_text(path, encoding), str(path)) for path in files)
        if Path(archive := f"{folder}.zip").is_file():
            return _zipped(archive, encoding)
    cause = f"no such file, and NLTK has no such corpus; try 'python -m nltk.downloader {package}'"
    raise InputError(cause, name)


def _zipped(path: str, encoding: str | None) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in sorted(archive.namelist()):
                if suffix_format(member) == "trees":
                    source = f"{path}/{member}"
                    with archive.open(member) as file:
                        yield decode(file.read(MAX_BYTES + 1), source, encoding), source
    except (OSError, zipfile.BadZipFile):
        raise InputError("the zip archive is damaged", path) from None
