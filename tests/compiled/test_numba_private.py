import re
import runpy
from pathlib import Path

import numba
import pytest

from thts.compiled import numba_private

FILE = Path(numba_private.__file__)
DOCUMENTED = {"cgutils", "errors", "event"}


@pytest.mark.parametrize(
    "removed",
    [
        "codegen.CPUCodeLibrary._optimize_final_module",
        "compiler.CompileResult._rebuild",
        "compiler.Flags.forceinline",
        "compiler.compile_extra",
        "typing.templates.AttributeTemplate",
    ],
)
def test_a_numba_that_lacks_a_name_is_refused_by_version(monkeypatch, removed):
    monkeypatch.delattr(f"numba.core.{removed}")
    message = f"Numba {re.escape(numba.__version__)}: .*'{removed.rpartition('.')[2]}'"
    with pytest.raises(ImportError, match=message):
        runpy.run_path(FILE)


def test_a_numba_that_would_ignore_the_cache_is_refused(monkeypatch):
    monkeypatch.setattr("numba.core.ccallback.CFunc.compile", lambda self: None)
    with pytest.raises(ImportError, match="does not use '_cache'"):
        runpy.run_path(FILE)


@pytest.mark.parametrize("package", ["thts", "asnets", "envs", "thts_lab"])
def test_no_other_module_reaches_into_numba(package):
    for file in set((FILE.parents[2] / package).rglob("*.py")) - {FILE}:
        for names in re.findall(r"numba\.core(?:\.| import )(\w+(?:, \w+)*)", file.read_text()):
            assert set(names.split(", ")) <= DOCUMENTED, file
