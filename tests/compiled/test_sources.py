"""The hash that names a cached entry covers every module that the entry's own can reach."""

import importlib
import py_compile
import sys

import pytest

from thts.compiled import cache

FORMS = [
    "from plug.inner.callee import value",
    "from plug.inner.callee import *",
    "from plug.inner import callee",
    "from plug.inner import other as first, callee as second",
    "from plug.inner import (\n    other,  # (a comment)\n    callee,\n)",
    "from plug.inner import other, \\\n    callee",
    "from .callee import value",
    "from . import callee",
    "from ..inner.callee import value",
    "from plug import value",
    "import plug.inner.callee",
    "import os, plug.inner.callee as callee",
    "import plug.inner.other",
    "import os; from plug.inner.callee import value",
    "if True: from plug.inner.callee import value",
    "try:\n    from plug.inner.callee import value\nexcept ImportError:\n    pass",
    "def later():\n    from plug.inner.lazy import value",
]


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "plug"]:
        del sys.modules[name]
    cache._find.cache_clear()
    cache._digest_and_imports.cache_clear()
    importlib.invalidate_caches()


def digest(*imported_before):
    """As a new process would find it."""
    forget()
    for name in (*imported_before, "caller"):
        importlib.import_module(f"plug.inner.{name}")
    return cache._source_digests("plug.inner.caller")


@pytest.fixture
def inner(tmp_path, monkeypatch):
    folder = tmp_path / "plug/inner"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").write_text("from .inner.callee import value")
    (folder / "lazy.py").write_text("from plug.inner.callee import value")
    for name in ("__init__", "callee", "other", "unused"):
        (folder / f"{name}.py").write_text("value = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield folder
    forget()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_import_is_followed_and_nothing_else(inner, form):
    (inner / "caller.py").write_text(form)
    before = digest()
    (inner / "unused.py").write_text("value = 2")
    assert digest("lazy", "unused") == before
    (inner / "callee.py").write_text("value = 2")
    assert digest() != before


@pytest.mark.parametrize("function", ["importlib.import_module", "__import__"])
def test_a_computed_import_is_refused(inner, function):
    (inner / "caller.py").write_text(f"import importlib\ncallee = {function}('plug.inner.callee')")
    with pytest.raises(ImportError, match=r"cannot follow `callee = .*caller\.py"):
        digest()


def test_a_module_without_source_is_refused(inner):
    (inner / "caller.py").write_text("from plug.inner.other import value")
    py_compile.compile(inner / "other.py", inner / "other.pyc")
    (inner / "other.py").unlink()
    with pytest.raises(ImportError, match=r"source of plug\.inner\.other"):
        digest()
