import json

import pytest

import envs
import thts


def test_json_and_the_weights_file_give_the_solution(command, folder):
    line = "solve sysadmin-imprecise:5 --method factored --json --out w.json --set nature=best"
    report = command(f"{line} --basis atoms --basis", "(and (up c1) (not (up c3)))").json()
    saved = json.loads((folder / "w.json").read_text())
    assert (report["optimal"], report["goal_probability"], report["nature"]) == (
        False,
        None,
        "best",
    )
    assert list(saved["weights"])[::6] == ["(and)", "(and (up c1) (not (up c3)))"]
    all_up = sum(weight for text, weight in saved["weights"].items() if "not" not in text)
    assert report["value"] == saved["value"] == pytest.approx(all_up)


def test_the_summary_calls_the_value_a_bound(command):
    out = command("solve sysadmin-star-imprecise:4 --method factored --seconds 0").out
    assert "400, an upper bound on the worst-case optimum" in out
    assert "the budget ran out" in out


def test_no_action_is_sought_once_the_time_has_run_out_with_no_weights(command, monkeypatch):
    assert "(reboot c1)" in command("solve sysadmin:4 --method factored --seconds 100").out
    monkeypatch.delattr(thts.FactoredSolution, "action")
    assert "not chosen" in command("solve sysadmin:4 --method factored --seconds 0").out


def test_plan_takes_the_values_as_its_critic(command, monkeypatch):
    critics, planner = [], thts.Planner.__init__

    def noted(self, task, **settings):
        critics.append(settings["value"]([task.initial_state]))
        planner(self, task, **settings)

    monkeypatch.setattr(thts.Planner, "__init__", noted)
    line = "plan sysadmin:4 --value factored --set discount=0.8 --trials 5 --step-limit 3 --json"
    assert command(line).json()["mean_reward"] > 4
    solution = thts.solve(envs.load("sysadmin:4"), method="factored", discount=0.8)
    assert critics == [[pytest.approx(solution.value)]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve sysadmin:3 --method factor", 'Did you mean "factored"?'),
        ("solve sysadmin:3 --method factored --out w.dot", "must end in .json"),
        ("solve sysadmin:3 --basis pairs", "--method factored"),
        ("solve tireworld:2 --method factored", "is a goal problem"),
        ("plan tireworld:2 --value factored", "is a goal problem"),
        ("plan sysadmin:3 --value exact", 'Unknown value function "exact"'),
    ],
)
def test_bad_input_gets_one_message(command, line, message):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
