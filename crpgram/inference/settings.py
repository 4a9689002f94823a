"""From nested mappings, as TOML and `--set` give them, to frozen and validated dataclasses."""

from __future__ import annotations

import dataclasses
import math
import numbers
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from crpgram.errors import InputError, unknown
from crpgram.kit.crp.priors import Hyperprior, Parameter, parse_parameter

Settings = dict[str, Any]
Built = TypeVar("Built")


def merge(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """The settings with the changes made. A key of `changes` may be dotted: `base.ranks`."""
    require(isinstance(changes, Mapping), "settings", 'a mapping such as {"tags": 3}', changes)
    merged = dict(settings)
    for key, value in changes.items():
        require(isinstance(key, str), "the name of a setting", "text", key)
        name, dot, rest = key.partition(".")
        value = {rest: value} if dot else value
        if isinstance(value, Mapping):
            old = merged.get(name)
            merged[name] = merge(old if isinstance(old, Mapping) else {}, value)
        else:
            merged[name] = str(value) if isinstance(value, Hyperprior) else value
    return merged


def build(kind: type[Built], settings: Mapping[str, Any], section: str = "") -> Built:
    """A dataclass from its settings. The annotations say what each must be."""
    hints = typing.get_type_hints(kind)
    fields = {field.name: field for field in dataclasses.fields(typing.cast(Any, kind))}
    prefix = f"{section}." if section else ""
    for name, value in settings.items():
        if name not in fields:
            raise unknown("setting", _first_path(prefix + name, value), _paths(kind, prefix))
    for name, field in fields.items():
        if name not in settings and field.default is field.default_factory:
            raise InputError(f"the setting '{prefix}{name}' is missing")
    values = {name: _convert(hints[name], value, prefix + name) for name, value in settings.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(prefix + error.cause, error.source, error.line) from None


def require(holds: bool, name: str, expected: str, value: object) -> None:
    """Refuse a setting that is out of range."""
    if not holds:
        raise InputError(f"{name} must be {expected}, not {value!r}")


def require_whole(name: str, value: Any, least: int, most: float = math.inf) -> None:
    """Refuse an argument that is not a whole number in this range."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    require(is_whole, name, "a whole number", value)
    require(value >= least, name, f"at least {least}" if least else "0 or more", value)
    require(value <= most, name, f"at most {most:,}", value)


def require_probabilities(settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        require(0 <= value <= 1, name, "between 0 and 1", value)


def _convert(hint: Any, value: Any, name: str) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return value
    if hint == Parameter:
        try:
            return parse_parameter(value)
        except InputError as error:
            raise InputError(f"{name}: {error.cause}") from None
    if origin in (types.UnionType, typing.Union):  # `X | None`
        return None if value is None else _convert(arguments[0], value, name)
    if origin is Literal:
        if value not in arguments:
            raise unknown(name, str(value), arguments)
        return value
    if origin is tuple:
        require(isinstance(value, list | tuple), name, "a list", value)
        return tuple(_convert(arguments[0], item, name) for item in value)
    if origin is dict or dataclasses.is_dataclass(hint):
        require(isinstance(value, Mapping), name, "a table of settings", value)
        if origin is not dict:
            return build(hint, value, name)
        return {key: _convert(arguments[1], item, f"{name}.{key}") for key, item in value.items()}
    return _convert_scalar(hint, value, name)


def _convert_scalar(hint: type, value: Any, name: str) -> Any:
    if hint is float:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        require(is_number and not math.isnan(value), name, "a number", value)
    elif hint is int:
        is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        require(is_whole, name, "a whole number", value)
    else:
        require(isinstance(value, hint), name, "true or false" if hint is bool else "text", value)
    return hint(value)


def _paths(kind: Any, prefix: str) -> list[str]:
    """The dotted name of every setting."""
    hints, paths = typing.get_type_hints(kind), []
    for field in dataclasses.fields(kind):
        hint, path = hints[field.name], prefix + field.name
        paths += _paths(hint, f"{path}.") if dataclasses.is_dataclass(hint) else [path]
    return paths


def _first_path(path: str, value: Any) -> str:
    while isinstance(value, Mapping) and value:
        name, value = next(iter(value.items()))
        path += f".{name}"
    return path
