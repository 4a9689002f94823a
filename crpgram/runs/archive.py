"""Plain Python data and arrays, to JSON and `.npz` and back, without pickle.

JSON holds the structure. Whatever JSON lacks is an object with one key, which names its type.
Arrays of one dtype are joined into one, since a file of many small arrays is slow. A subclass
comes back as its base: a named tuple as a tuple, a `Counter` as a dict.
"""

from __future__ import annotations

import json
import math
import zipfile
from typing import IO, Any

import numpy as np

from crpgram.output.strict_json import finite

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_BUILDERS: dict[str, Any] = {"dict": dict, "float": float, **_COLLECTIONS}
_ATOMS = frozenset({type(None), bool, int, str})


def write_archive(value: Any, file: IO[bytes]) -> None:
    """Write numbers, text and arrays, in lists, tuples, sets and dicts."""
    packer = _Packer()
    text = json.dumps(packer.pack(value), separators=(",", ":"), allow_nan=False)
    arrays = {"structure": np.frombuffer(text.encode(), np.uint8)}
    for dtype, (number, content) in packer.blocks.items():
        arrays[f"block{number}"] = np.frombuffer(content, dtype)
    # NumPy's own writer compresses harder, which takes several times as long.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(file: IO[bytes]) -> Any:
    """The value that `write_archive` was given. No two of its arrays share memory."""
    with np.load(file, allow_pickle=False) as archive:
        blocks = {name: archive[name] for name in archive.files}

    def unpack(tagged: dict[str, Any]) -> Any:
        ((kind, content),) = tagged.items()
        if kind in _BUILDERS:
            return _BUILDERS[kind](content)
        number, start, *shape = content
        array = blocks[f"block{number}"][start : start + math.prod(shape)].reshape(shape).copy()
        return array[()] if kind == "scalar" else array

    return json.loads(blocks["structure"].tobytes(), object_hook=unpack)


class _Packer:
    def __init__(self) -> None:
        self.blocks: dict[np.dtype[Any], tuple[int, bytearray]] = {}

    def pack(self, value: Any) -> Any:
        if type(value) in _ATOMS:
            return value
        if isinstance(value, list):
            return self._each(value)
        if isinstance(value, np.ndarray):
            return {"array": self._place(value)}
        if isinstance(value, np.generic):  # arithmetic on a float32 differs from that on a float
            return {"scalar": self._place(np.array(value))}
        if isinstance(value, int | float | str):
            return finite(value, "float")
        if isinstance(value, dict):
            return {"dict": list(zip(self._each(value), self._each(value.values()), strict=True))}
        for name, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return {name: self._each(value)}
        raise TypeError(f"a run cannot hold a {type(value).__name__}")

    def _each(self, items: Any) -> list[Any]:
        return list(items) if _ATOMS.issuperset(map(type, items)) else list(map(self.pack, items))

    def _place(self, array: np.ndarray) -> list[int]:
        if array.dtype.hasobject or not array.itemsize:
            raise TypeError(f"a run cannot hold an array of dtype {array.dtype}")
        number, content = self.blocks.setdefault(array.dtype, (len(self.blocks), bytearray()))
        start = len(content) // array.itemsize
        content.extend(array.tobytes())
        return [number, start, *array.shape]
