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
