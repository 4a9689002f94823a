"""The run folder: `run.json`, `corpus-ID.npz` and `checkpoint-ID.npz`.

ID is the start of `run.json`'s own checksum. So a new run's files can stand beside an old one's,
and replacing `run.json` switches from one to the other in a single step. After that, only the
checkpoint is ever replaced. Each `.npz` ends in a seal: a checksum of its bytes and of its run.
"""

from __future__ import annotations

import io
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from crpgram._version import __version__
from crpgram.corpus.decoding import collector_paused
from crpgram.corpus.notices import warn
from crpgram.corpus.reading import fingerprint
from crpgram.corpus.writing import to_plain
from crpgram.errors import InputError
from crpgram.output import disk
from crpgram.runs.archive import read_archive, write_archive
from crpgram.runs.manifest import (
    DATA,
    MANIFEST,
    SEAL_LENGTH,
    Packed,
    describe,
    file_of,
    floats_in,
    read_files,
    refusing_damage,
    seal_of,
    versions,
)
from crpgram.runs.manifest import Header as Header

FORMAT = 3
REPORT = "report.html"
LOCK = ".crpgram-lock"
REPLACEMENT = ".replacement"
"""The folder, inside a run's, in which the run that is to overwrite it samples."""


def encode(value: Any) -> bytes:
    """The bytes of an `.npz` that holds the value."""
    file = io.BytesIO()
    write_archive(value, file)
    return file.getvalue()


class Folder:
    """A saved run, as this process last read or wrote it."""

    def __init__(self, folder: str | os.PathLike[str], header: Header, checkpoint: Any) -> None:
        self.path, self.name = resolve(folder), os.fspath(folder)
        self.header, self.checkpoint = header, checkpoint
        self.is_replacement = False
        self._manifest: dict[str, Any] = {}
        self._seal = b""

    @classmethod
    def create(
        cls, folder: str | os.PathLike[str], header: Header, checkpoint: Any, overwrite: bool
    ) -> Self:
        """Save a new run. One that it replaces stays until all the new one's files are whole."""
        new = cls(folder, header, checkpoint)
        if os.path.lexists(new.path) and not os.path.isdir(new.path):
            raise InputError("this is a file, but a run needs a folder", new.name)
        with new._reporting():
            new.path.mkdir(parents=True, exist_ok=True)
            with new._locked():
                _require_room(new.path, new.name, overwrite)
                new._install(encode(checkpoint))
                new._remove_report()
        return new

    @classmethod
    def begin(
        cls, folder: str | os.PathLike[str], header: Header, checkpoint: Any, overwrite: bool
    ) -> Self:
        """As `create`, for a run that is yet to sample. An old run stays until `take_over`."""
        if not (overwrite and (resolve(folder) / MANIFEST).is_file()):
            return cls.create(folder, header, checkpoint, overwrite)
        new = cls(folder, header, checkpoint)
        new.is_replacement = True
        with new._reporting(), new._locked():
            _require_room(new.path, new.name, overwrite)
            new._install(encode(checkpoint))
        return new

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a run, which may be under way. Nothing is unpacked before its checksum holds."""
        manifest, *files = read_files(resolve(folder), os.fspath(folder), FORMAT)
        with refusing_damage(os.fspath(folder)), collector_paused():
            held, checkpoint = (read_archive(io.BytesIO(file)) for file in files)
            held = held if isinstance(held, dict) else {"text": held}
            corpus = Packed(held["text"].tobytes(), manifest["corpus"]["files"], os.fspath(folder))
            made_by = manifest["format"], manifest["versions"]["crpgram"]
            prepared = held.get("prepared") if made_by == (FORMAT, __version__) else None
            settings = floats_in(manifest["settings"])
            header = Header(manifest["model"], settings, manifest["seed"], corpus, prepared)
        opened = cls(folder, header, checkpoint)
        opened._manifest, opened._seal = manifest, files[1][-SEAL_LENGTH:]
        return opened

    @property
    def format(self) -> int:
        """That of the files. A family's part of an earlier format is the family's to migrate."""
        return self._manifest["format"]

    def check_resumable(self) -> None:
        """Refuse if the corpus's files have changed, and warn if the libraries have."""
        for file, digest in self.header.corpus.files.items():
            if fingerprint(file) not in (digest, None):
                cause = (
                    f"the corpus has changed since the run {self.name} was trained; train a new "
                    "run, or move the corpus away to carry on with the run's own copy"
                )
                raise InputError(cause, file)
        if (self.path / REPLACEMENT / MANIFEST).exists():
            other = os.path.join(self.name, REPLACEMENT)
            warn(f"this is the old run; the one that was to overwrite it is unfinished, in {other}")
        now, then = versions(), self._manifest["versions"]
        if others := [f"{name} {then[name]}" for name in then if then[name] != now.get(name)]:
            warn(f"the run began under {', '.join(others)}, so it may differ from an unbroken one")

    def is_unchanged(self) -> bool:
        """Whether the folder still holds the checkpoint that this process knows."""
        try:
            with file_of(self._home, "checkpoint", self._manifest).open("rb") as file:
                file.seek(-SEAL_LENGTH, os.SEEK_END)
                return file.read() == self._seal
        except OSError:
            return False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, so that `update` and `take_over` may be called."""
        with ExitStack() as stack:
            with self._reporting():
                stack.enter_context(self._locked())
                if self.is_replacement and not self._seal:
                    self._install(encode(self.checkpoint))
                self._require_unchanged()
                self._tidy()
            yield

    def take_over(self) -> None:
        """Put a replacement in the old run's place. That is only renaming, which needs no room."""
        names = [
            file_of(self._home, part, self._manifest).name for part in ("corpus", "checkpoint")
        ]
        with self._reporting():
            for name in (*names, MANIFEST):
                disk.move(self._home / name, self.path / name)
        self._remove_replacement()
        self.is_replacement = False
        self._remove_report()
        self._tidy()

    def give_up(self) -> None:
        """Remove a replacement that has no sweeps to lose. `writing` would save it again."""
        self._remove_replacement()
        self._seal = b""

    def update(self, checkpoint: Any, encoded: bytes) -> None:
        """Replace the checkpoint. `encoded` is what `encode` made of it."""
        self._require_unchanged()
        with self._reporting():
            if self.format < FORMAT:
                self._install(encoded)
            else:
                self._seal = self._write("checkpoint", self._manifest, encoded)
        self.checkpoint = checkpoint

    @property
    def _home(self) -> Path:
        """Where this run's files are."""
        return self.path / REPLACEMENT if self.is_replacement else self.path

    def _locked(self) -> AbstractContextManager[None]:
        refusal = InputError("another process or fit is writing this run", self.name)
        if not self.path.is_dir():  # the lock would make it again
            raise InputError("the run was removed after it was opened", self.name)
        return disk.locked(self.path / LOCK, refusal)

    def _remove_replacement(self) -> None:
        shutil.rmtree(self.path / REPLACEMENT, ignore_errors=True)

    def _remove_report(self) -> None:
        """It is of the run that this one replaced."""
        if disk.is_own(self.path / REPORT, disk.PAGE):
            disk.remove(self.path / REPORT)

    def _require_unchanged(self) -> None:
        if not self.is_unchanged():
            cause = "the run was changed or removed after it was opened; load it again"
            raise InputError(cause, self.name)

    def _install(self, checkpoint: bytes) -> None:
        """Write every file. The manifest's draft comes first, to mark the others as unfinished."""
        with collector_paused():
            corpus = json.dumps(to_plain(self.header.corpus), separators=(",", ":")).encode()
        manifest, target = describe(self.header, corpus, FORMAT), self._home / MANIFEST
        held = {"text": np.frombuffer(corpus, np.uint8), "prepared": self.header.prepared}
        self._home.mkdir(exist_ok=True)
        files = [file_of(self._home, part, manifest) for part in ("corpus", "checkpoint")]
        added = [file for file in files if not file.exists()]
        try:
            disk.write_draft(target, json.dumps(manifest, indent=1).encode() + b"\n")
            self._write("corpus", manifest, encode(held))
            seal = self._write("checkpoint", manifest, checkpoint)
            disk.publish(target)
        except OSError:
            for file in (*added, disk.draft_of(target)):
                disk.remove(file)
            if self.is_replacement:
                with suppress(OSError):
                    self._home.rmdir()
            raise
        self._manifest, self._seal = manifest, seal
        self._tidy()

    def _write(self, part: str, manifest: dict[str, Any], archive: bytes) -> bytes:
        """Write an archive with its seal as the zip's comment, and return the seal."""
        body = archive[:-2] + SEAL_LENGTH.to_bytes(2, "little")
        seal = seal_of(body, part, manifest)
        disk.write_whole(file_of(self._home, part, manifest), body + seal)
        return seal

    def _tidy(self) -> None:
        """Remove what a replaced run or a killed writer left behind."""
        own = {file_of(self._home, part, self._manifest) for part in ("corpus", "checkpoint")}
        for file in set(self._home.iterdir()) - own:
            name = re.sub(r"^\.(.+)\.partial$", r"\1", file.name)
            if DATA.fullmatch(name) or file == disk.draft_of(self._home / MANIFEST):
                disk.remove(file)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot save the run: {(error.strerror or str(error)).lower()}"
            kept = "; its last checkpoint is intact" if self._seal and self.is_unchanged() else ""
            kept = "; the run that it was to replace is intact" if self.is_replacement else kept
            raise InputError(cause + kept, self.name) from None


def resolve(folder: str | os.PathLike[str]) -> Path:
    """The one path of a folder, however it was written."""
    if not os.fspath(folder):
        raise InputError("the name of the run's folder is empty")
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _require_room(folder: Path, name: str, overwrite: bool) -> None:
    present = {file for file in os.listdir(folder) if not file.startswith(".")}
    data = set(filter(DATA.fullmatch, present))
    if MANIFEST in present and not data and b'"crpgram"' not in (folder / MANIFEST).read_bytes():
        raise InputError(f"the {MANIFEST} here is not a run's; choose another folder", name)
    if overwrite:
        return
    if MANIFEST in present or (data and not disk.draft_of(folder / MANIFEST).exists()):
        cause = "a run is already saved here; resume it, choose another folder, or use --overwrite"
        raise InputError(cause, name)
    if present - data:
        cause = "this folder holds other files; choose another, or --overwrite to save beside them"
        raise InputError(cause, name)
