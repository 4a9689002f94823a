"""From a model's name or file to its settings, and from settings to a model.

A family's own file in `models/` holds its defaults. Any other TOML file names the one that it
`extends` and lists only what differs. A file of py-cfg's rules, such as `x.lt`, is an adaptor
grammar. A Python model holds its defaults in its fields. Given a file of operations, `terms`
learns from outcomes, and takes its settings from `outcomes.toml`.
"""

from __future__ import annotations

import hashlib
import importlib
import os
import re
import sys
import tomllib
import types
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from crpgram.bundled import bundled
from crpgram.corpus.decoding import line_at, read_text
from crpgram.corpus.kinds import Corpus, Text
from crpgram.errors import InputError, unknown
from crpgram.families.adaptor.notation import looks_like_py_cfg
from crpgram.families.python.imports import forget_edited, own_modules, reachable
from crpgram.families.terms.notation.recognising import holds_terms
from crpgram.inference.model import Migration, Model
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings, build, merge, require

FAMILIES = {
    "instructions": ("crpgram.families.instructions.model", "InstructionModel"),
    "terms": ("crpgram.families.terms.model", "TermModel"),
    "outcomes": ("crpgram.families.terms.outcomes.model", "OutcomeModel"),
    "adaptor": ("crpgram.families.adaptor.model", "AdaptorGrammar"),
    "tsg": ("crpgram.families.tsg.model", "TreeSubstitutionGrammar"),
    "hmm": ("crpgram.families.hmm.model", "HiddenMarkovModel"),
    "word-classes": ("crpgram.families.word_classes.model", "WordClasses"),
    "pcfg": ("crpgram.families.pcfg.model", "LatentPcfg"),
    "chunks": ("crpgram.families.chunks.model", "Chunker"),
}

HERE = Path()
ANY_BYTES = "latin-1"
"""For a second look at a file that has been read, where only its keys and lines matter."""

_loaded: WeakValueDictionary[tuple[Path, str], Any] = WeakValueDictionary()
"""Operations that some fit is using. The fits share what the functions have returned."""

ModelSource = Any
"""A bundled model's name, the path of a TOML, .lt or Python file, or a Python model itself.

For a model that learns from outcomes, `make_model` takes the file of operations in its place.
"""


class _Lineage(NamedTuple):
    files: list[tuple[Path, Settings]]
    """TOML files with their settings, each extending the one before."""
    code: Any
    """The Python file or object that they all extend, if any."""
    encoding: str | None
    """Of files that are not Unicode."""


def default_model(corpus: Corpus[Any], files: Collection[str] = ()) -> str:
    """The model for a corpus when none is named. Its `files` are those of `files_among`."""
    if corpus.kind in ("instructions", "episodes"):
        return "terms" if "lexicon" in files or holds_terms(corpus) else "instructions"
    if corpus.kind == "outcomes":
        return "terms"
    if corpus.kind == "treebank":
        return "tsg"
    if not isinstance(corpus, Text) or "dictionary" in files:
        return "hmm"
    if corpus.is_unspaced or corpus.counts or corpus.analyses:
        raise InputError(
            "these lines are not sentences of spaced words, so name a model with --model: colloc, "
            "colloc-syllables or unigram finds the words of unspaced text, and morphology cuts "
            "the words of a list",
            corpus.source,
        )
    return "word-classes"


def files_among(changes: Settings) -> tuple[str, ...]:
    """Which data come with a corpus. The instruction model's `lexicon` is a table of settings."""
    given = (name for name in ("dictionary", "lexicon") if changes.get(name))
    return tuple(name for name in given if not isinstance(changes[name], Mapping))


def choose(
    model: ModelSource,
    changes: Mapping[str, Any],
    folder: Path = HERE,
    encoding: str | None = None,
    operations: Path | None = None,
) -> tuple[str, Settings]:
    """The name and the full settings of a model. Files that `changes` names are in `folder`."""
    lineage = _trace(model, encoding)
    lineage = lineage if operations is None else _with_operations(lineage)
    changes = merge({}, changes)
    for name in {"family", "code", "extends"} & changes.keys():
        raise InputError(f"'{name}' is not a setting; name another model instead")
    if lineage.code is None:
        family = _family(lineage.files[0][1]["family"])
        for name in set(files_among(changes)) - set(family.files):
            beside = " together with operations" * (operations is not None)
            raise InputError(f"the model '{Path(model).stem}' takes no {name}{beside}")
        changes = _beside(changes, folder, family)
    try:
        settings = _settle(lineage, changes)
    except InputError as error:
        raise _placed(error, lineage) from error.__cause__
    if operations is not None:
        settings["code"] = _digests(operations)
    if isinstance(model, str | os.PathLike):
        return Path(model).stem, settings
    return settings["code"]["class"], settings


def make_model(settings: Settings, model: ModelSource = None) -> Model[Any, Any]:
    """The model with these settings. `model` is what the user named, if anything.

    Settings that a run from an earlier release lacks get their defaults. The settings alone never
    make a user's code run.
    """
    if settings["family"] == "python":
        from crpgram.families.python.adapter import adapt

        code = None if model is None else _trace(model, ANY_BYTES).code
        if model is not None and code is None:
            raise InputError(f"the run is of a Python model, but '{model}' is not one")
        return adapt(settings, code)
    complete = merge(_defaults(settings["family"]), settings)
    own = {key: value for key, value in complete.items() if key not in ("family", "sampling")}
    if settings["family"] == "outcomes" and "code" in own:
        own["code"] = _operations(own["code"], model)
    return build(_family(settings["family"]), own)


def find_operations(name: Any, folder: Path = HERE) -> Path:
    """A file of operations, or a bundled one by its name."""
    require(isinstance(name, str | os.PathLike), "operations", "the name of a Python file", name)
    path = folder / os.path.expanduser(name)
    known = {file.stem: file for file in (bundled("models") / "operations").glob("*.py")}
    if path.is_file() or str(name) in known:
        return path.absolute() if path.is_file() else known[str(name)]
    if path.suffix:
        raise InputError("there is no such file of operations", os.fspath(name))
    raise unknown("operations", str(name), known)


def migrations(settings: Settings) -> Mapping[int, Migration]:
    return {} if settings["family"] == "python" else _family(settings["family"]).migrations


def corpus_format(
    model: ModelSource, encoding: str | None = None, operations: Any = None
) -> str | None:
    """The format "words" for a model of raw text alone, whose lines may look like anything."""
    if model is None or operations is not None:
        return None if operations is None else "outcomes"
    files, code, _ = _trace(model, encoding)
    if code is None:
        return "words" if _family(files[0][1]["family"]).kinds == ("text",) else None
    from crpgram.families.python.adapter import describe

    return "words" if describe(code)["code"]["kinds"] == ["text"] else None


def python_files(model: ModelSource, operations: Path | None = None) -> dict[str, Path]:
    """The user's Python file, and then their modules that it imports, by their names."""
    code = operations or _trace(model, ANY_BYTES).code
    return {} if code is None else {code.name: code, **own_modules(code)}


def read_toml(path: Path, encoding: str | None = None) -> Settings:
    try:
        return tomllib.loads(read_text(path, encoding))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r" \(at line (\d+), column \d+\)", str(error))
        cause = str(error)[: place.start()] if place else str(error)
        raise InputError(f"bad TOML: {cause}", str(path), place and int(place[1])) from None


def line_about(path: Path, cause: str) -> int | None:
    """The line of a TOML file that sets the first key or value that a message names."""
    section, lines = "", dict[str, int]()
    for number, line in enumerate(read_text(path, ANY_BYTES).split("\n"), 1):
        if match := re.match(r"\s*(?:\[+([^=\]]+)\]|([^#=]+)=([^#]*))", line):
            name = re.sub(r"""["'\s]""", "", match[1] or match[2])
            section, name = (f"{name}.", name) if match[1] else (section, section + name)
            lines |= dict.fromkeys([name, *re.findall(r'"([^"]+)"', match[3] or "")], number)
    for name in [*cause.split("'")[1:2], *re.findall(r"[\w.-]+", cause)]:
        parts = name.split(".")
        known = (".".join(parts[:n]) for n in range(len(parts), 0, -1))
        if found := next(filter(None, map(lines.get, known)), None) or lines.get(f"vary.{name}"):
            return found
    return None


def _trace(model: ModelSource, encoding: str | None) -> _Lineage:
    if not isinstance(model, str | os.PathLike):
        return _Lineage([], model, encoding)
    path = _locate(os.fspath(model), Path())
    files: list[tuple[Path, Settings]] = []
    while path.suffix != ".py":
        if any(path.samefile(other) for other, _ in files):
            raise InputError(
                "this model file extends itself", str(path), line_about(path, "extends")
            )
        settings = (_read_py_cfg if _is_py_cfg(path) else read_toml)(path, encoding)
        files.insert(0, (path, settings))
        key = "extends" if "extends" in settings else "family"
        if key not in settings:
            cause = 'a model file needs a line such as: extends = "instructions"'
            raise InputError(cause, str(path))
        try:
            if key == "family":
                _family(settings[key])
                return _Lineage(files, None, encoding)
            path = _locate(str(settings.pop(key)), path.parent)
        except InputError as error:
            raise InputError(str(error), str(path), line_about(path, key)) from None
    return _Lineage(files, path, encoding)


def _with_operations(lineage: _Lineage) -> _Lineage:
    """The same files, but with the defaults of `outcomes` where they had those of `terms`."""
    if lineage.code is not None or lineage.files[0][1]["family"] not in ("terms", "outcomes"):
        raise InputError("only the model 'terms' takes operations")
    (path, first), *others = lineage.files
    first = {} if path == bundled("models") / "terms.toml" else first
    return lineage._replace(files=[(path, first | {"family": "outcomes"}), *others])


def _digests(file: Path) -> dict[str, str]:
    """Of the text of a file and of the modules that it imports; and of that without comments."""
    texts = [path.read_bytes() for path in python_files(None, file).values()]
    kinds = {"digest": texts, "uses": [reachable(text, None) for text in texts]}
    return {"file": file.name} | {
        name: hashlib.sha256(b"".join(own).replace(b"\r\n", b"\n")).hexdigest()[:16]
        for name, own in kinds.items()
    }


def _operations(saved: Mapping[str, str], file: Path | None) -> Any:
    """The operations in the file, if they are the ones that the settings were made with."""
    from crpgram.families.python.source import blaming
    from crpgram.families.terms.outcomes.operations import Operations

    if file is None:
        cause = f"the run holds no code, so name its operations again: --operations {saved['file']}"
        raise InputError(cause)
    now = _digests(file)
    if now["digest"] != saved["digest"] and now["uses"] != saved["uses"]:
        cause = "the operations have changed since the run was trained; restore them, or train anew"
        raise InputError(cause, str(file))
    if (found := _loaded.get(key := (file, now["digest"]))) is None:
        forget_edited(own_modules(file))
        module = types.ModuleType(f"crpgram_operations_{now['digest']}")
        module.__file__, sys.modules[module.__name__] = str(file), module
        sys.path.append(str(file.parent))  # it may import its neighbours, as a script may
        try:
            with blaming(str(file)):
                exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        finally:
            sys.path.remove(str(file.parent))
        found = _loaded[key] = Operations(module)
    return found


def _is_py_cfg(path: Path) -> bool:
    return path.suffix.lower() == ".lt" or looks_like_py_cfg(read_text(path, ANY_BYTES))


def _read_py_cfg(path: Path, encoding: str | None) -> Settings:
    rules = read_text(path, encoding)
    return {"family": "adaptor", "notation": "py-cfg", "rules": rules, "adapted": []}


def _locate(name: str, folder: Path) -> Path:
    path = folder / os.path.expanduser(name)
    if path.is_file():
        return path
    files = bundled("models").iterdir()
    names = {file.stem: file for file in files if file.suffix in (".toml", ".py")}
    if name not in names:
        if path.suffix:
            raise InputError("there is no such model file", name)
        raise unknown("model", name, names)
    return names[name]


def _settle(lineage: _Lineage, changes: Settings) -> Settings:
    """The settings that the files and the changes come to, once they have proved valid."""
    if lineage.code is None:
        name = lineage.files[0][1]["family"]
        settings, family = _defaults(name), _family(name)
    else:
        from crpgram.families.python.adapter import describe

        settings, family = describe(lineage.code), None
    for path, own in lineage.files:
        settings = merge(settings, _beside(own, path.parent, family) if family else own)
    settings = merge(settings, changes)
    settings = settings if family is None else family.inline(settings, lineage.encoding)
    if family is not None and "code" in settings:
        raise InputError("'code' is not a setting")
    make_model(settings, lineage.code)
    sampling = settings.get("sampling", {})
    require(isinstance(sampling, Mapping), "sampling", "a table of settings", sampling)
    plan = build(Sampling, sampling, "sampling")
    if isinstance(plan.anneal, str):
        plan.settled()
    return settings


def _beside(own: Settings, folder: Path, family: type[Model[Any, Any]]) -> Settings:
    """The settings, with the files that they name found from this folder."""
    named = [key for key in family.files if own.get(key) and isinstance(own[key], str)]
    return own | {key: str(folder / os.path.expanduser(own[key])) for key in named}


def _placed(error: InputError, lineage: _Lineage) -> InputError:
    """The error, in the last of the user's files that has a line about it."""
    try:
        _settle(lineage, {})
    except InputError as unchanged:
        is_in_files = unchanged.cause == error.cause and not error.source
        for path, own in reversed(lineage.files * is_in_files):
            if _is_py_cfg(path):
                return InputError(error.cause, str(path), error.line)
            text = read_text(path, lineage.encoding)
            if error.line and own.get("rules") and own["rules"] in text:
                line: int | None = line_at(text, text.index(own["rules"])) + error.line - 1
            else:
                line = line_about(path, f"{error.cause} rules")
            if line and not path.is_relative_to(bundled("models")):
                return InputError(error.cause, str(path), line)
    return error


def _defaults(family: str) -> Settings:
    _family(family)
    return read_toml(bundled("models") / f"{family}.toml")


def _family(name: Any) -> type[Model[Any, Any]]:
    if str(name) not in FAMILIES:
        raise unknown("family", str(name), FAMILIES)
    module, class_name = FAMILIES[name]
    return getattr(importlib.import_module(module), class_name)
