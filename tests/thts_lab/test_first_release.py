"""The files in `first_release/` were written by version 0.1.0, and are not to be made again.

thts experiment config.toml --out results
thts report results --json --no-files > report.json
thts solve cosanostra:1 --out policy.json  # and policy.dot
"""

import json
import shutil
from pathlib import Path

import pytest

import asnets
import envs

RELEASED = Path(__file__).with_name("first_release")
(CHECKPOINT,) = RELEASED.glob("results/policies/*.safetensors")


def assert_keeps(released, now, place=""):
    """Fields may have been added since, but none lost or changed."""
    if isinstance(released, dict):
        assert released.keys() <= now.keys(), place
        for key, value in released.items():
            assert_keeps(value, now[key], f"{place}/{key}")
    elif isinstance(released, list):
        for index, pair in enumerate(zip(released, now, strict=True)):
            assert_keeps(*pair, f"{place}/{index}")
    else:
        assert now == pytest.approx(released), place


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def results(folder):
    shutil.copy(RELEASED / "config.toml", folder)
    return shutil.copytree(RELEASED / "results", folder / "results")


def test_its_results_give_the_report_that_it_gave(command, results):
    report = command("report results --json --no-files").json()
    assert_keeps(json.loads((RELEASED / "report.json").read_text()), report)
    assert command("report results").status == 0
    page = (results / "report.html").read_text()
    assert all(text in page for text in ("First release", "cosanostra-2", "Made up for this test"))
    assert contents(RELEASED / "results").items() <= contents(results).items()


def test_an_experiment_in_its_folder_sets_every_row_aside(command, results):
    status, _, err = command(
        "experiment config.toml --out results --workers 1 --rounds 1 --policy", f"net={CHECKPOINT}"
    )
    assert status == 0, err
    released = contents(RELEASED / "results")
    assert (results / "outdated.csv").read_bytes() == released.pop(Path("rounds.csv"))
    (manifest,) = results.glob("outdated-*.json")
    assert manifest.read_bytes() == released.pop(Path("experiment.json"))
    assert released.items() <= contents(results).items()
    _, *rows = (results / "rounds.csv").read_text().splitlines()
    assert len(rows) == 4 and all(",goal," in row for row in rows)


def test_the_network_that_it_trained_gives_the_answers_that_it_gave():
    task, prior = envs.load("cosanostra:2"), asnets.load(CHECKPOINT)
    state = task.state(["(deliverator-at b1)", "(have-pizza)", "(tires-intact)", "(open b0)"])
    expected = {
        "(leave-toll-booth b1 b0)": 0.038994,
        "(leave-toll-booth b1 home)": 0.019186,
        "(pay-operator b1)": 0.933832,
        "(unload-pizza b1)": 0.007988,
    }
    found = {str(action): chance for action, chance in prior.policy(task)(state).items()}
    assert found == pytest.approx(expected, abs=1e-5)
    assert prior.goal_probability(task)(state) == pytest.approx(0.981475, abs=1e-5)


def test_an_exported_policy_keeps_its_fields_and_its_graph(command, folder):
    for name in ("policy.json", "policy.dot"):
        assert command(f"solve cosanostra:1 --out {name}").status == 0
    assert_keeps(*(json.loads((home / "policy.json").read_text()) for home in (RELEASED, folder)))
    assert (folder / "policy.dot").read_text() == (RELEASED / "policy.dot").read_text()
