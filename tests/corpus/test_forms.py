"""Files as people save them, each with its right reading in forms/expected.json."""

import json
from pathlib import Path

import pytest

from crpgram.corpus.reading import read
from crpgram.corpus.writing import summary
from crpgram.errors import InputError

FORMS = Path(__file__).parent / "forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("keep_suffix", [True, False])
def test_form_has_its_right_reading(name, keep_suffix, tmp_path):
    path = tmp_path / (name if keep_suffix else "corpus")
    path.write_bytes((FORMS / name).read_bytes())
    expected = dict(EXPECTED[name])
    encoding = expected.pop("flags", [None])[-1]
    if "error_line" in expected:
        with pytest.raises(InputError) as caught:
            read(path)
        assert (caught.value.source, caught.value.line) == (str(path), expected["error_line"])
        assert expected["cause"] in caught.value.cause
    else:
        found = summary(read(path, encoding=encoding))
        assert {key: found[key] for key in expected} == expected
