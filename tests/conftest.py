import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each family to one process, so that it is compiled once. Other tests go by file."""
    for item in items:
        folder = item.path.parent.name
        if item.path.stem != "test_docs":
            group = (
                folder
                if item.path.parent.parent.name == "families"
                else f"{folder}.{item.path.stem}"
            )
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def rng():
    return np.random.default_rng(0)
