import pytest

from crpgram.corpus.kinds import Pair
from crpgram.corpus.reading import read
from crpgram.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in: a b out: X", ("a b", "X")),
        ("  In:a b\tOut:X  ", ("a b", "X")),
        ("IN : a OUT : X", ("a", "X")),
        ("# study items\nIN: # a; OUT: b:c # d", ("# a;", "b:c # d")),
        ("IN: go in:box out:side OUT: out:x", ("go in:box out:side", "out:x")),
        ("IN: in out OUT: OUT IN", ("in out", "OUT IN")),
    ],
)
def test_markers_and_data(text, expected, pairs_in):
    assert pairs_in(text) == [expected]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("IN: a OUT: X IN: b OUT: Y", "second"),
        ("IN: a OUT: XIN: b OUT: Y", "second"),
        ("IN:a OUT:X IN:b OUT:Y", "second"),
        ("IN: a OUT: X in:b out:Y", "second"),
        ("IN: a IN: b OUT: Y", "second"),
        ("IN: a OUT: X IN: b", "second"),
        ("IN: OUT: X", "input is empty"),
        ("a OUT: X", "does not start with IN:"),
        ("IN: a X", "no OUT:"),
    ],
)
def test_a_broken_line_is_named(line, cause, refused):
    refused(f"IN: z OUT: Z\n\n{line}\n", 3, cause)
    refused(line, 1, cause)


def test_episode(saved):
    text = "*SUPPORT*\n\n*query*\nIN: a OUT: X\n*GRAMMAR*\nallowed outputs:\nX Y\nZ\na -> W\nV"
    episode = read(saved(text))
    assert (episode.items, episode.symbols) == ((), ("X", "Y", "Z"))
    assert episode.for_testing().items == (Pair(("a",), ("X",)),)


def test_nothing_in_an_episode_is_lost(refused):
    refused("*SUPPORT*\n*QUERY*\n*GRAMMAR*\n*SUPPORT*\n", 4, "one episode")
    refused("*SUPPORT*\n*GRAMMAR*\nIN: a OUT: X\n", 3, "would be ignored")


def test_parallel_files(saved, pairs_in):
    target = saved("X\r\n\r\n\r\nY Y\r\n\r\n", "outputs")
    assert pairs_in("a\nb\n\nc d", target=target) == [("a", "X"), ("b", ""), ("c d", "Y Y")]


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [("a\nb\n", "X\n", "no output"), ("a\n", "X\nY\n", "no input"), ("a\n\nb", "X\nY\nZ", "empty")],
)
def test_parallel_files_must_line_up(inputs, outputs, cause, saved):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(saved(inputs), target=saved(outputs, "outputs"))
