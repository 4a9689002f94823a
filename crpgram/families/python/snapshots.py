"""Any ordinary Python state, to plain data and back, without pickle.

A snapshot holds values and names, never code. It is poured into a fresh state from the model's
own `init`, in place wherever the two match, so that a restaurant keeps its base function and a
closure keeps the objects that it captured.
"""

from __future__ import annotations

import enum
import functools
import inspect
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Node, Pair, Tagged
from crpgram.errors import InputError
from crpgram.inference.model import Plain
from crpgram.kit.crp.hyperparameters import Density, Group
from crpgram.kit.crp.restaurant import Restaurant, base_of, dump_restaurant, restore_restaurant
from crpgram.runs.manifest import refusing_damage

ATOMS = frozenset({type(None), bool, int, float, str})
COLLECTIONS = (list, tuple, set, frozenset, deque)
KNOWN = (*COLLECTIONS, dict, Counter, OrderedDict, defaultdict, types.SimpleNamespace, int, float)
OURS = (Restaurant, Group, Density, Node, Pair, Tagged)


def walk(state: Any, model: Any, data: Any) -> Iterator[tuple[str, Any]]:
    """Every object in a state, once, with its place as Python writes it: `state.words['a']`."""
    seen, waiting = {id(model), id(data)}, deque([("state", state)])
    while waiting:
        place, value = waiting.popleft()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield place, value
        if isinstance(value, Restaurant):
            waiting.append((f"{place}.base", base_of(value)))
        elif isinstance(value, types.MethodType):
            waiting.append((place, value.__self__))
        elif not _is_code(value) and not isinstance(value, enum.Enum):
            waiting += [(place + step.format(key), part) for step, key, part in _parts(value)]


def _parts(value: Any) -> list[tuple[str, Any, Any]]:
    parts: list[tuple[str, Any, Any]] = [(".{}", *item) for item in _attributes(value).items()]
    if isinstance(value, dict):
        parts += [("[{!r}]", key, part) for key, part in value.items()]
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        parts += [(".{}", name, part) for name, part in value._asdict().items()]
    elif isinstance(value, COLLECTIONS) and not ATOMS.issuperset(map(type, value)):
        parts += [("[{}]", index, part) for index, part in enumerate(value)]
    return [part for part in parts if type(part[2]) not in ATOMS]


def take(state: Any, model: Any, data: Any) -> Plain:
    """A copy of the state as plain data. Objects that are shared within it stay shared."""
    numbers: dict[int, int] = {}
    alive: list[Any] = []  # an id is only an identity while its object lives

    def copy(value: Any) -> Plain:
        if type(value) in ATOMS:
            return value
        if value is model or value is data:
            return ["model" if value is model else "data"]
        if isinstance(value, np.generic) and not isinstance(value, np.void):
            return ["scalar", np.array(value)]
        if isinstance(value, types.MethodType):
            return ["method", copy(value.__self__), value.__name__]
        if _is_code(value):
            return ["code", _name(value)]
        if isinstance(value, enum.Enum):
            return ["member", _name(type(value)), value.name]
        if isinstance(value, tuple | frozenset):
            return ["frozen", _name(type(value)), [copy(item) for item in value]]
        if id(value) in numbers:
            return ["again", numbers[id(value)]]
        numbers[id(value)] = len(numbers)
        alive.append(value)
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return ["array", value.copy()]
        if type(value) is Restaurant:
            return ["restaurant", copy(base_of(value)), *map(copy, dump_restaurant(value))]
        if not _is_transparent(type(value)):
            raise InputError(
                f"the state holds a {type(value).__name__}, which cannot be saved; use numbers, "
                "text, arrays of numbers, restaurants, Python's collections and your own classes"
            )
        items = []
        if isinstance(value, dict):
            items = [[copy(key), copy(item)] for key, item in value.items()]
        elif isinstance(value, COLLECTIONS):
            items = [copy(item) for item in value]
        attributes = {name: copy(part) for name, part in _attributes(value).items()}
        return ["object", _name(type(value)), items, attributes]

    return copy(state)


def pour(snapshot: Plain, fresh: Any, model: Any, data: Any) -> Any:
    """The state that `take` was given, built out of a fresh one."""
    return _Pourer(fresh, model, data).build(snapshot, fresh)


class _Pourer:
    def __init__(self, fresh: Any, model: Any, data: Any) -> None:
        self.given = {"model": model, "data": data}
        self.built: list[Any] = []
        # A fresh state may point into the data or the model, which must never be overwritten.
        shared = walk((model, None if isinstance(data, Corpus) else data), None, None)
        self.filled = {id(data), *(id(part) for _, part in shared)}
        module = sys.modules.get(type(model).__module__)
        declared = chain(vars(type(model)).values(), getattr(module, "__dict__", {}).values())
        parts = (part for _, part in walk(fresh, model, data))
        self.code: dict[str, dict[int, Any]] = defaultdict(dict)
        for found in chain(KNOWN, OURS, declared, parts):
            found = found if _is_code(found) else type(found)
            self.code[_name(found)][id(found)] = found

    def build(self, saved: Plain, fresh: Any = None) -> Any:
        match saved:
            case ["model" | "data" as name]:
                return self.given[name]
            case ["scalar", array]:
                return array[()]
            case ["method", owner, name] if not name.startswith("__"):
                return getattr(self.build(owner, getattr(fresh, "__self__", None)), name)
            case ["code", name]:
                return fresh if _is_code(fresh) and _name(fresh) == name else self.named(name)
            case ["member", name, member]:
                return self.named(name)[member]
            case ["frozen", name, items]:
                kind = self.named(name)
                maker: Any = tuple if issubclass(kind, tuple) else frozenset
                return maker.__new__(kind, self.build_all(items, fresh))
            case ["again", number]:
                return self.built[number]
            case ["array", array]:
                fits = type(fresh) is np.ndarray and fresh.flags.writeable
                fits = fits and (fresh.shape, fresh.dtype) == (array.shape, array.dtype)
                target = self.claim(fresh if fits and self.free(fresh) else array.copy())
                target[...] = array
                return target
            case ["restaurant", base, group, seating]:
                fits = type(fresh) is Restaurant and self.free(fresh)
                target = self.claim(fresh if fits else Restaurant.__new__(Restaurant))
                Restaurant.__init__(target, self.build(base, base_of(fresh) if fits else None))
                with refusing_damage(None):
                    restore_restaurant(target, self.build(group), self.build(seating))
                return target
            case ["object", name, items, attributes]:
                return self.build_object(self.named(name), items, attributes, fresh)
            case list():
                raise InputError("the saved state is damaged")
        return saved

    def build_all(self, items: list[Plain], fresh: Any) -> list[Any]:
        olds = chain(list(fresh) if isinstance(fresh, list | tuple | deque) else [], repeat(None))
        pairs = zip(items, olds, strict=False)
        return [self.build(item, old) if type(item) is list else item for item, old in pairs]

    def build_object(self, kind: Any, items: list[Plain], attributes: Plain, fresh: Any) -> Any:
        if not (type(fresh) is kind and self.free(fresh)):
            fresh = kind.__new__(kind)
        target, olds = self.claim(fresh), _attributes(fresh)
        if isinstance(target, dict):
            before, factory = dict(target), olds.get("default_factory") or (lambda: None)
            target.clear()
            for saved_key, item in items:
                key = self.build(saved_key)
                target[key] = self.build(item, before[key] if key in before else factory())
        elif isinstance(target, list | deque | set):
            items = self.build_all(items, target)
            target.clear()
            (target.update if isinstance(target, set) else target.extend)(items)
        for name in olds.keys() - attributes.keys():
            object.__delattr__(target, name)
        for name, part in attributes.items():  # `object`, since the class may be frozen
            object.__setattr__(target, name, self.build(part, olds.get(name)))
        return target

    def free(self, fresh: Any) -> bool:
        return id(fresh) not in self.filled

    def claim(self, target: Any) -> Any:
        self.filled.add(id(target))
        self.built.append(target)
        return target

    def named(self, name: str) -> Any:
        if len(self.code[name]) != 1:
            raise InputError(
                f"the state holds '{name}', which cannot be found again when a run is opened; "
                "define it at the top level of the model's file, or as a method of the model"
            )
        return next(iter(self.code[name].values()))


def _is_code(value: Any) -> bool:
    is_wrapper = isinstance(value, functools.partial) or hasattr(type(value), "cache_info")
    return isinstance(value, type) or is_wrapper or inspect.isroutine(value)


def _name(code: Any) -> str:
    name = str(getattr(code, "__qualname__", type(code).__name__))
    return name + str(code.__code__.co_varnames) if name.endswith("<lambda>") else name


def _is_transparent(kind: type) -> bool:
    """Whether an instance is nothing but its items and attributes."""
    native = next(base for base in kind.__mro__ if "__new__" in vars(base))
    is_library = kind.__module__.partition(".")[0] in {*sys.stdlib_module_names, "numpy"}
    is_simple = native in (object, dict, list, set, deque)
    return kind in KNOWN or (is_simple and (kind.__module__ == "__main__" or not is_library))


def _attributes(value: Any) -> dict[str, Any]:
    if type(value) in COLLECTIONS or type(value) is dict:
        return {}
    names = ["default_factory"] * isinstance(value, defaultdict)
    for kind in type(value).__mro__:
        if "__slots__" in vars(kind):
            slots = vars(kind).items()
            names += [name for name, slot in slots if isinstance(slot, types.MemberDescriptorType)]
    held = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return held | dict(getattr(value, "__dict__", {}))
