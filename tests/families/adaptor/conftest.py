import pytest

import crpgram


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def learn():
    def learn(corpus, model="unigram", sweeps=20, **settings):
        plan = {"sampling.sweeps": sweeps, "sampling.chains": 1}
        return crpgram.start(corpus, model, settings=plan | settings).resume()

    return learn
