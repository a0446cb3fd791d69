"""A file's goal reward is each planner's default penalty, and a config can set it aside."""

import shutil
from pathlib import Path

import pytest

from tests.thts_lab.experiments.support import rows
from thts_lab.results import read_manifest

CONFIG = """
rounds = 1
problems = "goal-reward.pddl"
defaults.trials = 100
planners.metric = {}
planners.sampled.action_selection = "ucb1"
planners.goal.dead_end_penalty = inf
"""


def test_rows_and_the_manifest_show_each_objective(command, folder):
    shutil.copy(Path(__file__).parents[2] / "faults" / "goal-reward.pddl", folder)
    (folder / "config.toml").write_text(CONFIG)
    assert command("experiment config.toml --out out --workers 1").status == 0
    metric, _, goal = rows("out/rounds.csv")
    assert (float(metric["cost"]), float(goal["reward"])) == pytest.approx((1, -900))
    assert read_manifest(folder / "out").planners[2].settings["dead_end_penalty"] == "Infinity"
    assert "Played 0" in command("experiment config.toml --out out --workers 1").out
    assert command("report out --no-files --json").status == 0
