"""Reading and writing terms, and telling a corpus of them from other instructions."""

import pytest

import crpgram
from crpgram import InputError
from crpgram.families.terms.notation import PREFIX, Notation, Term, holds_terms, notation_of
from crpgram.families.terms.prior.encoding import read_terms


def corpus_of(*outputs):
    return crpgram.read([("a b", output) for output in outputs])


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
    ],
)
def test_a_term_is_written_as_its_corpus_wrote_it(text):
    corpus = corpus_of(text)
    notation = notation_of(corpus)
    assert notation.write(*read_terms(corpus, notation)) == text


def test_spacing_and_notation_do_not_change_the_tree():
    tree = Term("f", ("", "to"), (Term("a"), Term("*", (PREFIX,), (Term("'b c'"),))))
    assert Notation().read("f(a,to=* 'b c')") == Notation().read("f ( a , to = * 'b c' )") == tree
    assert Notation(is_lisp=True).read("(f a (g b))") == Notation().read("f(a, g(b))")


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
        read_terms(crpgram.read(path), Notation())


def test_only_a_corpus_of_terms_with_arguments_holds_terms():
    assert holds_terms(corpus_of("f(a)", "g(a, b)", "a"))
    assert holds_terms(corpus_of("(f a)", "(g a b)", "a"))
    assert not holds_terms(corpus_of("f(a)", "b", "a"))
    assert not holds_terms(corpus_of("JUMP JUMP", "WALK LEFT"))
    assert not holds_terms(corpus_of("f ( x ) AND g ( x )", "f ( y ) AND g ( y )"))
    assert not holds_terms(crpgram.read("miniscan"))
    assert not holds_terms(crpgram.read("pets"))


def test_broken_terms_do_not_hide_what_the_others_are():
    assert holds_terms(corpus_of("f(a)", "g(a)", "g(a", "f(b))", "f(b)", "a", "b"))
    assert not holds_terms(corpus_of("f(a)", "f(a) g(a)", "g(a) f(b)"))
