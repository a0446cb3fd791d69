import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def benchmarks():
    """The folder of public problems."""
    folder = os.environ.get("THTS_BENCHMARKS")
    if not folder:
        pytest.skip("THTS_BENCHMARKS does not name the folder of public problems")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def datasets():
    """The folder of public data sets."""
    folder = os.environ.get("THTS_DATASETS")
    if not folder:
        pytest.skip("THTS_DATASETS does not name the folder of public data sets")
    return Path(folder).resolve()
