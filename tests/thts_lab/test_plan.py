import tomllib

import pytest

from tests.search.test_rewards import ORCHARD
from thts.search.presets import PRESETS


def without_times(report):
    return {key: value for key, value in report.items() if key != "problems" and "sec" not in key}


def test_the_summary_gives_objective_coverage_interval_and_cost(command):
    status, out, _ = command("plan cosanostra:2 --trials 500 --rounds 10")
    assert status == 0
    assert "highest goal probability" in out
    assert "10 of 10 rounds, 100% (95% interval 72% to 100%)" in out
    assert "cost 10, 10 steps" in out


@pytest.mark.parametrize("problem", ["cosanostra:2", "domain.pddl p2.pddl", "p2.pddl domain.pddl"])
def test_json_gives_rounds_goals_and_mean_cost(command, problem):
    report = command(f"plan {problem} --trials 500 --rounds 3 --json").json()
    assert (report["rounds"], report["goals"], report["mean_cost"]) == (3, 3, 10)


@pytest.mark.parametrize("algorithm", PRESETS)
def test_every_algorithm_plays(command, algorithm):
    line = f"plan cosanostra:1 --algorithm {algorithm} --policy pizza.safetensors --trials 200"
    report = command(f"{line} --step-limit 20 --json").json()
    assert report["settings"]["algorithm"] == algorithm
    assert report["goals"] + report["dead_ends"] + report["step_limits"] == 1


@pytest.mark.parametrize("device", ["", "--device cpu"])
def test_a_checkpoint_alone_plays_a_large_problem(command, device):
    line = f"plan cosanostra:30 --policy pizza.safetensors --algorithm policy --json {device}"
    assert command(line).json()["mean_cost"] == 94


def test_traces_and_settings_stay_out_of_the_json(command):
    result = command("plan cosanostra:1 --trials 100 --trace --show-settings --json")
    assert result.json()["goals"] == 1
    assert "Round 1, step 1: (load-pizza shop)" in result.err
    assert 'heuristic = "h-add"' in result.err


def test_a_trace_marks_each_chosen_action_beside_its_q_value(command):
    out = command("plan cosanostra:1 --trials 500 --trace").out
    chosen = [line.split() for line in out.splitlines() if line.strip().startswith("*")]
    assert [float(words[-4]) for words in chosen] == [7, 6, 5, 4, 3, 2, 1]


def test_shown_settings_include_overrides(command):
    line = "plan cosanostra:1 --algorithm uct-star --trials 7 --set trial-length=3 --show-settings"
    shown = tomllib.loads(command(f"{line} --step-limit 0 --json").err)
    assert (shown["trials"], shown["trial_length"], shown["dead_end_penalty"]) == (7, 3, 500)
    assert "seconds" not in shown


def test_a_seed_and_a_trial_budget_repeat_a_run(command):
    def run(seed):
        line = f"plan tireworld:3 --algorithm uct-star --trials 50 --rounds 10 --json --seed {seed}"
        return without_times(command(line).json())

    assert run(1) == run(1) != run(2)


def test_rounds_meet_different_outcomes(command):
    line = "plan cosanostra:1 --trials 200 --rounds 20 --json"
    assert command(line).json()["coverage"] == 1
    steps = command(line.replace("cosanostra", "tireworld")).json()["mean_steps"]
    assert steps != int(steps)


def test_lost_rounds_say_why_and_have_no_mean_cost(command, folder):
    cut_short = command("plan cosanostra:2 --trials 10 --step-limit 3 --rounds 2 --json").json()
    assert (cut_short["goals"], cut_short["step_limits"], cut_short["mean_cost"]) == (0, 2, None)
    problem = folder / "p1.pddl"
    problem.write_text(problem.read_text().replace("(tires-intact)", ""))
    out = command("plan domain.pddl p1.pddl --trials 10").out
    assert "1 in a dead end, 0 at the step limit" in out


@pytest.mark.parametrize("budget", ["--seconds 0", "--trials 0"])
def test_a_budget_of_nothing_still_acts(command, budget):
    assert command(f"plan cosanostra:3 {budget} --step-limit 2 --json").json()["step_limits"] == 1


def test_a_range_reports_each_problem_and_the_total(command):
    report = command("plan cosanostra:1-3 --trials 2000 --rounds 2 --json").json()
    assert [problem["mean_cost"] for problem in report["problems"]] == [7, 10, 13]
    assert (report["rounds"], report["mean_cost"]) == (6, 10)


def test_a_problem_is_picked_by_name(command):
    line = "plan domain.pddl p1.pddl p2.pddl --problem cosanostra-2 --trials 500 --json"
    assert command(line).json()["mean_cost"] == 10


def test_a_penalty_below_the_distance_to_the_goal_gets_a_warning(command):
    with pytest.warns(UserWarning, match="Raise --dead-end-penalty"):
        command("plan cosanostra:600 --algorithm uct-star --trials 1 --step-limit 1")


@pytest.mark.parametrize("algorithm", ["auto", "uct-star"])
def test_a_reward_problem_leads_with_reward(command, folder, algorithm):
    (folder / "orchard.pddl").write_text(ORCHARD.format(goal=""))
    line = f"plan orchard.pddl --algorithm {algorithm} --trials 300 --rounds 2 --step-limit 3"
    report = command(f"{line} --set discount=0.1 --json").json()
    assert (report["mean_reward"], report["step_limits"]) == (pytest.approx(1.11), 2)
    lines = command(f"{line} --trace").out.splitlines()
    objective = next(i for i, text in enumerate(lines) if "discount 0.99" in text)
    assert lines[objective + 1].startswith("Mean reward")
    assert command("solve orchard.pddl --json").json()["value"] == pytest.approx(294.03)


def test_a_goal_reward_that_does_not_count_is_reported(command, folder):
    (folder / "orchard.pddl").write_text(ORCHARD.format(goal="(:goal (sold)) (:goal-reward 9)"))
    for verb in ("plan", "solve"):
        assert "ignored" in command(f"{verb} orchard.pddl --unit-costs").out
        assert "ignored" not in command(f"{verb} orchard.pddl").out
