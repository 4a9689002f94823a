import gzip
import unicodedata

import pytest

from crpgram.corpus import decoding
from crpgram.corpus.decoding import read_text, words
from crpgram.corpus.limits import (
    MAX_BRACKETS,
    MAX_COMMAS,
    MAX_ITEMS,
    MAX_LINES,
    MAX_OUTPUT,
    MAX_SENTENCE,
)
from crpgram.errors import InputError

TEXT = "IN: café OUT: É\n\nIN: dax OUT: R\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_usual_way_of_saving_gives_the_same_text(encoding, ending, saved):
    data = unicodedata.normalize("NFD", TEXT).replace("\n", ending).encode(encoding)
    assert read_text(saved(data)) == read_text(saved(gzip.compress(data))) == TEXT


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "iso-2022-jp", "utf-16-le"])
def test_a_named_encoding_is_needed_and_yields_to_unicode(encoding, saved, refused):
    refused("да".encode(encoding), 1, "--encoding")
    for text, actual in [("да", encoding), ("да", "utf-8"), ("да", "utf-16"), ("ab", "ascii")]:
        assert read_text(saved(text.encode(actual)), encoding) == text


def test_joined_files_lose_their_inner_byte_order_mark(saved):
    assert read_text(saved(TEXT.encode("utf-8-sig") * 2)) == TEXT * 2


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (TEXT.encode() + TEXT.encode("latin-1"), 4, "not valid utf-8"),
        (TEXT.encode("utf-16")[:-1], 3, "not valid utf-16"),
        (gzip.compress(TEXT.encode())[:-9], None, "damaged or cut off"),
        (b"PK\x03\x04", None, "save it as CSV"),
        (TEXT.encode() + b"\x01", 4, "not plain text"),
        (b"\n \n", None, "nothing to read"),
    ],
    ids=["mixed", "half a character", "gzip", "zip", "binary", "blank"],
)
def test_bad_bytes_are_refused(data, line, cause, refused):
    refused(data, line, cause)


def test_unknown_encoding(refused):
    refused(TEXT, None, "unknown encoding", encoding="utf-9")


def test_size_is_limited_after_decompression(refused, monkeypatch):
    refused(b"\n" * (MAX_LINES + 1), None, "limit")
    monkeypatch.setattr(decoding, "MAX_BYTES", 10_000)
    refused(gzip.compress(b"a" * 10_001), None, "limit of 10,000 bytes")


def test_counts_are_limited_before_parsing(refused):
    refused("IN: a OUT: b" + "\n" * (MAX_ITEMS + 1), None, "items")
    refused("[" * (MAX_BRACKETS + 1), None, "brackets")
    refused("(" * (MAX_BRACKETS + 1), None, "brackets", "a.mrg")
    refused("[" + "," * (MAX_COMMAS + 1), None, "commas", "a.json")


def test_lengths_are_limited(refused, pairs_in):
    assert pairs_in("IN: " + "a " * MAX_SENTENCE + "OUT: " + "A " * MAX_OUTPUT)
    refused("IN: " + "a " * (MAX_SENTENCE + 1) + "OUT: A", 1, "limit of 1,000")
    refused("IN: a OUT: " + "A " * (MAX_OUTPUT + 1), 1, "limit of 10,000")


def test_queries_are_split_and_normalised_as_corpora_are():
    assert words(" cafe\u0301\xa0dax\t") == words(["cafe\u0301", "dax"]) == ("café", "dax")


@pytest.mark.parametrize("bad", [["two words"], [""], [1], None, b"dax", "\ud800"], ids=ascii)
def test_what_is_not_words_is_refused(bad):
    with pytest.raises(InputError):
        words(bad)


@pytest.mark.parametrize("text", ["['mib'],['R']\n", "dax\t●\nlug\t■ ▲\n", "à文ə€\n", "a b"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_symbols_are_not_mistaken_for_another_encoding(text, encoding, saved):
    assert read_text(saved(text.encode(encoding))) == text
