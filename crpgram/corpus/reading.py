"""The one corpus loader: from a path, a name or Python data to a corpus."""

from __future__ import annotations

import difflib
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from crpgram.bundled import bundled
from crpgram.corpus import installed, parts, scan
from crpgram.corpus.broken import first_sound, skipping, warn_of_skipped
from crpgram.corpus.decoding import STANDARD_INPUT, collector_paused, read_text
from crpgram.corpus.folders import corpus_files, files_in, joined
from crpgram.corpus.formats.columns import Columns, as_columns
from crpgram.corpus.formats.guessing import parse
from crpgram.corpus.formats.pairs import parse_parallel
from crpgram.corpus.formats.table import check_format
from crpgram.corpus.kinds import Corpus, Instructions
from crpgram.corpus.limits import MAX_BYTES, MAX_ITEMS
from crpgram.corpus.notices import gathered
from crpgram.corpus.objects import SOURCE, from_objects
from crpgram.corpus.worlds import as_outcomes
from crpgram.errors import InputError

_REMEMBERED = ("format", "columns", "encoding", "skip_broken")


@dataclass(frozen=True)
class _Options:
    format: str | None = None
    columns: Columns = ()
    encoding: str | None = None
    skip_broken: bool = False
    split: str | None = None
    piped: dict[str, str] = field(default_factory=dict, compare=False)
    """What came from standard input or a pipe, which cannot be read again."""

    def __post_init__(self) -> None:
        check_format(self.format)

    def text(self, path: str | os.PathLike[str]) -> str:
        name = os.fspath(path)
        text = self.piped[name] if name in self.piped else read_text(name, self.encoding)
        return text if os.path.isfile(name) else self.piped.setdefault(name, text)

    def parse(self, text: str, source: str) -> Corpus[Any]:
        return parse(text, source, self.format, self.columns)


def read(
    source: str | os.PathLike[str] | Iterable[Any],
    *,
    format: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    target: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    skip_broken: bool = False,
    split: str | None = None,
) -> Corpus[Any]:
    """Load a corpus.

    Args:
        source: A file, a folder, "-" for standard input, a bundled name, "nltk:NAME", or a list
            of (input, output) pairs, of `nltk.Tree`s, of (word, tag) sentences or of episodes.
        format: in-out, alternating, csv, tsv, json, jsonl, trees, tagged, conllu, conll, text,
            chat, wordseg, counts, analyses or outcomes; or words, for the words of any. Guessed
            if not given.
        columns: One column of text, or the input, the output and perhaps a category, by name or
            counted from 1; upos, xpos or form in CoNLL-U.
        target: A file of outputs, line for line with the inputs in `source`.
        encoding: The encoding of any file that is not Unicode.
        skip_broken: Leave out broken items, and count them.
        split: The part to read, such as "train", where a column or the files' names give parts.

    Raises:
        InputError: The source is missing, broken, ambiguous or past a limit.
    """
    return _read(
        source, _Options(format, as_columns(columns), encoding, skip_broken, split), target
    )


def read_like(trained: Corpus[Any], source: Any, **given: Any) -> Corpus[Any]:
    """A test corpus. Where `given` has no option, it is read as `trained` was, if it can be."""
    then = trained.options
    given["encoding"] = given.get("encoding") or then.get("encoding")
    given["columns"], target = as_columns(given.get("columns")), given.pop("target", None)
    plain = _Options(**given)
    if trained.kind == "outcomes":
        columns = plain.columns or tuple(then.get("columns", ()))
        own = replace(plain, format=outcomes_format(plain.format), columns=columns)
        attempts = [plain] if target else [own, replace(own, columns=plain.columns)]
        source = list(islice(source, MAX_ITEMS + 1)) if isinstance(source, Iterator) else source
        return as_outcomes(first_sound(lambda options: _read(source, options, target), attempts))
    if isinstance(source, Corpus) or target:
        return _read(source, plain, target)
    alike = replace(plain, columns=plain.columns or tuple(then.get("columns", ())))
    exact = replace(alike, format=plain.format or then.get("format"))
    # Any file passes for lines, but a run on them may be tested on tags, trees or a table.
    is_lines = exact.format in ("text", "words", "alternating")
    attempts = [alike, plain, exact] if is_lines else [exact, alike, plain]
    if plain.format == "words" and trained.kind == "text":
        attempts.append(replace(alike, format=then.get("format", "words")))
    source = list(islice(source, MAX_ITEMS + 1)) if isinstance(source, Iterator) else source
    found = first_sound(lambda options: _read(source, options, None), attempts)
    is_unrecognised = exact.format == "alternating" and found.kind != trained.kind
    return _read(source, exact, None) if is_unrecognised else found


def outcomes_format(format: str | None) -> str:
    """The format in which to read a corpus of outcomes, if the user gave this one."""
    return "outcomes" if format is None or format in ("json", "jsonl") else format


def _read(source: Any, options: _Options, target: str | os.PathLike[str] | None) -> Corpus[Any]:
    if isinstance(source, Corpus):
        return _part(source, options.split)
    is_file = isinstance(source, str | os.PathLike)
    if target is not None and not is_file:
        raise InputError("the 'target' option needs a file of inputs, not Python data")
    name = os.fspath(source) if is_file else SOURCE
    try:
        with collector_paused(), gathered(), skipping(options.skip_broken) as faults:
            if not is_file:
                corpus = from_objects(source, options.format, options.columns)
            else:
                corpus = _parallel(name, target, options) if target else _named(name, options)
    except MemoryError:
        raise InputError("there is not enough memory to read it", _shown(name)) from None
    if not corpus.items and not _is_episode(corpus) and (is_file or faults):
        raise faults[0] if faults else InputError("there is nothing to read in it", corpus.source)
    if len(corpus) > MAX_ITEMS:
        raise InputError(f"more than the limit of {MAX_ITEMS:,} items", corpus.source)
    corpus = _part(corpus, options.split)
    if faults:
        warn_of_skipped(sorted(faults, key=lambda f: (f.source, f.line or 0)), corpus.source)
    typed = [os.fspath(path) for path in (name, target) if is_file and path and path != "-"]
    files = {path: digest for path in typed if (digest := fingerprint(path))}
    given = vars(options) | {"columns": list(options.columns)}
    remembered = {key: given[key] for key in _REMEMBERED if given[key]}
    return replace(corpus, files=files or corpus.files, options=remembered, skipped=len(faults))


def _part(corpus: Corpus[Any], split: str | None) -> Corpus[Any]:
    if split is None:
        return corpus
    chosen = parts.meant(split, set(corpus.parts), corpus.source)
    indices = (index for index, part in enumerate(corpus.parts) if part in chosen)
    return replace(corpus.select(indices), parts=())


def fingerprint(name: str) -> str | None:
    """A checksum of a file, or of a folder's files. None if it is gone, unreadable or a pipe."""
    digest = hashlib.sha256()
    name = os.path.expanduser(name)
    try:
        paths = [Path(name)] if os.path.isfile(name) else files_in(Path(name))
        for path in paths:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError:
        return None
    return digest.hexdigest() if paths else None


def bundled_names() -> list[str]:
    """The names of the corpora that ship with crpgram."""
    return sorted([*_bundled_files(), *scan.NAMES])


def _bundled_files() -> dict[str, Path]:
    folder = bundled("corpora")
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in files_in(folder)}


def _is_episode(corpus: Corpus[Any]) -> bool:
    return isinstance(corpus, Instructions) and corpus.queries is not None


def _shown(name: str) -> str:
    return STANDARD_INPUT if name == "-" else name


def _parallel(name: str, target: str | os.PathLike[str], options: _Options) -> Instructions:
    if options.format or options.columns:
        raise InputError("parallel files are plain lines: 'format' and 'columns' do not apply")
    inputs, outputs = (read_text(path, options.encoding) for path in (name, target))
    return parse_parallel(inputs, outputs, _shown(name), _shown(os.fspath(target)))


def _named(name: str, options: _Options) -> Corpus[Any]:
    path = os.path.expanduser(name)
    if name != "-" and os.path.isdir(path):
        return _folder(Path(path), name, options)
    if name == "-" or os.path.lexists(path):
        return options.parse(options.text(name), _shown(name))
    if name in scan.NAMES:
        return scan.generate(name)
    if file := _bundled_files().get(name):
        return replace(options.parse(read_text(file), str(file)), source=name)
    if installed.is_named(name):
        options = replace(options, format="words" if options.format == "words" else "trees")
        texts = installed.tree_files(name, options.encoding)
        return _joined(((text, source, "") for text, source in texts), name, options)
    raise _not_found(name)


def _not_found(name: str) -> InputError:
    folder = os.path.dirname(name)
    try:
        beside = [os.path.join(folder, file) for file in os.listdir(folder or ".")]
    except (OSError, ValueError):
        beside = []
    nearest = difflib.get_close_matches(name, bundled_names() + beside, n=1)
    hint = f"; did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(f"no such file or bundled corpus{hint}", name or "''")


def _folder(folder: Path, name: str, options: _Options) -> Corpus[Any]:
    files = corpus_files(folder, name, options.format, options.encoding)
    labels = parts.of_files([path.relative_to(folder).as_posix() for path in files])
    chosen = set(labels)
    if len(chosen) > 1 and options.split is not None:  # the other parts need not be readable
        chosen = parts.meant(options.split, chosen, name)
    texts = (
        (options.text(path), os.path.join(name, path.relative_to(folder)), label)
        for path, label in zip(files, labels, strict=True)
        if label in chosen
    )
    return _joined(texts, name, options, is_labelled=len(set(labels)) > 1)


def _joined(
    texts: Iterator[tuple[str, str, str]], name: str, options: _Options, is_labelled: bool = False
) -> Corpus[Any]:
    """One corpus from each file's text, name and part. Like names leave the parts to a column."""

    def corpora() -> Iterator[tuple[Corpus[Any], str]]:
        size = 0
        for text, source, label in texts:
            size += len(text)
            if size > MAX_BYTES:
                raise InputError(f"the files hold more than the limit of {MAX_BYTES:,} bytes", name)
            if text.strip():
                corpus = options.parse(text, source)
                is_named = is_labelled or (label != parts.UNNAMED and not corpus.parts)
                yield corpus, label if is_named else ""

    return joined(corpora(), name)
