"""What a run is of, its `run.json`, and the checksums that tie its other files to that."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from crpgram._version import __version__
from crpgram.corpus.decoding import collector_paused
from crpgram.corpus.kinds import Corpus
from crpgram.corpus.writing import from_plain
from crpgram.errors import InputError
from crpgram.output import disk
from crpgram.output.strict_json import finite

MANIFEST = "run.json"
DATA = re.compile(r"(corpus|checkpoint)-[0-9a-f]{12}\.npz")
SEAL_LENGTH = 64
_FLOAT = "$float"


@dataclass(eq=False)
class Packed:
    """A saved corpus. It is unpacked on first use, since answering a query rarely needs it."""

    text: bytes
    files: dict[str, str]
    run: str

    @cached_property
    def corpus(self) -> Corpus[Any]:
        with refusing_damage(self.run), collector_paused():
            return replace(from_plain(json.loads(self.text)), files=self.files)

    def __eq__(self, other: object) -> bool:
        return self.corpus == (other.corpus if isinstance(other, Packed) else other)


@dataclass(frozen=True)
class Header:
    """What a run is of. It never changes."""

    model: str
    settings: dict[str, Any]
    seed: int
    held: Corpus[Any] | Packed
    prepared: Any = field(default=None, compare=False)
    """The corpus as its family numbered it, where that is slow to do again."""

    @property
    def corpus(self) -> Corpus[Any]:
        return self.held.corpus if isinstance(self.held, Packed) else self.held


def versions() -> dict[str, str]:
    return {"crpgram": __version__, **{name: metadata.version(name) for name in ("numpy", "numba")}}


def describe(header: Header, corpus: bytes, format: int) -> dict[str, Any]:
    manifest = {
        "format": format,
        "versions": versions(),
        "model": header.model,
        "settings": json.loads(json.dumps(finite(header.settings, _FLOAT), default=_as_path)),
        "seed": header.seed,
        "corpus": {"sha256": hashlib.sha256(corpus).hexdigest(), "files": header.corpus.files},
    }
    return manifest | {"checksum": _checksum(manifest)}


def _as_path(value: Any) -> Any:
    if not isinstance(value, os.PathLike):
        raise InputError(f"a run cannot save the setting {value!r}; give it as a number or as text")
    return os.fspath(value)


def floats_in(value: Any) -> Any:
    if isinstance(value, dict) and _FLOAT in value:
        return float(value[_FLOAT])
    if isinstance(value, dict):
        return {key: floats_in(item) for key, item in value.items()}
    return list(map(floats_in, value)) if isinstance(value, list) else value


def _checksum(manifest: dict[str, Any]) -> str:
    """Of the values, so that a change of layout or line ends is no damage."""
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(rest).encode()).hexdigest()


def seal_of(body: bytes, part: str, manifest: dict[str, Any]) -> bytes:
    digest = hashlib.sha256((part + manifest["checksum"]).encode())
    digest.update(body)
    return digest.hexdigest().encode()


def file_of(folder: Path, part: str, manifest: dict[str, Any]) -> Path:
    return folder / f"{part}-{manifest['checksum'][:12]}.npz"


def _damaged(cause: str, name: str | None) -> InputError:
    return InputError(f"the run is damaged: {cause}; restore it from a copy, or train again", name)


@contextmanager
def refusing_damage(name: str | None) -> Iterator[None]:
    """Report whatever goes wrong while a run is unpacked and checked as damage to it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error) if type(error) is ValueError else "its parts do not fit together"
        raise _damaged(cause, name) from error


def read_files(folder: Path, name: str, newest: int) -> tuple[dict[str, Any], bytes, bytes]:
    """The manifest, and the corpus and checkpoint that belong to it."""
    try:
        while True:
            manifest = _read_manifest(folder, name, newest)
            try:
                corpus = _read_sealed(folder, "corpus", manifest, name)
                return manifest, corpus, _read_sealed(folder, "checkpoint", manifest, name)
            except FileNotFoundError as error:
                if (
                    _read_manifest(folder, name, newest) == manifest
                ):  # else it was overwritten just now
                    raise _damaged(f"{Path(error.filename).name} is missing", name) from None
    except OSError as error:
        raise InputError(f"cannot read the run: {str(error.strerror).lower()}", name) from None


def _read_sealed(folder: Path, part: str, manifest: dict[str, Any], name: str) -> bytes:
    file = file_of(folder, part, manifest)
    content = file.read_bytes()
    if content[-SEAL_LENGTH:] != seal_of(content[:-SEAL_LENGTH], part, manifest):
        raise _damaged(f"{file.name} is cut off or altered", name)
    return content


def _read_manifest(folder: Path, name: str, newest: int) -> dict[str, Any]:
    if not folder.is_dir():
        cause = "this is a file, not a run's folder" if folder.exists() else "there is no such run"
        raise InputError(f"{cause}; train with --out to save one", name)
    if not (folder / MANIFEST).exists():
        if disk.draft_of(folder / MANIFEST).exists():
            raise InputError("the run was not saved yet; if it was stopped, train again", name)
        if any(map(DATA.fullmatch, os.listdir(folder))):
            raise _damaged(f"{MANIFEST} is missing", name)
        raise InputError(f"this is not a saved run: it has no {MANIFEST}", name)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_newer = manifest["format"] > newest
        is_whole = is_newer or manifest["checksum"] == _checksum(manifest)
    except (ValueError, TypeError, KeyError, RecursionError):
        is_whole = False
    if not is_whole:
        raise _damaged(f"{MANIFEST} is cut off or altered", name)
    if is_newer:
        cause = f"the run is in format {manifest['format']}, newer than this release's {newest}"
        raise InputError(f"{cause}; upgrade crpgram", name)
    return manifest
