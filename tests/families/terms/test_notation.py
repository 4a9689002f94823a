"""Reading and writing terms, the trees that they become, and telling a corpus of them."""

import random
import re

import pytest

import crpgram
from crpgram import InputError
from crpgram.catalog import choose
from crpgram.families.terms.notation.layer import Notation, Options, outputs_of
from crpgram.families.terms.notation.pieces import sketch
from crpgram.families.terms.notation.recognising import describe_notation, holds_terms
from crpgram.families.terms.notation.survey import syntax_of
from crpgram.families.terms.notation.syntax import Syntax
from crpgram.families.terms.notation.term import PREFIX, Term
from crpgram.families.terms.notation.variables import variable
from crpgram.inference.settings import build
from tests.families.terms import generated

OPTIONS = build(Options, choose("terms", {})[1]["notation"])


def corpus_of(*outputs):
    return crpgram.read([("a b", output) for output in outputs])


def notation_of(pairs):
    return Notation(crpgram.read(pairs), OPTIONS)


def same(notation, first, second):
    return notation.meaning(notation.read(first)) == notation.meaning(notation.read(second))


@pytest.mark.parametrize(
    "text",
    [
        "answer ( most ( state , next_to ( m0 ) ) )",
        "answer(most(state,next_to(m0)))",
        "f(a, g(), (b, c))",
        "give ( agent = * cat ( nmod . on = mat ) , theme = Emma )",
        "give(agent=Emma, theme=rio grande)",
        "city('new york, (ny)', \"o'hare\", 'it\\'s')",
        "and(>=(x, 3), =(x, y))",
        '(lambda $0 (and (>= $0 3) (= $0 "new york") (now)))',
        "( give :agent Emma :theme ( red rose ) )",
        "(map ((compose f g) x) 'xs)",
        '(say "yes, please" (now))',
        "G(a&~b|c)",
        "(a & b) | ~(c -> d)",
        "p(X), \\+q(X, [a, b]), (r(X) ; s(X)).",
        "f(x) > g(y) + 1",
        "[IN:GO [SL:TO the (old) mill ] ]",
        "Filter[Rooms, Red[x]]",
        "count $0 ( red $0 )",
        "f(a) g(b)",
        "f(c&, yahoo!)",
    ],
)
def test_a_term_is_written_as_its_corpus_wrote_it(text):
    syntax = syntax_of([text])
    assert syntax.write(syntax.read(text)) == text


def test_spacing_and_notation_do_not_change_the_tree():
    tree = Term("f", ("", "to"), (Term("a"), Term("*", (PREFIX,), (Term("'b c'"),))))
    assert Syntax().read("f(a,to=* 'b c')") == Syntax().read("f ( a , to = * 'b c' )") == tree
    assert Syntax("lisp").read("(f a (g b))") == Syntax().read("f(a, g(b))")
    assert sketch(syntax_of(["f(a)"]).read("a | b & ~c & d")) == "(a | (b & ~ c & d))"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", generated.KINDS)
def test_every_output_comes_back_and_its_shape_is_found_whatever_the_words(kind, seed):
    make, expected = generated.KINDS[kind]
    pairs = generated.corpus(make, 60, seed)
    notation = notation_of(pairs)
    assert expected in " / ".join(describe_notation(crpgram.read(pairs))["found"])
    for (_, text), example in zip(pairs, notation.examples, strict=True):
        assert notation.write(example.term) == text
        assert notation.write(notation.term(example.tree)[1]) == text
    notation.usual.clear()  # as for a meaning that training lacks
    for example in notation.examples:
        meaning = notation.meaning(example.term)
        for tree in (example.tree, notation.tree_of_meaning(meaning, example.words)):
            assert same(
                notation, notation.write(notation.term(tree)[1]), notation.write(example.term)
            )
            assert max(len(node.arguments) for node in tree.walk()) <= 8


def test_only_the_names_of_variables_and_the_order_of_lists_are_ignored():
    notation = notation_of(
        [
            ("red", "(the $0 (and (red $0)))"),
            ("red near a big", "(the $0 (and (red $0) (some $1 (and (big $1) (near $0 $1)))))"),
            ("big red box", "(the $0 (and (big $0) (box $0) (red $0)))"),
        ]
    )
    text = "(the x (and (red x) (some y (near x y))))"
    assert same(notation, text, "(the $5 (and (some $0 (near $5 $0)) (red $5)))")
    assert not same(notation, text, "(the x (and (red x) (some y (near y x))))")
    assert not same(notation, text, "(the x (and (red x) (red x) (some y (near x y))))")
    with pytest.raises(LookupError):
        notation.term(Term("red", ("",), (variable("bound", 1),)))
    with pytest.raises(LookupError):
        notation.term(Term("red", ("",), (Term("$0"),)))


def test_free_variables_may_be_renamed_but_not_confused():
    notation = notation_of(
        [("red box", "red(A), box(A)"), ("box on cup", "box(A), on(A, B), cup(B)")] * 2
    )
    assert same(notation, "box(A), on(A, B), cup(B)", "cup(X), box(Y), on(Y, X)")
    assert not same(notation, "box(A), on(A, B), cup(B)", "box(A), on(B, A), cup(B)")


def test_names_and_optional_arguments_are_not_taken_for_variables_or_lists():
    names = ["Ann", "Bob", "Max", "Zoe"]
    pairs = [(f"{a} tries to run", f"try({a}, run({a}))") for a in names]
    pairs += [(f"{a} sees {b}", f"see({a}, {b})") for a in names for b in names if a != b]
    pairs += [(f"{a} sees", f"see({a})") for a in names]
    notation = notation_of(pairs)
    assert not same(notation, "try(Ann, run(Ann))", "try(Bob, run(Bob))")
    assert not same(notation, "see(Ann, Bob)", "see(Bob, Ann)")


def test_a_list_is_written_in_the_usual_order_whatever_the_sentence():
    rng, pairs = random.Random(0), []
    for _ in range(40):
        said = rng.sample("bcdefg", rng.randint(1, 4))
        pairs.append((" ".join(said), f"(all {' '.join(sorted(said, reverse=True))})"))
    notation = notation_of(pairs)
    tree = notation.tree_of_meaning(notation.read("(all b c d f g)"), tuple("cgbfd"))
    assert sketch(tree) == "all(c, all…(g, all…(b, all…(f, d))))"
    assert notation.write(notation.term(tree)[1]) == "(all g f d c b)"


def test_capitals_and_punctuation_count_only_if_they_tell_meanings_apart():
    pairs = [(f"Open the {thing}, please.", f"open({thing})") for thing in ("box", "jar", "tin")]
    words = ("Open", "O'Hare's", "3.5,", '"box"?')
    assert notation_of(pairs).folding.folded(words) == ("open", "o'hare's", "3.5", "box")
    asked = [(s[:-1] + "?", f"ask({term})") for s, term in pairs]
    assert notation_of(pairs + asked).folding.folded(words)[-2:] == ("box", "?")
    assert notation_of([("go A", "go(far)"), ("go a", "go(near)")]).folding.folded(("A",)) == ("A",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f(a, b", "expected ',' or '\\)' but found the end at character 7"),
        ("f(a))", "expected the end of the term but found '\\)' at character 5, after 'f\\(a\\)'"),
        ("f(a,,b)", "expected a name but found ',' at character 5"),
        ("f(x=)", "expected a name"),
        ("f('new york)", "both its quotes"),
        ("f(" * 101 + "a" + ")" * 101, "deeper than the limit of 100"),
    ],
)
def test_a_broken_term_is_refused_with_its_line_and_place(tmp_path, text, cause):
    path = tmp_path / "pairs.tsv"
    path.write_text(f"input\toutput\na b\tf(a)\na c\t{text}\n")
    with pytest.raises(InputError, match=f"pairs.tsv, line 3: .*{cause}"):
        crpgram.start(path)
    assert re.match("1 broken.*line 3", describe_notation(crpgram.read(path))["found"][-1])


def test_any_text_is_read_and_written_back_or_else_refused():
    rng = random.Random(0)
    for kind, (make, _) in generated.KINDS.items():
        texts = outputs_of(crpgram.read(generated.corpus(make, 20, 0)))
        syntax = syntax_of(texts)
        for text in texts * 5:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *"()[],=&~'\". "]) + text[at + 1 :]
            try:
                term = syntax.read(text)
            except InputError:
                continue
            assert syntax.read(syntax.write(term)) == term, (kind, text)


def test_terms_and_the_meanings_of_free_sentences_go_to_this_model():
    assert holds_terms(corpus_of("f(a)", "g(a, b)", "a"))
    assert holds_terms(corpus_of("(f a)", "(g a b)", "a"))
    assert holds_terms(corpus_of("f ( x ) AND g ( x )", "f ( y ) AND g ( y )"))
    assert holds_terms(corpus_of("f(a)", "g(a", "f(b))", "f(b))", "a", "b"))
    assert not holds_terms(corpus_of("f(a)", "b", "a"))
    assert not holds_terms(corpus_of("JUMP JUMP", "WALK LEFT"))
    for name in ("miniscan", "pets", "wordforms"):
        assert not holds_terms(crpgram.read(name)) and not describe_notation(crpgram.read(name))
    free = [(f"go on w{n} to the w{n // 2} room", f"in me room{n % 3}") for n in range(60)]
    assert holds_terms(crpgram.read(free))
    assert not holds_terms(crpgram.read([(words, words.upper()) for words, _ in free]))
