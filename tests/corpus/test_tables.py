import pytest

from crpgram.errors import CrpgramWarning

PAIRS = [("dax", "R"), ("dax fep", "R R"), ("NA", "")]
ROWS = "dax,R\ndax fep,R R\nNA,\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["table.csv", "table"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "input,output\n" + ROWS,
        "Pilot,\n,\n Commands , Actions\n" + ROWS + ",\n\n",
        "# a note\n" + ROWS,
        "sep=,\n" + ROWS,
        '"dax","R"\n"dax fep","R R"\n"NA",""\n',
        ",input,output\n7,dax,R\n3,dax fep,R R\n4,NA,\n",
        ",0,1\n0,dax,R\n1,dax fep,R R\n2,NA,\n",
        "0,dax,R\n1,dax fep,R R\n2,NA,\n",
        "target,note,source,\nR,x,dax,\nR R,,dax fep,\n,y,NA,\n",
        "dax,R,,\ndax fep,R R,,\nNA,,,\n",
    ],
)
def test_ordinary_tables_read_alike(text, delimiter, name, pairs_in):
    assert pairs_in(text.replace(",", delimiter), name) == PAIRS


@pytest.mark.filterwarnings("ignore:.*may be a header")
def test_other_delimiters_are_data(pairs_in):
    assert pairs_in("#a,ink:#1;\nb,ink:#2;\n", "t.csv") == [("#a", "ink:#1;"), ("b", "ink:#2;")]
    assert pairs_in('"a\tf ( x , y )\nb"\tg ( x , y )\n')[0] == ('"a', "f ( x , y )")
    assert pairs_in('input,output\n"a, ""b""",X\n') == [('a, "b"', "X")]


def test_columns_by_name_or_number(pairs_in):
    assert pairs_in("id,Sinn,Satz\n1,R,dax\n", columns="Satz,Sinn") == [("dax", "R")]
    assert pairs_in("dax\tR\tprimitive\n", columns=[1, 2]) == [("dax", "R")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("input,output\ndax,R\nlug\n", 3, "expected 2 cells"),
        ("input,output\ndax,R,lug,B\n", 2, "expected 2 cells"),
        ("dax,R\nwif,G\nzup,Ylug,B\n", 3, "expected 2 cells"),
        ('input,output\ndax,R\n"lug,B\nwif,G\n', 3, "quotation marks"),
        ("saved,today\ninput,output\n" + ROWS, 2, "--columns input,output"),
        ("a,b,c\nd,e,f\n", 1, "3 columns"),
        ("instruction,input,output\na,b,c\n", 1, "cannot tell which is the input"),
        ("input,colour\n" + ROWS, 1, "looks like a header"),
        ("Pilot study,\n" + ROWS, 1, "could be a title"),
        ("a,b;c\nd,e;f\n", 1, "could separate"),
    ],
)
def test_broken_or_ambiguous_tables(text, line, cause, refused):
    refused(text, line, cause, "table.csv")
    refused(text, line, cause, "table")


def test_a_mistyped_column_gets_the_nearest(refused):
    refused("Satz,Sinn\ndax,R\n", 1, "did you mean 'Sinn'", columns="Satz,Sin")


@pytest.mark.parametrize(
    ("text", "message", "count"),
    [
        ("cue,colour\nkuna,C0\ntopa,C1\n", "may be a header", 3),
        ("saved,today\n\ninput,output\n" + ROWS, "above the header", 3),
        (("input,output\n" + ROWS) * 2, "repeat", 6),
    ],
)
def test_doubtful_rows_are_reported(text, message, count, pairs_in):
    with pytest.warns(CrpgramWarning, match=message):
        assert len(pairs_in(text)) == count


def test_a_quoted_cell_may_hold_commas_and_line_breaks(pairs_in):
    assert pairs_in('input,output\n"lug, then\ndax",B R\n') == [("lug, then dax", "B R")]
    assert pairs_in('input,output,note\ndax,R,"seen\nby A, B, C"\n') == [("dax", "R")]


@pytest.mark.filterwarnings("ignore:.*may be a header")
@pytest.mark.parametrize(("middle", "columns"), [("in\tout", None), ("question\tanswer", "1,2")])
def test_a_pair_among_pairs_is_no_header(middle, columns, pairs_in):
    assert len(pairs_in(f"hot\tcold\nup\tdown\n{middle}\nold\tnew\n", columns=columns)) == 4
