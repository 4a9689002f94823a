"""A user's model as they wrote it: finding it in its file, and reading and changing its fields."""

from __future__ import annotations

import copy
import dataclasses
import hashlib
import inspect
import math
import numbers
import sys
import traceback
import types
import typing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from crpgram.bundled import bundled
from crpgram.errors import InputError, unknown
from crpgram.families.python.imports import forget_edited, own_modules, reachable
from crpgram.inference.settings import Settings, require
from crpgram.kit.crp.priors import Hyperprior, Prior, parse_parameter

METHODS = ("init", "sweep", "log_joint")
RESERVED = ("kinds", "sampling", "family", "code", "extends")
"""Names that are not the model's own settings."""
RELEASED = {"segmenter.py": ("c7cc7534653b1fbc", "95277ff627dd6779")}
"""The digests of the bundled models in earlier releases."""


class Methods:
    """Calls on a user's model, whose faults are reported at their own lines."""

    def __init__(self, model: Any) -> None:
        self.model, self.file = model, file_of(model)

    def has(self, method: str) -> bool:
        return callable(getattr(self.model, method, None))

    def call(self, method: str, *arguments: Any) -> Any:
        with blaming(self.file):
            return getattr(self.model, method)(*arguments)

    def number(self, method: str, *arguments: Any) -> float:
        value = self.call(method, *arguments)
        if not isinstance(value, numbers.Real) or math.isnan(value):
            raise InputError(f"{method} must return a number, not {value!r}", self.file)
        return float(value)


def find(source: Any) -> tuple[Any, dict[str, str]]:
    """The model in a file, or of a class, or the object itself; and digests of its code.

    `digest` is of its file. `uses` is of what can change its behaviour, there and in its imports.
    """
    if isinstance(source, Path):
        path, name = source, None
    else:
        source = _instance(source)
        try:
            path, name = Path(inspect.getfile(type(source))), type(source).__qualname__
            path.stat()
        except (OSError, TypeError):  # typed at a prompt or in a notebook
            return source, {"digest": "", "uses": ""}
    code, modules = path.read_bytes(), own_modules(path)
    uses = _digest(b"".join([reachable(code, name), *map(Path.read_bytes, modules.values())]))
    if name is None:
        forget_edited(modules)
        source = _from_file(path, path.resolve(), code, uses)
    return source, {"digest": _digest(code), "uses": uses}


def is_edited(saved: Settings, digests: dict[str, str], origin: Any) -> bool:
    """Whether a run is of other code than this. A bundled model samples as its releases did."""
    is_bundled = isinstance(origin, Path) and origin.resolve().parent == bundled("models").resolve()
    if is_bundled and is_version_of(saved, origin):
        return False
    key = "uses" if "uses" in saved else "digest"
    return saved[key] != digests[key]


def is_version_of(code: Settings, file: Path) -> bool:
    """Whether a run's code is a bundled file, as it is now or as a release had it."""
    return code["digest"] in (_digest(file.read_bytes()), *RELEASED.get(file.name, ()))


def file_of(model: Any) -> str:
    """Where the model's methods are written."""
    return str(getattr(getattr(model.sweep, "__code__", None), "co_filename", ""))


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Report whatever the user's code raises at its last line in their file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) and error.source:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename == file:
            cause, lines = f"SyntaxError: {error.msg}", [error.lineno]
        raise InputError(cause, file, lines[-1] if lines else None) from error


def fields(model: Any) -> Settings:
    """The public attributes that are numbers, text, hyperpriors or lists of those."""
    found = {}
    for name in dict.fromkeys([*getattr(model, "__dict__", ()), *dir(model)]):
        if name.startswith("_") or name in RESERVED:
            continue
        value = inspect.getattr_static(model, name)
        if isinstance(value, types.MemberDescriptorType):
            value = getattr(model, name, ...)
        if _is_setting(value):
            found[name] = _plain(value)
    return found


def configured(model: Any, settings: Settings) -> Any:
    """A copy of the model with these values in its fields."""
    current, changes = fields(model), {}
    for name, value in settings.items():
        if name == "prior" and name not in current:
            cause = "the model has no field 'prior', so it has no prior to change"
            raise InputError(cause, file_of(model))
        if name not in current:
            raise unknown("setting", name, [*current, "sampling.sweeps"])
        if _plain(value) != current[name]:
            changes[name] = _checked(model, name, value)
    with blaming(file_of(model)):
        if dataclasses.is_dataclass(model) and not isinstance(model, type):
            taken = [field.name for field in dataclasses.fields(model) if field.init]
            model = dataclasses.replace(model, **{n: changes.pop(n) for n in taken if n in changes})
        else:
            model = copy.copy(model)
            taken = list(inspect.signature(type(model)).parameters)
            if set(taken) & set(changes) and all(hasattr(model, name) for name in taken):
                # `__init__` runs again, since it may work other attributes out from these.
                model = type(model)(**{n: changes.pop(n, getattr(model, n)) for n in taken})
    for name, value in changes.items():
        object.__setattr__(model, name, value)
    return model


@cache
def _from_file(path: Path, resolved: Path, code: bytes, uses: str) -> Any:
    module = types.ModuleType(f"crpgram_model_{_digest(bytes(resolved) + code)}{uses}")
    module.__file__ = str(resolved)
    sys.modules[module.__name__] = module
    sys.path.append(str(resolved.parent))  # the file may import its neighbours, as a script may
    try:
        with blaming(str(path)):
            exec(compile(code, str(path), "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(resolved.parent))
    if hasattr(module, "model") and not _missing(module.model):
        return _instance(module.model)
    classes = list(dict.fromkeys(v for v in vars(module).values() if isinstance(v, type)))
    classes = [kind for kind in classes if kind.__module__ == module.__name__]
    models = [kind for kind in classes if not _missing(kind)]
    models = [kind for kind in models if not any(kind in other.__mro__[1:] for other in models)]
    if len(models) > 1:
        cause = f"the file has several models; end it with: model = {models[0].__name__}()"
        raise InputError(cause, str(path))
    if not classes:
        raise InputError("the file has no class with init, sweep and log_joint", str(path))
    return _instance(min(models or classes, key=lambda kind: len(_missing(kind))), str(path))


def _instance(source: Any, file: str | None = None) -> Any:
    if missing := _missing(source):
        name = getattr(source, "__name__", type(source).__name__)
        cause = f"a model needs init, sweep and log_joint, but {name} has no {missing[0]}"
        raise InputError(cause, file)
    with blaming(file_of(source)):
        return source() if isinstance(source, type) else source


def _missing(model: Any) -> list[str]:
    return [name for name in METHODS if not callable(getattr(model, name, None))]


def _digest(code: bytes) -> str:
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _is_setting(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, int | float | str) for item in value)
    return value is None or isinstance(value, int | float | str | Hyperprior)


def _plain(value: Any) -> Any:
    if isinstance(value, Hyperprior):
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def _checked(model: Any, name: str, value: Any) -> Any:
    """The value, if it is of the field's kind. A hyperprior can stand for any real number."""
    old, hint = getattr(model, name), None
    with suppress(NameError, TypeError):
        hint = typing.get_type_hints(type(model)).get(name)
    hint = Prior if name == "prior" and typing.get_origin(hint) is not Literal else hint
    if typing.get_origin(hint) is Literal:
        if value not in typing.get_args(hint):
            raise unknown(name, str(value), map(str, typing.get_args(hint)))
    elif isinstance(old, bool):
        require(isinstance(value, bool), name, "true or false", value)
    elif hint is int:
        require(type(value) is int, name, "a whole number", value)
    elif _is_parameter(old) and not (hint is str and isinstance(value, str)):
        require(_is_parameter(value), name, "a number or a hyperprior such as gamma(1, 1)", value)
    elif isinstance(old, str):
        require(isinstance(value, str), name, "text", value)
    elif isinstance(old, list | tuple):
        require(isinstance(value, list | tuple), name, "a list", value)
        return tuple(value) if isinstance(old, tuple) else list(value)
    require(_is_setting(value), name, "a number, text or a list", value)
    return value


def _is_parameter(value: Any) -> bool:
    try:
        parameter = parse_parameter(value)
    except InputError:
        return False
    return isinstance(parameter, Hyperprior) or not isinstance(value, str)
