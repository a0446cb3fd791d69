import pytest

import asnets
import envs
from tests.asnets.support import VERSION_1

BRIEFLY = "--set max_epochs=1 --set steps-per-epoch=2"


@pytest.fixture
def calls(monkeypatch):
    """Stands in for training, and records the problems' names with the settings."""
    recorded = []

    def train(tasks, **settings):
        recorded.append({"problems": [task.name for task in tasks], **settings})
        return asnets.load(VERSION_1)

    monkeypatch.setitem(vars(asnets), "train", train)
    return recorded


def test_the_checkpoint_is_the_one_that_python_trains(command, folder):
    status, out, err = command(f"train cosanostra:1-2 --seed 3 --out new.safetensors {BRIEFLY}")
    assert (status, out) == (0, "Wrote new.safetensors\n")
    assert "Training" in err
    tasks = envs.load_all("cosanostra:1-2")
    asnets.train(tasks, seed=3, max_epochs=1, steps_per_epoch=2).save("same.safetensors")
    assert (folder / "new.safetensors").read_bytes() == (folder / "same.safetensors").read_bytes()


def test_a_network_trained_from_a_config_can_plan(command, folder):
    config = 'problems = ["cosanostra:1"]\nfeatures = "lm-cut"\nlayers = 1\nmax-epochs = 1\n'
    (folder / "job.toml").write_text(config)
    assert command("train --config job.toml --out pizza.safetensors").status == 0
    architecture = asnets.load("pizza.safetensors").architecture
    assert (architecture.features, architecture.layers) == ("lm-cut", 1)
    report = command("plan cosanostra:2 --policy pizza.safetensors --trials 500 --json").json()
    assert report["goals"] == 1


def test_every_problem_in_the_files_is_used_unless_some_are_named(command, calls):
    command("train p1.pddl domain.pddl p2.pddl --out new")
    command("train p1.pddl domain.pddl p2.pddl --problem cosanostra-2 --out new")
    assert [call["problems"] for call in calls] == [
        ["cosanostra-1", "cosanostra-2"],
        ["cosanostra-2"],
    ]


def test_instances_multiply_only_the_problems_that_depend_on_a_seed(command, calls):
    command("train exploding-blocks:4-5 --instances 3 --out new")
    command("train cosanostra:4-5 --instances 3 --out new")
    assert [len(call["problems"]) for call in calls] == [6, 2]


def test_flags_win_over_the_config(command, folder, calls):
    config = 'problems = ["cosanostra:1-3"]\nseed = 4\nlayers = 3\npatience = 2\n'
    (folder / "job.toml").write_text(config)
    command("train cosanostra:5 --config job.toml --seed 0 --set layers=1 --out new")
    expected = {"problems": ["cosanostra-5"], "seed": 0, "layers": 1, "patience": 2}
    assert expected.items() <= calls[0].items()


def test_a_configs_files_are_found_beside_it(command, folder, calls):
    (folder / "jobs").mkdir()
    (folder / "jobs/p1.pddl").write_text(envs.problem_text("cosanostra", 7))
    (folder / "jobs/job.toml").write_text('problems = ["../domain.pddl", "p1.pddl"]')
    command("train --config jobs/job.toml --out new")
    assert calls[0]["problems"] == ["cosanostra-7"]


def test_a_config_saved_on_windows_is_read(command, folder, calls):
    (folder / "job.toml").write_bytes(b'\xef\xbb\xbfproblems = ["cosanostra:1"]\r\nseed = 2\r\n')
    command("train --config job.toml --out new")
    assert calls[0]["seed"] == 2


def test_a_bad_out_is_refused_before_training(command, calls):
    assert command("train cosanostra:1 --out nowhere/new").status == 2
    assert not calls
