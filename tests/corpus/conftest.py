import pytest

from crpgram.corpus.reading import read
from crpgram.errors import InputError


@pytest.fixture
def pairs_in(saved):
    def pairs(content, name="corpus.txt", **options):
        corpus = read(saved(content, name), **options)
        return [(" ".join(given), " ".join(meant)) for given, meant in corpus]

    return pairs


@pytest.fixture
def refused(saved):
    def check(content, line, cause, name="corpus.txt", **options):
        path = saved(content, name)
        with pytest.raises(InputError) as caught:
            read(path, **options)
        assert cause in caught.value.cause
        assert (caught.value.source, caught.value.line) == (str(path), line)

    return check
