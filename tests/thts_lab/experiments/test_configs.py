import math
import re
from pathlib import Path

import pytest

import envs
from tests.asnets.support import VERSION_1
from tests.thts_lab.experiments.support import CHECKOUT
from thts_lab.experiments.config.experiment import read_experiment
from thts_lab.experiments.config.plug_ins import PlugIns

PROBLEM, PLANNER = 'problems = "tireworld:1"\n', "planners.a = {}\n"
BASE = PROBLEM + PLANNER
PUBLISHED = BASE + '[published]\nsource = "s"\nrounds = 5\nsizes = [1, 2]\n'


def read(text):
    Path("config.toml").write_text(text)
    return read_experiment(Path("config.toml"), Path("out"), [])


def shipped(name):
    return read_experiment(CHECKOUT / f"configs/{name}.toml", Path("out"), [f"net={VERSION_1}"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "ronds = 3", 'Did you mean "rounds"?'),
        (BASE + "planners.b.seed = 3", '"seeds" is for the whole experiment'),
        (BASE + "planners.b-0.5.trials = 3", "needs quotes"),
        (BASE + 'planners."{trials:.1f}".trials = 3', 'Unknown placeholder "trials:.1f"'),
        (BASE + "rounds = true", "Bad value True for rounds"),
        (BASE + "rounds = 1_000_000_000_000", "The limits are"),
        (BASE + "seeds = [1, 1]", "twice"),
        (BASE + 'baseline = "aa"', 'Did you mean "a"?'),
        (BASE + "defaults.trails = 3", 'defaults: Unknown setting "trails". Did you mean "trials"'),
        (BASE + 'policies.net.problem = "tireworld:1"', 'Did you mean "problems"?'),
        (BASE + 'policies."../x" = "pizza.safetensors"', "letters, digits"),
        (BASE + "rounds = ", "is not TOML"),
        (PROBLEM, "Name a planner"),
        (PLANNER, "Name the problems"),
        (PROBLEM + "planners.a = 3", "Expected a table"),
        (PROBLEM + 'planners."a\\nb" = {}', "one line"),
        (PROBLEM + 'planners."{trails}".trials = 1', 'Did you mean "trials"?'),
        (PROBLEM + "planners.a.trials = []", "make 0 planners"),
        (PROBLEM + "planners.a.trials = [1, 1]", '2 planners are named "a trials=1"'),
        (PROBLEM + "planners.a.trials.per_sise = 1", 'Did you mean "per_size"?'),
        (PROBLEM + 'planners.a.policy = "net"', "[policies]"),
        (PROBLEM + 'planners.a.prior = "mine.py"', 'Expected "file.py:function"'),
        (PROBLEM + 'planners.a.prior = "mine.py:f"', "No file matches"),
        (PROBLEM + 'planners.a.prior = "not_anywhere:f"', 'no module "not_anywhere"'),
        pytest.param(PROBLEM + f'planners.a.prior = "{"x" * 300}:f"', "no module", id="long"),
        (PLANNER + 'problems = "tirewold:1"', 'Did you mean "tireworld"?'),
        (PLANNER + 'problems = ["tireworld:1-2", "tireworld:2"]', "2 problems are named"),
        (PLANNER + 'problems = "$NOT_SET_AT_ALL/p.pddl"', "variable NOT_SET_AT_ALL"),
        (PLANNER + 'problems = "p1.pddl"', "which was not given"),
        (PLANNER + 'problems = "domain.pddl"', "no problem here"),
        (PLANNER + 'problems = { files = "*.pddl", unit_cost = true }', '"unit_costs"?'),
        (PLANNER + 'problems = { files = "*.pddl", size = [1, 2, 3] }', "3 numbers, for 2"),
        (PUBLISHED + "planners.a.goals = [1]", "1 figures, for 2 sizes"),
        (PUBLISHED + "planners.a.goals = [1, 6]", "6 is no count of 5"),
        (PUBLISHED + "planners.a.costs = [1, 2]", 'Did you mean "cost"?'),
    ],
)
def test_a_mistake_gets_one_message_and_no_folder(command, folder, text, message):
    (folder / "config.toml").write_text(text)
    status, out, err = command("experiment config.toml --out out")
    assert (status, out, (folder / "out").exists()) == (2, "", False)
    assert message in err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out .", "has other files"),
        ("--out p1.pddl", "is not a folder"),
        ("--out theirs", "is damaged"),
        ("--out out --planner b", 'Unknown planner "b"'),
        ("--out out --policy net", "NAME=FILE"),
        ("--out out --scheduler=", "needs an address"),
    ],
)
def test_bad_flags_change_no_file(command, folder, flags, message):
    (folder / "config.toml").write_text(BASE)
    (folder / "theirs").mkdir()
    (folder / "theirs/experiment.json").write_text("{}")
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    status, _, err = command(f"experiment config.toml {flags}")
    assert (status, message in err) == (2, True)
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_lists_sweep_and_a_planners_own_budget_replaces_the_default(folder):
    planners = read(
        PROBLEM
        + """
        defaults = { trials = 5, exploration = 3 }
        planners."M={influence}" = { influence = [1, 2.5], merge = [true, false] }
        planners.timed = { seconds.per_size = 0.5, trial-length.per_size = 0.29 }
        planners.bare.defaults = false
        """
    ).planners
    names = ["M=1 merge=true", "M=1 merge=false", "M=2.5 merge=true", "M=2.5 merge=false"]
    assert [each.name for each in planners] == [*names, "timed", "bare"]
    shared = {"algorithm": "auto", "exploration": 3}
    assert planners[3].settings_at(1) == shared | {"trials": 5, "influence": 2.5, "merge": False}
    assert planners[4].settings_at(100) == shared | {"seconds": 50, "trial_length": 29}
    assert planners[5].settings_at(1) == {"algorithm": "auto"}


def test_files_are_found_by_variable_and_pattern_in_the_order_of_their_numbers(folder, monkeypatch):
    far = folder / "far [1]"
    far.mkdir()
    monkeypatch.setenv("FAR", str(far))
    for size in (9, 10):
        text = envs.problem_text("cosanostra", size).replace(f"cosanostra-{size}", "same")
        (far / f"q{size}.pddl").write_text(text)
    table = '{ files = ["${FAR}/q*", "domain.pddl"], name = "{file}", size = [9, 10] }'
    problems = read(f"{PLANNER}problems = [{table}]").problems
    assert [(each.name, each.size) for each in problems] == [("q9", 9), ("q10", 10)]
    assert problems[0].task().operators.action_count < problems[1].task().operators.action_count


def test_problems_that_share_a_name_are_named_and_sized_by_their_files(folder):
    for name, size in {"a/q3": 3, "a/q4": 4, "b/q4": 5}.items():
        text = envs.problem_text("cosanostra", size).replace(f"cosanostra-{size}", "same-0")
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.pddl").write_text(text)
    problems = read(PLANNER + 'problems = ["domain.pddl", "p2.pddl", "?/q*"]').problems
    assert [(each.name, each.size) for each in problems] == [
        ("cosanostra-2", 2),
        ("same-0 (a/q3.pddl)", 3),
        ("same-0 (a/q4.pddl)", 4),
        ("same-0 (b/q4.pddl)", 4),
    ]
    assert len({each.task().operators.action_count for each in problems}) == 4


def test_a_table_picks_problems_and_says_how_to_load_them(folder):
    one, two, three = read(
        PLANNER
        + """problems = [
            { files = "*.pddl", pick = "Cosanostra-2", unit_costs = true, family = "pizza" },
            { bundled = "stack-blocks:4", problem_seed = [1, 2] },
        ]"""
    ).problems
    assert (one.name, one.family, one.size) == ("cosanostra-2", "pizza", 2)
    assert one.task().unit_costs
    assert [two.name, three.name] == ["stack-blocks-4-seed-1", "stack-blocks-4-seed-2"]


def test_an_installed_plug_in_travels_whole_and_a_library_that_it_uses_not_at_all(folder):
    (folder / "mine.py").write_text("import numpy, json, envs\nfrom iniconfig import IniConfig")
    assert list(PlugIns({"prior": "mine:f"}, [], folder).contents) == ["mine.py"]
    assert "iniconfig/py.typed" in PlugIns({"prior": "iniconfig:f"}, [], folder).contents


def test_two_modules_of_one_name_are_refused(command, folder):
    for name in ("old", "new"):
        (folder / name).mkdir()
        (folder / name / "mine.py").write_text("def f(state): ...")
    read(PROBLEM + 'planners.a.prior = ["old/mine.py:f", "new/mine.py:f"]')
    assert 'have a module "mine"' in command("experiment config.toml --out out").err


@pytest.mark.parametrize(
    ("name", "planner", "setting", "rule"),
    [
        ("cosanostra", "Max-ASNet", "trial_length", lambda n: math.floor(1.25 * (3 * n + 4))),
        ("cosanostra-one-way", "Max-ASNet", "trial_length", lambda n: 5 * (3 * n + 4) // 4),
        ("tireworld", "Stochastic-ASNet", "trial_length", lambda n: math.floor(7.5 * n)),
        ("stack-blocksworld", "Simple M=50", "seconds", lambda n: n / 2),
        ("exploding-blocksworld", "Ranked M=50", "trials", lambda n: 30_000),
    ],
)
def test_the_published_experiments_have_their_settings(request, name, planner, setting, rule):
    if name == "exploding-blocksworld":
        request.getfixturevalue("benchmarks")
    experiment = shipped(name)
    planners = {each.name: each for each in experiment.planners}
    for problem in experiment.problems:
        assert planners[planner].settings_at(problem.size)[setting] == rule(problem.size)
    assert planners.pop("auto").given == {"algorithm": "auto"}
    assert {entry.planner for entry in experiment.published} == planners.keys()
    assert len(experiment.published) >= 10 * len(planners)


def test_the_smoke_test_has_trial_budgets():
    assert {each.given["trials"] for each in shipped("smoke").planners} == {1000}


def test_the_manuals_config_is_read(folder):
    page = (CHECKOUT / "docs/experiments.md").read_text()
    names = [each.name for each in read(re.findall(r"```toml\n(.*?)```", page, re.S)[0]).planners]
    assert names == ["UCT*", "Ranked M=10", "Ranked M=100", "auto"]
