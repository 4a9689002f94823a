import os

import numpy as np
import pytest
from hypothesis import settings

os.environ["PYTHONSAFEPATH"] = "1"  # so that child processes too use the installed package
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
