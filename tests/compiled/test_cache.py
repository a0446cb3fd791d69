"""A cached entry is loaded in a process of its own, as in a user's next run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

DAMAGES = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "holed": lambda content: content[:1000] + bytes(512) + content[1512:],
    "flipped": lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
}
NAMES = [*DAMAGES, "replaced", "whole"]


class Package:
    """Each of its entries adds its position to the value of a kernel in another file."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        (folder / "plug").mkdir()
        (folder / "plug/caller.py").write_text(
            "from plug.callee import value\nfrom thts.compiled.entries import Entry\n"
            + "".join(
                f"@Entry\ndef {name}() -> int:\n    return value() + {position}\n"
                for position, name in enumerate(NAMES)
            )
        )
        self.set_value(1)

    def set_value(self, number):
        (self.folder / "plug/callee.py").write_text(
            f"from thts.compiled.kernels import kernel\n@kernel\ndef value(): return {number}\n"
        )

    def run(self, code="print(empty())", **variables):
        """The numbers printed, and the warnings."""
        places = {"THTS_CACHE": str(self.cache), "PYTHONPATH": str(Path(__file__).parents[2])}
        done = subprocess.run(
            [sys.executable, "-B", "-c", f"from plug.caller import *\n{code}"],
            cwd=self.folder,
            env=os.environ | places | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return list(map(int, done.stdout.split())), done.stderr

    def file(self, name):
        (path,) = self.cache.glob(f"{name}-*")
        return path


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_the_cache_is_reused_until_a_callee_in_another_file_changes(package):
    assert "Compiling" in package.run()[1]
    assert package.run() == ([1], "")
    package.set_value(2)
    numbers, warnings = package.run()
    assert numbers == [2] and "Compiling" in warnings


def test_damaged_files_are_compiled_again_and_the_others_are_kept(package):
    code = f"print({', '.join(f'{name}()' for name in NAMES)})"
    right, _ = package.run(code)
    assert right == list(range(1, len(NAMES) + 1))
    for name, damage in DAMAGES.items():
        package.file(name).write_bytes(damage(package.file(name).read_bytes()))
    package.file("replaced").write_bytes(package.file("whole").read_bytes())
    inode = package.file("whole").stat().st_ino
    numbers, warnings = package.run(code)
    assert numbers == right and warnings.count("Compiling") == 1
    assert package.file("whole").stat().st_ino == inode
    assert package.run(code) == (right, "")


def test_each_kind_of_processor_has_its_own_file(package):
    kinds = [{}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_CPU_FEATURES": ""}]
    for kind in kinds:
        assert "Compiling" in package.run(**kind)[1]
    assert len(list(package.cache.iterdir())) == len(kinds)
    assert package.run(**kinds[1]) == ([1], "")


def test_a_failed_write_warns_once_and_leaves_no_file(package):
    fill = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    numbers, warnings = package.run(f"{fill}; print(empty(), cut())")
    assert numbers == [1, 2] and warnings.count("could not be kept") == 1
    assert not list(package.cache.iterdir())


def test_it_runs_where_the_folder_cannot_be_made(package):
    package.cache.write_text("a file")
    numbers, warnings = package.run()
    (line,) = warnings.splitlines()
    assert numbers == [1] and "not kept: set THTS_CACHE" in line


def test_code_from_before_an_upgrade_is_not_kept_for_the_new_source(package):
    upgrade = "import pathlib; p = pathlib.Path('plug/callee.py')\n"
    upgrade += "p.write_text(p.read_text().replace('1', '2'))"
    assert package.run(f"{upgrade}; print(empty())")[0] == [1]
    assert package.run()[0] == [2]
