"""What a second run keeps, sets aside and takes back."""

import errno
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import asnets
import envs
import thts
from tests.thts_lab.experiments.support import rows
from thts_lab.experiments import fingerprints, preparation, run
from thts_lab.experiments import folder as results_folder
from thts_lab.experiments.config.experiment import read_experiment
from thts_lab.experiments.workers.messages import Job
from thts_lab.experiments.workers.player import Player
from thts_lab.experiments.workers.worker import Worker
from thts_lab.results import COLUMNS, read_manifest

CONFIG = """
rounds = 2
step_limit = 50
baseline = "plain"
problems = ["domain.pddl", "p?.pddl"]
policies.net = "pizza.safetensors"
defaults = { algorithm = "uct-star", trials = 10 }
planners.plain.exploration = 2
planners.guided = { algorithm = "ranked-asnet", policy = "net" }
planners.mine = { heuristic = "rough_guess.py:guess", needs = "scale.txt" }
"""


@pytest.fixture
def again(command, folder, monkeypatch):
    """Runs the experiment, and gives the rounds that it played.

    They are played in this process, since a real worker takes a second to start.
    """
    (folder / "config.toml").write_text(CONFIG)
    (folder / "rough_guess.py").write_text("def guess(state):\n    return 1\n    import deep.er\n")
    (folder / "deep").mkdir()
    for name in ("deep/er.py", "deep/est.py", "deep/unused.py", "scale.txt"):
        (folder / name).write_text("from . import est" if name == "deep/er.py" else "1")
    monkeypatch.syspath_prepend(folder)
    played = []

    @cache
    def player(worker):
        made = Player(worker.payload, Path("/"))
        made._network = cache(lambda path: network(worker.payload.files[path]))
        return made

    def network(checkpoint):
        (folder / "copy").write_bytes(checkpoint)
        return asnets.load(folder / "copy")

    def play(worker, _, jobs, record):
        for job in jobs:
            problem, planner, *_ = worker.payload.pairs[job.pair]
            played.append((problem.name, planner, job.round))
            record(job, worker.ask(job), None)

    monkeypatch.setattr(Worker, "ask", lambda self, request: player(self).answer(request))
    monkeypatch.setattr(run, "play_locally", play)

    def run_it(flags=""):
        played.clear()
        status, _, err = command(f"experiment config.toml --out out {flags}")
        assert status == 0, err
        return list(played)

    return run_it


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def lines(name="rounds"):
    return set(Path(f"out/{name}.csv").read_text().splitlines()[1:])


def test_rounds_come_in_order_and_are_what_the_library_plays(again):
    assert [number for *_, number in again()] == [1] * 6 + [2] * 6
    found = rows("out/rounds.csv")
    assert tuple(found[0]) == COLUMNS
    for row in (row for row in found if row["planner"] == "plain"):
        own, outcomes = fingerprints.seeds_of(0, row["problem"], int(row["round"]))
        task = envs.load(row["problem"].replace("-", ":"))
        planner = thts.Planner(task, algorithm="uct-star", trials=10, exploration=2, seed=own)
        result = thts.play(planner, seed=outcomes, step_limit=50)
        assert (row["ending"], float(row["cost"])) == (result.ending, result.cost)
        assert int(row["expansions"]) == planner.counts["expansions"]
    manifest = read_manifest(Path("out"))
    assert [(each.name, each.size) for each in manifest.problems] == [
        ("cosanostra-1", 1),
        ("cosanostra-2", 2),
    ]
    assert (manifest.baseline, manifest.planners[1].policy) == ("plain", "net")
    assert manifest.planners[0].resolved["dead_end_penalty"] == 500
    assert again() == []


def test_the_factored_critic_is_solved_once_and_counts_as_a_change(again, folder, monkeypatch):
    settings = {"trials": 5, "discount": 0.8, "nature": "best", "dive_share": 0}
    (folder / "config.toml").write_text(
        'rounds = 2\nstep_limit = 4\nproblems = "sysadmin-imprecise:4"\n[planners.a]\n'
        + "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    )
    again()
    task, solve, solved = envs.load("sysadmin-imprecise:4"), thts.solve, []
    critic = solve(task, method="factored", discount=0.8, nature="best").critic

    def noted(task, **given):
        solved.append(given)
        return solve(task, **given)

    monkeypatch.setitem(vars(thts), "solve", noted)
    edit("config.toml", "trials", 'value = "factored"\ntrials')
    assert len(again()) == 2
    assert solved == [{"method": "factored", "discount": 0.8, "nature": "best"}]
    for row in rows("out/rounds.csv"):
        own, outcomes = fingerprints.seeds_of(0, row["problem"], int(row["round"]))
        planner = thts.Planner(task, value=critic, seed=own, **settings)
        assert float(row["reward"]) == thts.play(planner, seed=outcomes, step_limit=4).reward
        assert int(row["expansions"]) == planner.counts["expansions"]


def test_the_random_numbers_stay_as_they_are():
    assert fingerprints.seeds_of(0, "cosanostra-2", 1) == (894231452434030772, 1041768613740603497)


@pytest.mark.parametrize(
    ("file", "old", "new", "count", "affected"),
    [
        ("config.toml", "exploration = 2", "exploration = 3", 4, "plain"),
        ("config.toml", "step_limit = 50", "step_limit = 51", 12, ""),
        ("p2.pddl", "b0", "c0", 6, "cosanostra-2"),
        ("domain.pddl", "1/2 (not", "1/4 (not", 12, ""),
        ("rough_guess.py", "return 1", "return 2", 4, "mine"),
        ("deep/est.py", "1", "2", 4, "mine"),
        ("scale.txt", "1", "2", 4, "mine"),
    ],
)
def test_a_change_plays_only_what_it_affects_and_can_be_undone(
    again, file, old, new, count, affected
):
    again()
    first = lines()
    edit(file, old, new)
    played = again()
    assert len(played) == count
    assert not affected or all(affected in each for each in played)
    assert (len(lines()), lines("outdated")) == (12, first - lines())
    second = lines()
    edit(file, new, old)
    assert (again(), lines(), lines("outdated")) == ([], first, second - first)


def test_a_checkpoint_counts_by_its_bytes_and_thts_by_its_version(again, folder, monkeypatch):
    again()
    (folder / "same").write_bytes((folder / "pizza.safetensors").read_bytes())
    assert again("--policy net=same") == []
    asnets.untrained_prior(envs.load("cosanostra:1")).save("pizza.safetensors")
    assert [planner for _, planner, _ in again()] == ["guided"] * 4
    monkeypatch.setattr(fingerprints, "own_version", lambda: "99")
    assert len(again()) == 12


def test_rows_of_another_thts_are_set_aside_whole_and_return_with_it(again, folder, monkeypatch):
    with monkeypatch.context() as released:  # its fingerprints had only the version number
        for module in (fingerprints, preparation):
            released.setattr(module, "own_version", lambda: "0.1.0")
        again()
    first, manifest = lines(), (folder / "out/experiment.json").read_bytes()
    assert len(again()) == 12
    assert lines("outdated") == first
    assert [path.read_bytes() for path in folder.glob("out/outdated-*.json")] == [manifest]
    monkeypatch.setattr(fingerprints, "own_version", lambda: "0.1.0")
    assert (again(), lines()) == ([], first)


@pytest.mark.parametrize(
    ("name", "content", "counts"),
    [
        ("thts/search/trial.py", b"x = 2\n", True),
        ("asnets/new.py", b"", True),
        ("envs/rules.py", b"", True),
        ("thts_lab/experiments/workers/player.py", b"", True),
        ("thts/search/trial.py", b"x = 1\r\n", False),
        ("thts/search/.#trial.py", b"", False),
        ("thts_lab/reports/plots.py", b"", False),
    ],
)
def test_all_code_that_can_change_a_row_counts(tmp_path, name, content, counts):
    for root, files in {"a": {}, "b": {name: content}}.items():
        for each, data in ({"thts/search/trial.py": b"x = 1\n"} | files).items():
            (tmp_path / root / each).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / root / each).write_bytes(data)
    before, after = (fingerprints.source_digest(tmp_path / root) for root in "ab")
    assert (before != after) == counts


def test_a_worker_that_starts_after_thts_was_edited_gives_no_row(folder):
    (folder / "config.toml").write_text('problems = "cosanostra:1"\nplanners.a.trials = 1')
    payload = preparation.pack(read_experiment(folder / "config.toml", folder / "out", []))
    with pytest.raises(thts.InputError, match="has changed since this run began"):
        Worker(replace(payload, version="as it was")).ask(Job(0, 0, 1))


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_folder_that_cannot_be_locked_is_used_with_a_warning(again, monkeypatch, number):
    def flock(*_):
        raise OSError(number, "Not here")

    monkeypatch.setattr(results_folder.fcntl, "flock", flock)
    with pytest.warns(UserWarning, match="cannot be locked: Not here"):
        assert (len(again()), again()) == (12, [])


def test_what_changes_no_result_plays_nothing(again, folder):
    again()
    edit("config.toml", "exploration = 2", "exploration = 2.0\nplanners.plain.memory = 2000")
    edit("deep/unused.py", "1", "2")
    for name in ("config.toml", "p1.pddl", "out/rounds.csv"):  # as Windows saves them
        (folder / name).write_text((folder / name).read_text(), "utf-8-sig", newline="\r\n")
    assert again() == []


def test_parts_and_additions_play_only_what_is_new(again, folder):
    assert len(again("--planner plain --rounds 1")) == 2
    assert len(again("--problem *-2")) == 5
    assert len(again()) == 5
    first = lines()
    edit("config.toml", "rounds = 2", "rounds = 3")
    assert {number for *_, number in again()} == {3}
    (folder / "p3.pddl").write_text(envs.problem_text("cosanostra", 3))
    assert {problem for problem, *_ in again()} == {"cosanostra-3"}
    edit("config.toml", "planners.mine", "planners.new = {}\nplanners.mine")
    assert {planner for _, planner, _ in again()} == {"new"}
    assert first < lines()
    assert not (folder / "out/outdated.csv").exists()
    edit("config.toml", "rounds = 3", "rounds = 1")
    assert (again(), len(lines()), len(lines("outdated"))) == ([], 12, 24)


@pytest.mark.parametrize("writes", range(4))
def test_a_kill_while_rows_change_files_loses_none(again, monkeypatch, writes):
    again("--planner plain")
    first = lines()
    edit("config.toml", "exploration = 2", "exploration = 3")
    again("--planner plain")
    second = lines()
    edit("config.toml", "exploration = 3", "exploration = 2")
    allowed, write = iter(range(writes)), results_folder.write_rows
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(results_folder, "write_rows", lambda *file: (next(allowed), write(*file)))
        again("--planner plain")
    exploration = read_manifest(Path("out")).planners[0].settings["exploration"]
    assert lines() <= (first if exploration == 2 else second)
    assert (again("--planner plain"), lines(), lines("outdated")) == ([], first, second)


def test_a_policy_is_trained_once_and_only_when_needed(again, folder, monkeypatch):
    trainings = []

    def train(tasks, *, on_epoch, seed, **settings):
        trainings.append([task.name for task in tasks])
        epoch = asnets.Epoch(*[1] * len(asnets.Epoch._fields))
        on_epoch(epoch, asnets.untrained_prior(tasks[0], seed + 1))
        if len(trainings) == 1:
            raise MemoryError

    monkeypatch.setitem(vars(asnets), "train", train)  # the real one would import torch
    edit("config.toml", '"pizza.safetensors"', '{ problems = "*.pddl", seed = 0 }')
    assert (len(again("--planner plain")), trainings) == (4, [])
    with pytest.raises(MemoryError):
        again()
    assert (len(again()), again()) == (8, [])
    assert trainings == [["cosanostra-1", "cosanostra-2"]] * 2
    file = json.loads((folder / "out/experiment.json").read_text())["policies"]["net"]["file"]
    assert again(f"--policy net=out/policies/{file}") == []
    edit("config.toml", "seed = 0", "seed = 1")
    assert (len(again()), len(trainings)) == (4, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("exploration = 2", "exploration = -2", 'Planner "plain" on cosanostra-1: Bad value -2'),
        ("exploration = 2", 'algorithm = "policy"', "need a policy or a prior"),
        ("exploration = 2", 'algorithm = "uct_star"', 'Did you mean "uct-star"?'),
        ("exploration = 2", 'value = "factord"', 'Did you mean "factored"?'),
        ("exploration = 2", 'value = "factored"', '"cosanostra-1" is a goal problem'),
        ("py:guess", "py:gues", 'rough_guess has no "gues". Did you mean "guess"?'),
        ('"pizza.safetensors"', '"p1.pddl"', "not an ASNet checkpoint"),
        ('"pizza.safetensors"', '{ problems = "tireworld:1" }', "The network is for the domain"),
    ],
)
def test_a_planner_that_cannot_be_built_is_refused_before_any_work(
    again, command, folder, old, new, message
):
    edit("config.toml", old, new)
    status, _, err = command("experiment config.toml --out out")
    assert (status, (folder / "out").exists()) == (2, False)
    assert message in err


def test_a_damaged_row_is_named_and_nothing_is_changed(again, command):
    again("--planner plain")
    edit("out/rounds.csv", "cosanostra-2,plain,0,1,", "cosanostra-2,plain,")
    before = lines()
    status, _, err = command("experiment config.toml --out out")
    assert (status, "damaged in line 3" in err, lines()) == (2, True, before)


def test_a_file_that_one_planner_needs_outdates_every_plug_in(again):
    edit(
        "config.toml",
        "planners.mine",
        'planners.other.heuristic = "rough_guess:guess"\nplanners.mine',
    )
    again()
    edit("scale.txt", "1", "2")
    assert {planner for _, planner, _ in again()} == {"mine", "other"}


def test_a_repeated_row_is_refused(again, command):
    again()
    with Path("out/rounds.csv").open("a") as file:
        file.write(min(lines()) + "\n")
    assert "Line 14 of out/rounds.csv repeats" in command("experiment config.toml --out out").err
