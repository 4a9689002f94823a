"""Reading grammars in both notations, and refusing those that cannot be sampled."""

import itertools

import pytest

import crpgram
from crpgram import InputError
from crpgram.families.adaptor.notation import Terminal, looks_like_py_cfg, read_py_cfg, read_rules
from crpgram.fit import parts_of
from crpgram.kit.crp.priors import Cache

UNIGRAM = "1 1 S --> Word\n1 1 S --> Word S\nWord --> Ls\n1 1 Ls --> L\n1 1 Ls --> L Ls\n"
LETTERS = "1 1 L --> a\n1 1 L --> b\n"


def listed(written):
    return {(rule.parent, *rule.children): rule.weight for rule in written.rules}


def test_py_cfg_numbers_are_weight_discount_and_concentration(write):
    text = "2 1 S --> Word X Y\r\n\r\n0 0.25 7 Word -->a\r\nX --> b\r\n1e-2 0 Y\t-->\tb  b \r\n"
    written = read_py_cfg(text, 3.0)
    assert list(listed(written).values()) == [2, 3, 3, 0.01]
    assert written.adapted == {
        "Word": {"discount": 0.25, "concentration": 7},
        "X": {},
        "Y": {"discount": 0},
    }
    model = parts_of(crpgram.start(["abbb"], write("g.lt", text)))[0]
    assert model.specification.caches["Word"] == Cache(7, 0.25)
    assert model.specification.caches["X"] == model.cache


def test_py_cfg_children_are_taken_as_written():
    (rule,) = read_py_cfg(r"Word --> r\` 'a' # (", 1.0).rules
    assert rule.children == tuple(map(Terminal, ["r\\`", "'a'", "#", "("]))


def test_repeats_options_and_weights_are_spelt_out():
    found = listed(read_rules('W -> A* "sh"? A | "x" [0.5]  # why\nA -> <unit>', 2.0))
    sh, x = Terminal("sh"), Terminal("x")
    assert found == {
        ("W", "A+", sh, "A"): 2,
        ("W", "A+", "A"): 2,
        ("W", sh, "A"): 2,
        ("W", "A"): 2,
        ("W", x): 0.5,
        ("A", "<unit>"): 2,
        ("A+", "A"): 2,
        ("A+", "A", "A+"): 2,
    }


@pytest.mark.parametrize(
    ("more", "line", "cause"),
    [
        ("1 1 L --> M\n1 1 M --> L", 8, "unary cycle"),
        ("1 1 L --> L", 8, "unary cycle"),
        ("Word --> L Word", 8, "adapted category 'Word' is recursive"),
        ("\nLost --> a", 9, "'Lost' is unreachable"),
        ("1 1 L --> a M\n1 1 M --> a M", 9, "'M' can derive no string"),
        ("L -> c", 8, "expected '.weight"),
        ("1 1 L -->", 8, "expected '.weight"),
        ("one L --> c", 8, "expected a number"),
        ("1 2 L --> c", 8, "discount above 1"),
        ("1 0.5 0 Word --> c", 8, "concentration must be above 0"),
    ],
)
def test_a_bad_py_cfg_grammar_is_refused_at_its_line(more, line, cause, write):
    path = write("g.lt", UNIGRAM + LETTERS + more)
    with pytest.raises(InputError, match=cause) as raised:
        crpgram.start(["ab"], path)
    assert (raised.value.source, raised.value.line) == (str(path), line)


@pytest.mark.parametrize(
    ("rule", "after", "line", "cause"),
    [
        ("Word -> Stme\nStem -> <unit>", "", 5, "did you mean 'Stem'"),
        ("Word -> <unit>*", "", 5, "could be empty"),
        ("Word -> <unit> Word?", "", 5, "is recursive"),
        ("Word -> <unit> [0]", "", 5, "above 0"),
        ("Word -> (<unit>)", "", 5, "cannot read"),
        ("Word -> <unit>+", 'adapted = ["Wrod"]', 7, "did you mean 'Word'"),
        ("Word -> <unit>+", 'cut = "Morph"', 7, "to cut at"),
        ("Word -> <unit>+", "caches.Word.discount = 1.5", 7, "caches.Word.discount must"),
        ("Word -> <unit>+", "smoothing.context = -1", 7, "smoothing.context must"),
    ],
)
def test_a_bad_model_file_is_refused_at_its_line(rule, after, line, cause, write):
    path = write("g.toml", f'extends = "adaptor"\n\nrules = """\nS -> Word+\n{rule}\n"""\n{after}')
    with pytest.raises(InputError, match=cause) as raised:
        crpgram.start(["ab"], path)
    assert (raised.value.source, raised.value.line) == (str(path), line)


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("ba\n\nab c\n", {"rules": 'Word -> "a" "b" | "b" "a"'}, "no rule has 'c'"),
        ("ba\n\naa\n", {"rules": 'Word -> "a" "b" | "b" "a"'}, "cannot derive 'aa'"),
        ("ba\n\nbb\n", {"rules": "Word -> <consonant> <vowel>", "vowels": "a"}, "none of the vow"),
        ("ba\n\n" + "abcde " * 201, {}, "1,005 units, and the limit is 1,000"),
    ],
)
def test_a_line_that_cannot_be_derived_is_refused(text, settings, cause, prior, write):
    path = write("lines.txt", text)
    with pytest.raises(InputError, match=cause) as raised:
        crpgram.start(path, "unigram", prior=prior, settings=settings)
    assert (raised.value.source, raised.value.line) == (str(path), 3)


def test_syllables_need_vowels():
    with pytest.raises(InputError, match="--vowels"):
        crpgram.start("nursery", "colloc-syllables")


def test_lines_that_cannot_be_derived_are_all_named_or_skipped(write):
    path, settings = write("lines.txt", "ab\nbb\nba\naa\n"), {"rules": 'Word -> "a" "b" | "b" "a"'}
    with pytest.raises(InputError, match="line 2, line 4"):
        crpgram.start(path, "unigram", settings=settings)
    with pytest.warns(crpgram.CrpgramWarning, match="line 2, line 4"):
        fit = crpgram.start(crpgram.read(path, skip_broken=True), "unigram", settings=settings)
    assert list(fit.corpus) == [("ab",), ("ba",)]


@pytest.mark.parametrize(
    ("rules", "cut"),
    [
        ("1 1 Word --> Stem Suffix\nStem --> Ls\nSuffix --> Ls", ("Stem", "Suffix")),
        ("1 1 S --> Word\nWord --> A\nWord --> A A\nA --> B B\nB --> Ls", ("A",)),
        ("Word --> Stem Suffix\n1 1 Stem --> Ls\n1 1 Suffix --> Ls", ("Stem", "Suffix")),
        ("Word --> Ls", ("Word",)),
    ],
)
def test_a_word_that_is_the_whole_line_is_cut_into_its_parts(rules, cut, write):
    grammar = write("g.lt", rules + "\n1 1 Ls --> L\n1 1 Ls --> L Ls\n" + LETTERS)
    assert parts_of(crpgram.start(["abab"], grammar))[0].specification.cut == cut


def test_a_grammar_may_list_a_lexicon(learn, write):
    stems = [" ".join(stem) for stem in itertools.product("abcdefghijklm", repeat=3)]
    rules = "1 1 S --> Word\n1 1 S --> Word S\n" + "\n".join(f"Word --> z {s}" for s in stems)
    assert learn(["zabczmmm"], write("g.lt", rules), 1).predict("zabczdef").best == "zabc zdef"


def test_py_cfgs_rules_are_told_from_toml():
    assert looks_like_py_cfg("# why\n\n" + UNIGRAM)
    assert not looks_like_py_cfg('rules = "A --> b"') and not looks_like_py_cfg("")
    assert not looks_like_py_cfg('rules = """\nA --> b\n"""')
