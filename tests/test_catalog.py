import pytest

from crpgram import InputError, catalog
from crpgram.bundled import bundled

NAMES = sorted(path.stem for path in bundled("models").iterdir() if path.suffix in (".toml", ".py"))


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", NAMES)
def test_every_bundled_model_builds(name):
    found, settings = catalog.choose(name, {})
    assert found == name and catalog.make_model(settings, name).kinds


def test_a_file_extends_its_neighbour_and_changes_come_last(write):
    write('extends = "hmm"\ntags = 3\n[decoding]\nsuffix = 2\noutputs = 2', "first.toml")
    path = write('extends = "first.toml"\ndecoding.suffix = 1')
    name, settings = catalog.choose(path, {"tags": 4})
    decoding = settings["decoding"]
    assert (name, settings["tags"], decoding["suffix"], decoding["outputs"]) == ("mine", 4, 1, 2)
    assert decoding["method"] == "average"


def test_a_file_can_extend_a_python_model(write):
    path = write('extends = "segmenter"\nword_end = 0.1')
    assert catalog.make_model(catalog.choose(path, {})[1], path).model.word_end == 0.1
    assert catalog.corpus_format(path) == "words" and catalog.corpus_format("hmm") is None


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('extends = "hmm"\n\n[decoding]\nsuffix = 2\nmetod = "x"', 5, "mean 'decoding.method'"),
        ('extends = "hmm"\ntags = 3\nemissions.discount = 2', 3, "emissions.discount must be"),
        ('extends = "hmm"\n[emisions]\ndiscount = 0.1', 3, "mean 'emissions.discount'"),
        ('extends = "hmm"\nemissions = { discount = "high" }', 2, "expected a number"),
        ('extends = "hmm"\n"tags" = "many"\nprior = "crp"', 2, "must be a whole number"),
        ('extends = "hmm"\nprior = "cpr"', 2, "did you mean 'crp'"),
        ('extends = "hmm"\n[sampling]\nsweep = 5', 3, "mean 'sampling.sweeps'"),
        ('extends = "hmm"\n[sampling]\nanneal = "geometrc"', 3, "mean 'geometric'"),
        ('extends = "hmm"\nsampling = 5', 2, "a table of settings"),
        ('extends = "segmenter"\nwordend = 0.5', 2, "mean 'word_end'"),
        ('# mine\nextends = "hmmm"', 2, "did you mean 'hmm'"),
        ('family = "hm"', 1, "did you mean 'hmm'"),
        ('extends = "mine.toml"', 1, "extends itself"),
        ('extends = "hmm"\ntags =\n', 2, "bad TOML"),
        ("tags = 3", None, "needs a line such as"),
    ],
)
def test_a_mistake_in_a_file_gets_its_line(text, line, cause, write):
    path = write(text)
    with pytest.raises(InputError, match=cause) as raised:
        catalog.choose(path, {})
    assert (raised.value.source, raised.value.line) == (str(path), line)


def test_a_mistake_is_placed_in_the_file_that_made_it(write):
    first = write('extends = "hmm"\ntags = -1', "first.toml")
    with pytest.raises(InputError) as raised:
        catalog.choose(write('extends = "first.toml"\nprior = "fixed"'), {})
    assert (raised.value.source, raised.value.line) == (str(first), 2)


def test_py_cfg_s_rules_are_read_under_any_name_and_in_the_corpus_s_encoding(tmp_path):
    (tmp_path / "rules.txt").write_bytes("1 1 Words --> Word\n1 1 Word --> кот".encode("cp1251"))
    assert "кот" in catalog.choose(tmp_path / "rules.txt", {}, encoding="cp1251")[1]["rules"]


def test_a_mistaken_change_is_not_blamed_on_the_file(write):
    with pytest.raises(InputError, match=r"^tags must be"):
        catalog.choose(write('extends = "hmm"\ntags = 3'), {"tags": -1})


@pytest.mark.parametrize(
    ("name", "cause"), [("segmentor", "mean 'segmenter'"), ("absent.py", "no such model file")]
)
def test_a_model_that_is_not_there(name, cause):
    with pytest.raises(InputError, match=cause):
        catalog.choose(name, {})
