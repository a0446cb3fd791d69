"""Each example is run as a script, and what it prints is held to what it sets out to show."""

import re
import runpy
from functools import cache
from pathlib import Path
from statistics import mean

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the lines printed, and the script's variables."""

    def run(name):
        script = str(EXAMPLES / f"{name}.py")
        monkeypatch.setattr("sys.argv", [script])
        variables = runpy.run_path(script, run_name="__main__")
        return capsys.readouterr().out.splitlines(), variables

    monkeypatch.chdir(tmp_path)
    return run


def numbers(line):
    return [float(text) for text in re.findall(r"-?\d+(?:\.\d+)?", line.replace(",", ""))]


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.name)
def test_every_example_has_a_test(script):
    assert any(name.startswith(f"test_{script.stem}_") for name in globals())


def test_agent_keeps_the_pole_up(run):
    assert run("agent")[0] == ["The pole stayed up for 100 of 100 steps."]


def test_environment_arrives_by_planning_and_at_random_as_often_as_it_should(run):
    lines, variables = run("environment")
    assert lines[0] == "(move-car l-1-1 l-2-1): reward -1"  # the road with the spares
    assert "(vehicle-at l-1-5)" in lines and lines[-2] == "The planner arrived."
    task = variables["env"].unwrapped.task

    @cache
    def chance(state):
        by_action = [
            sum(p * chance(after) for p, after, _ in task.successors(state, action))
            for action in task.applicable(state)
        ]
        return mean(by_action) if by_action else task.is_goal(state)

    goals, episodes = numbers(lines[-1])
    assert episodes > 5000
    assert goals / episodes == pytest.approx(chance(task.initial_state), abs=0.02)


def test_guides_reach_the_search_and_keep_the_pole_up(run):
    lines, variables = run("guides")
    actions, priors, values, visits = zip(*map(numbers, lines), strict=True)
    assert actions == (0, 1) and sorted(priors) == [0.25, 0.75]
    assert min(values) > 60  # 30 trials alone could see a reward of 30 at most
    assert 29 <= sum(visits) <= 30
    assert variables["env"].unwrapped.steps_beyond_terminated is None


def test_model_finds_the_values_of_pig(run):
    @cache
    def value(stake):
        rolled = sum(value(stake + face) for face in range(2, 7)) / 6 if stake < 100 else 0
        return max(stake, 0.999 * rolled)

    assert run("model")[0] == [
        f"With {stake} at stake, {action}: {value(stake):.2f}"
        for stake, action in [(0, "roll"), (15, "roll"), (25, "bank")]
    ]


def test_operators_wipe_before_grasping_and_a_gap_is_refused(run):
    solved, first, refusal = run("operators")[0]
    assert solved == f"Goal probability 1 at an expected cost of {2 / 0.8 + 1 / 0.9:.2f}"
    assert first == "First: (wipe)"
    assert re.search(r'"grasp" leave a gap.*\(not \(dry\)\)', refusal)


def test_robust_planning_keeps_its_promise_and_nominal_planning_does_not(run):
    worst, nominal = run("robust")[0]
    assert "worst" in worst and "nominal" in nominal
    (promised, reached), (hoped, got) = numbers(worst), numbers(nominal)
    assert reached == pytest.approx(promised, abs=0.04)  # 3.6 standard errors of 2,000 rounds
    assert got + 0.1 < promised < hoped


def test_rules_take_the_safe_road(run):
    (line,), _ = run("rules")
    assert line.startswith("Round(ending='goal'")
    cost, steps, *_ = numbers(line)
    assert 8 <= cost == steps <= 15  # eight moves, and at most a change of tyre between each two
