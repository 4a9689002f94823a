"""Files whose lines alternate between a sentence and its meaning."""

import pytest

from crpgram.corpus.queries import read_inputs
from crpgram.corpus.reading import read, read_like
from crpgram.errors import InputError

SENTENCES = ["open the door", "Shut it, please.", "lamps", "which door is open"]
MEANINGS = [
    ["( open door )", "state:i d0", "lambda $0 e ( lamp $0 )", "( open $0 )"],
    ["open(door('a b'))", "shut(it)", "all(lamp)", "answer(A,(door(A),open(A)))"],
    ["F ( a & ~ b )", "G ( a )", "~ ( a ) U ( b )", "F ( b ) & G ( a )"],
    ["[IN:OPEN open [SL:X the door ] ]", "[IN:SHUT it ]", "[IN:ALL lamps ]", "[IN:ASK door ]"],
    ["I_OPEN I_DOOR", "I_SHUT I_DOOR", "LAMP LAMP", "isOpen door0"],
]


def lines_of(meanings):
    return [line for both in zip(SENTENCES, meanings, strict=True) for line in both]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("meanings", MEANINGS)
@pytest.mark.parametrize("layout", ["{}\n{}\n", "{}\n{}\n\n", "{}\n\n{}\n\n", "// a\n{}\n{}\n\n"])
def test_pairs_are_recognised(meanings, layout, pairs_in, saved):
    text = "".join(map(layout.format, SENTENCES, meanings))
    assert pairs_in(text) == list(zip(SENTENCES, meanings, strict=True))
    inputs = read_inputs(str(saved(text)), read([("a", "B")]), False)
    assert [" ".join(words) for _, words in inputs] == SENTENCES


@pytest.mark.parametrize("lost", range(8))
@pytest.mark.parametrize("format", [None, "alternating"])
def test_a_lost_line_is_refused_at_its_partner(lost, format, refused):
    lines = lines_of(MEANINGS[1])
    del lines[lost]
    cause = "no meaning below" if lost % 2 else "no sentence above"
    refused("\n".join(lines), lost + 1 - lost % 2, cause, format=format)


def test_two_slips_do_not_cancel_and_can_be_skipped(refused, pairs_in):
    lines = lines_of(MEANINGS[1]) * 3
    del lines[9], lines[1]
    refused("\n".join(lines), 1, "no meaning below")
    with pytest.warns(match="skipped 2"):
        found = pairs_in("\n".join(lines), skip_broken=True)
    assert len(found) == 10 and set(found) == set(zip(SENTENCES, MEANINGS[1], strict=True))


def test_the_named_format_takes_any_meanings(saved, refused):
    trained = read(saved("a cat\nun chat\na dog\nun chien\n"), format="alternating")
    assert trained == read([("a cat", "un chat"), ("a dog", "un chien")])
    for test in ("a hen\nune poule\n", "IN: a hen OUT: une poule\n"):
        assert read_like(trained, saved(test)) == read([("a hen", "une poule")])
    refused("a cat\nun chat\na dog\n", 3, "no meaning below", format="alternating")
    refused("a\nb\n\nc\n\nd\ne\n\nf\n", 4, "no meaning below", format="alternating")


@pytest.mark.parametrize(
    "text",
    [
        "a cat\nun chat\na dog\nun chien\n",
        "we sing all day\n(all day long)\nwe dance all night\n(till dawn)\n",
        "A play\nANNA\nWho is there?\nBEN\nOnly me.\nANNA\nCome in.\n",
        "THE END\nit was over\nTHE START\nit began\nTHE END\nagain\n",
        "he said\nGO AWAY!\nshe said\nGO HOME!\n",
        "Geese don't honk.\n(S (N Geese) (V do) (R n't) (V honk) (. .))\nit ran\n(S it (VP ran))\n",
        "des oies\n(S (N geese) (V honk))\nune poule\n(S (N hens) (V run))\n",
        "tree 1\n(S geese (VP honk on))\ntree 2\n(S hens (VP run off))\n",
        "# geese honk\n(S (N geese) (V honk))\n# hens run\n(S (N hens) (V run))\n",
        "(S (NP\ngeese\n) (VP (V\nhonk\n)))\n",
    ],
)
def test_text_and_trees_are_not_taken_for_pairs(text, saved):
    try:
        assert read(saved(text)).kind != "instructions"
    except InputError as error:
        assert "alternating" not in error.cause
