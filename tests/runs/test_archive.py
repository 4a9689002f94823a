import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from crpgram.runs.archive import read_archive, write_archive

RECORD = np.dtype([("word", "i4"), ("score", "f8"), ("template", "i1", (3,))])
DTYPES = st.sampled_from(["?", "i1", "u8", ">i4", "f4", "f8", "U3", RECORD])
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.tuples(st.integers(), st.text())
VALUES = st.recursive(
    KEYS | st.floats() | ARRAYS | st.sets(KEYS) | st.frozensets(KEYS),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


def written(value):
    file = io.BytesIO()
    write_archive(value, file)
    return file.getvalue()


def again(value):
    return read_archive(io.BytesIO(written(value)))


def spelled(value):
    """Equal only for values of the same types, order and bits."""
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return dict, spelled(list(value.items()))
    if isinstance(value, list | tuple):
        return type(value), list(map(spelled, value))
    return type(value), repr(value) if isinstance(value, float) else value


@given(VALUES)
def test_what_is_written_is_read_back(value):
    assert spelled(again(value)) == spelled(value)


@pytest.mark.parametrize(
    "value",
    [
        [math.inf, -math.inf, math.nan, -0.0, 5e-324, 2**130, "\ud800"],
        {"array": [0, 0, 1], "float": "inf", "dict": {"tuple": []}},
        [np.float32(0.1), np.float64(0.1), np.int8(3), np.True_, np.zeros(1, RECORD)[0]],
        [np.arange(6).reshape(2, 3).T, np.arange(9)[::4], np.ones(2, RECORD)["score"]],
        np.random.default_rng(0).bit_generator.state,
    ],
)
def test_awkward_values(value):
    assert spelled(again(value)) == spelled(value)


def test_arrays_come_back_apart_and_writable():
    first, second = again([np.zeros(2)] * 2)
    first += 1
    assert not second.any() and first.flags.owndata


def test_many_arrays_make_few_members_and_always_the_same_bytes():
    value = [np.arange(size) for size in range(200)]
    assert np.load(io.BytesIO(written(value))).files == ["structure", "block0"]
    assert written(value) == written(again(value))


@pytest.mark.parametrize("value", [object(), np.array([None]), [len]])
def test_nothing_is_pickled(value):
    with pytest.raises(TypeError, match="a run cannot hold"):
        written(value)
