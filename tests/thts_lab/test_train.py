import csv
from pathlib import Path

import pytest

import asnets
import envs
from thts.deadline import Deadline
from thts_lab.inputs import ProblemSource

CONFIGS = Path(__file__).parents[2] / "configs" / "train"
BRIEFLY = "--set max_epochs=1 --set steps-per-epoch=2"


@pytest.fixture
def calls(monkeypatch):
    """Stands in for training, and records the problems' names with the settings."""
    recorded = []

    def train(tasks, **settings):
        names = tasks if callable(tasks) else [task.name for task in tasks]
        recorded.append({"problems": names, **settings})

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


def test_a_random_bundled_domain_gives_fresh_problems_and_another_gives_its_own(command, calls):
    command("train exploding-blocks:4-5 --out new")
    command("train cosanostra:4-5 --out new")
    assert (calls[0]["sizes"], calls[0]["problems"](4, 7).name) == (
        [4, 5],
        "exploding-blocks-4-seed-7",
    )
    assert calls[1]["problems"] == ["cosanostra-4", "cosanostra-5"]


def test_validation_files_need_not_repeat_the_domain(command, calls):
    command("train domain.pddl p1.pddl --validation p2.pddl --out new")
    command("train exploding-blocks:4 --validation exploding-blocks:5-6 --out new")
    assert calls[0]["problems"] == ["cosanostra-1"]
    assert [task.name for task in calls[0]["validation"]] == ["cosanostra-2"]
    assert len({task.name for task in calls[1]["validation"]}) == 20


@pytest.mark.parametrize("name", [name for name in envs.NAMES if "sysadmin" not in name])
def test_every_bundled_goal_domain_has_a_config_that_trains(command, name):
    config = str(CONFIGS / f"{name}.toml")
    assert command(f"train {BRIEFLY} --set teaching=0.01 --out new --config", config).status == 0
    task = envs.load(f"{name}:3")
    assert asnets.load("new").policy(task)(task.initial_state)


def test_resuming_goes_on_with_the_network_and_its_curves(command, folder):
    command(f"train cosanostra:1-2 --out pizza {BRIEFLY} --set layers=1")
    assert (
        command(f"train cosanostra:3 --resume pizza --out pizza --plot c.svg {BRIEFLY}").status == 0
    )
    assert asnets.load("pizza").architecture.layers == 1
    first, second = csv.DictReader((folder / "pizza.csv").read_text().splitlines())
    assert (first["epoch"], second["epoch"]) == ("1", "2")
    assert float(first["seconds"]) < float(second["seconds"])
    assert "wins alone in validation" in (folder / "c.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--plot curves.jpeg2", "png, svg, pdf"),
        ("--plot new", "would overwrite"),
        ("--resume domain.pddl", "not an ASNet checkpoint"),
        ("--resume pizza.safetensors --set layers=3", "layers=2"),
        ("--validation domain.pddl", "no problem to validate on"),
        ("--validation tireworld:1", "differs"),
        ("--seconds 0", "seconds"),
        ("--out p2.pddl", "not a checkpoint"),
    ],
)
def test_bad_flags_are_refused_and_write_nothing(command, folder, flags, message):
    before = set(folder.iterdir())
    status, _, err = command(f"train cosanostra:1 --out new {flags}")
    assert (status, message in err, set(folder.iterdir())) == (2, True, before)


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


def write_namesakes(folder, *sizes, domain=""):
    for size in sizes:
        text = envs.problem_text("cosanostra", size).replace(f"cosanostra-{size}", "same")
        (folder / f"q{size}.pddl").write_text(domain.replace("1/2 (not", f"1/{size} (not") + text)


def test_problems_that_share_a_name_are_told_apart_by_their_files(command, folder, calls):
    write_namesakes(folder, 2, 3, 4)
    command("train q2.pddl domain.pddl q3.pddl p1.pddl q3.pddl --validation q4.pddl --out new")
    command("train q2.pddl domain.pddl q3.pddl p1.pddl --problem Same --out new")
    assert calls[0]["problems"] == ["same (q2.pddl)", "same (q3.pddl)", "cosanostra-1"]
    assert calls[1]["problems"] == ["same (q2.pddl)", "same (q3.pddl)"]
    (validation,) = calls[0]["validation"]
    assert validation.operators.action_count == envs.load("cosanostra:4").operators.action_count


def test_each_file_may_hold_its_own_version_of_the_domain(command, folder):
    write_namesakes(folder, 2, 3, domain=envs.domain_text("cosanostra"))
    assert command(f"train q2.pddl q3.pddl --out new {BRIEFLY}").status == 0


def test_a_problem_finds_its_domain_beside_another_in_its_own_file(command, folder, calls):
    (folder / "both.pddl").write_text(
        envs.domain_text("tireworld") + envs.problem_text("cosanostra", 3)
    )
    command("train both.pddl domain.pddl --out new")
    assert calls[0]["problems"] == ["cosanostra-3"]


@pytest.mark.parametrize(
    ("problems", "message"),
    [
        ("domain.pddl", "no problem in domain.pddl"),
        ("p1.pddl", "Give that domain's file too"),
        ("domain.pddl p1.pddl --problem cosanostra1", 'Did you mean "cosanostra-1"'),
    ],
)
def test_files_that_lack_something_are_refused(command, problems, message):
    assert message in command(f"train {problems} --out new").err


@pytest.mark.parametrize(("seconds", "left"), [(50, [30]), (15, [])])
def test_loading_the_problems_counts_towards_the_seconds(
    command, calls, monkeypatch, seconds, left
):
    now, ground = [0], ProblemSource.ground
    monkeypatch.setattr(Deadline, "now", staticmethod(lambda: sum(now)))
    monkeypatch.setattr(ProblemSource, "ground", lambda *given: (now.append(10), ground(*given))[1])
    _, _, err = command(f"train domain.pddl p1.pddl p2.pddl --seconds {seconds} --out new")
    assert [call["seconds"] for call in calls] == left
    assert ("The time ran out" in err) == (not left)


def test_public_fond_problems_with_one_name_are_trained_on(command, datasets):
    files = [datasets / "fond/islands" / f"{name}.pddl" for name in ("domain", "p1", "p2", "p3")]
    assert command(f"train --out new {BRIEFLY}", *map(str, files)).status == 0
