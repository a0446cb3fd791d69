"""The wheel, installed in a read-only folder and run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PACKAGES = ["asnets", "envs", "thts", "thts_lab"]
PLAN = "plan cosanostra:2 --trials 500 --json"


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def python(site, *arguments, cache="cache"):
    """Runs beside `site`, whose packages come before the checkout's."""
    variables = {"PYTHONPATH": str(site), "THTS_CACHE": str(site.parent / cache)}
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=site.parent,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    return result


def thts(site, line):
    return python(site, site / "bin/thts", *line.split())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("installation")
    offline, site = ["--no-deps", "--no-index"], root / "site"
    pip("wheel", *offline, "--no-build-isolation", "--wheel-dir", root, CHECKOUT)
    pip("install", *offline, "--target", site, *root.glob("*.whl"))
    modes = {path: path.stat().st_mode for path in snapshot(site)}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield site
    for path, mode in modes.items():
        path.chmod(mode)


@pytest.fixture(scope="module")
def as_installed(site):
    """Root can write to a read-only folder, so the tests also look for changes."""
    return snapshot(site)


@pytest.fixture(scope="module")
def first_runs(site, as_installed):
    """Two processes that start at once, with nothing cached."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(thts, [site, site], [PLAN, PLAN]))


def test_the_wheel_holds_every_module_and_nothing_else(site, as_installed):
    def modules(root):
        return {p.relative_to(root) for name in PACKAGES for p in (root / name).rglob("*.py")}

    assert modules(site) == modules(CHECKOUT)
    assert {p.name for p in site.iterdir() if p.suffix != ".dist-info"} == {"bin", *PACKAGES}


def test_the_installed_packages_are_the_ones_that_run(site, as_installed):
    code = f"for name in {PACKAGES}: print(__import__(name).__path__[0])"
    assert python(site, "-c", code).stdout.splitlines() == [str(site / name) for name in PACKAGES]


def test_two_processes_can_compile_at_once_and_each_says_why_it_waits(first_runs):
    for result in first_runs:
        assert json.loads(result.stdout)["mean_cost"] == 10
        (line,) = result.stderr.splitlines()
        assert line.startswith("Compiling for this machine")


def test_a_later_process_compiles_nothing(site, first_runs):
    before = snapshot(site.parent / "cache").keys()
    result = thts(site, PLAN)
    assert (json.loads(result.stdout)["mean_cost"], result.stderr) == (10, "")
    assert snapshot(site.parent / "cache").keys() == before


def test_it_trains_and_plans_without_touching_its_own_folder(site, as_installed, first_runs):
    thts(site, "train cosanostra:1-3 --out pizza.safetensors")
    result = thts(site, "plan cosanostra:3 --policy pizza.safetensors --algorithm policy --json")
    assert json.loads(result.stdout)["mean_cost"] == 13
    assert snapshot(site) == as_installed


def test_a_second_installation_that_shares_the_cache_never_compiles_in_silence(site):
    code = "import envs; task = envs.load('tireworld:1'); task.applicable(task.initial_state)"
    python(site, "-c", code, cache="shared")
    before = snapshot(site.parent / "shared")
    second = shutil.copytree(site, site.with_name("second"))
    result = python(second, "-c", code, cache="shared")
    assert "Compiling" in result.stderr or snapshot(site.parent / "shared") == before
