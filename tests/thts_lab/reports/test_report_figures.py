import random
from math import comb

import numpy as np
import pytest
from scipy import stats

from tests.thts_lab.reports.support import figures, played, problem, row, write
from thts_lab.reports import cells, confidence


def estimate(mean, count, low=None, high=None):
    return pytest.approx({"mean": mean, "count": count, "low": low, "high": high}, abs=1e-3)


def test_means_cover_the_goals_and_failures_count_against_coverage(command):
    rows = [
        row(number=1, cost=10, seconds=1),
        row(number=2, cost=20, seconds=1),
        row(number=3, ending="dead end", cost=500, seconds=9),
        row(number=4, ending="error", message="=boom"),
        row(number=5, ending="out of memory", cost=7),
    ]
    write(rows, rounds=6)
    report = figures(command)
    (result,) = report["results"]
    assert [result[key] for key in ("rounds", "goals", "failed", "missing")] == [5, 2, 2, 1]
    assert result["measures"]["coverage"] == estimate(0.4, 5, 0.1176, 0.7693)
    assert result["measures"]["cost"] == estimate(15, 2, 15 - 63.531, 15 + 63.531)
    assert result["measures"]["seconds"] == estimate(1, 2, 1, 1)
    assert [(each["ending"], each["message"]) for each in report["failures"]] == [
        ("error", "=boom"),
        ("out of memory", ""),
    ]
    text = " ".join(command("report out --no-files").out.split())
    assert "2/5†‡ 12\N{EN DASH}77%" in text
    assert "it lacks 1 of its 6 rounds" in text
    assert "2 rounds failed" in text
    assert "a 1 error p1 =boom" in text


def test_a_reward_problem_leads_with_the_reward_of_all_rounds_played(command):
    rows = [row("r", "a", n, "step limit", reward=reward) for n, reward in ((1, -1), (2, -3))]
    rows += [row("r", "a", 3, "error"), *played("g", "a", 3, 3)]
    write(rows, ["g", problem("r", discounted=True)])
    report = figures(command)
    measures = report["results"][1]["measures"]
    assert measures["reward"] == estimate(-2, 2, -14.706, 10.706)
    assert measures["seconds"]["mean"] == 0.5
    assert (measures["coverage"], measures["cost"]) == (None, None)
    assert report["totals"][0]["measures"]["coverage"]["mean"] == 1
    out = command("report out --no-files").out
    assert out.index("-2.0† ±12.7") < out.index("Rounds that reach the goal")


def test_differences_pair_on_problem_seed_and_round_in_any_order(command):
    rng = random.Random(0)
    keys = [(name, seed, n) for name in ("p1", "p2") for seed in (3, 8) for n in range(1, 11)]
    costs = {
        planner: {key: rng.uniform(1, 9) for key in keys if rng.random() < 0.9} for planner in "ab"
    }
    rows = [
        row(name, planner, n, "goal" if cost < 7 else "dead end", seed, cost=cost)
        for planner in "ab"
        for (name, seed, n), cost in costs[planner].items()
    ]
    reports = []
    for _ in range(2):
        rng.shuffle(rows)
        write(rows, ["p1", "p2"], "ab", seeds=[3, 8], baseline="a")
        reports.append(figures(command))
    assert reports[0] == reports[1]
    differences = reports[0]["differences"] + reports[0]["total_differences"]
    assert [each["problem"] for each in differences] == ["p1", "p2", None]
    for each in differences:
        both = [
            key for key in costs["a"] if key in costs["b"] and each["problem"] in (None, key[0])
        ]
        a, b = (np.array([costs[planner][key] for key in both]) for planner in "ab")
        coverage = each["measures"]["coverage"]
        assert coverage["count"] == len(both)
        assert coverage["mean"] == pytest.approx((b < 7).mean() - (a < 7).mean())
        won = (a < 7) & (b < 7)
        interval = stats.ttest_rel(b[won], a[won]).confidence_interval()
        assert each["measures"]["cost"] == estimate((b - a)[won].mean(), won.sum(), *interval)


def test_the_baseline_can_be_chosen(command):
    write(played("p1", "auto", 3, 4) + played("p1", "uct", 1, 4), planners=["auto", "uct"])
    assert figures(command)["differences"] == []
    (total,) = figures(command, "--baseline", "uct")["total_differences"]
    assert (total["planner"], total["measures"]["coverage"]["mean"]) == ("auto", 0.5)
    status, _, err = command("report out --baseline utc")
    assert status == 2
    assert "Choose from: auto, uct" in err


def test_rounding_is_no_difference(command):
    rows = [row("p1", p, n, cost=c) for p, c in (("a", 0.3), ("b", 0.1 + 0.2)) for n in (1, 2)]
    write(rows, planners="ab", baseline="a")
    assert figures(command)["differences"][0]["measures"]["cost"]["low"] == 0


@pytest.mark.parametrize(("win", "loss"), [(0.02, 0), (0.1, 0.1), (0.3, 0.05), (0.97, 0)])
def test_the_interval_of_a_paired_coverage_holds_the_truth_about_95_times_in_100(win, loss):
    count, held = 30, 0
    for wins in range(count + 1):
        for losses in range(count + 1 - wins):
            ties = count - wins - losses
            found = confidence.paired_share(np.repeat([1.0, -1.0, 0.0], [wins, losses, ties]))
            assert -1 <= found.low <= found.mean <= found.high <= 1
            ways = comb(count, wins) * comb(count - wins, losses)
            chance = ways * win**wins * loss**losses * (1 - win - loss) ** ties
            held += chance * (found.low <= win - loss <= found.high)
    assert held > 0.945


def test_the_interval_of_a_paired_coverage_is_no_wider_than_its_formula():
    found = confidence.paired_share(np.repeat([1.0, -1.0, 0.0], [1, 7, 13]))
    assert (found.low, found.high) == pytest.approx((-0.508, -0.013), abs=5e-4)


def test_published_goals_are_tested_against_ours(command):
    published = [
        {"problem": "p1", "planner": "a", "goals": 24, "rounds": 30, "seconds": 94},
        {"problem": "p2", "planner": "a", "goals": 25, "rounds": 30},
        {"problem": "p1", "planner": "not run", "goals": 3, "rounds": 30},
    ]
    rows = played("p1", "a", 30, 30) + played("p2", "a", 30, 30)
    write(rows, ["p1", "p2"], published=published, source="A paper")
    assert [(each["p_value"], each["beyond_noise"]) for each in figures(command)["published"]] == [
        (pytest.approx(2 * comb(30, 6) / comb(60, 6)), True),
        (pytest.approx(2 * comb(30, 5) / comb(60, 5)), False),
        (None, False),
    ]
    text = " ".join(command("report out --no-files").out.split())
    assert "Goals in 30 rounds: ours (published)" in text
    assert "p1 30 (24)* \N{EN DASH} (3) p2 30 (25) \N{EN DASH}" in text
    assert "Fisher's exact test" in text
    assert "Source: A paper" in text


def test_unlike_numbers_of_rounds_are_spelt_out(command):
    published = [
        {"problem": "p1", "planner": "a", "goals": 24, "rounds": 30},
        {"problem": "p9", "planner": "a", "goals": 2},
    ]
    write(played("p1", "a", 8, 10), published=published)
    text = " ".join(command("report out --no-files").out.split())
    assert "p1 8/10 (24/30) p9 \N{EN DASH} (2/?)" in text


def test_figures_never_round_to_all_or_nothing():
    shares = [0, 1e-6, 0.004, 0.5, 0.996, 1 - 1e-6, 1]
    assert list(map(cells.percent, shares)) == ["0", "0.1", "0.4", "50", "99.6", "99.9", "100"]
    cell = cells.difference_cell(confidence.Estimate(1 / 6, 30, 0.003, 0.31), "coverage")
    assert cell == ("+17*", "+0.3 to +31", True)
    numbers = [0, 2e-7, 0.01234, 94, 102.44, 12345.6]
    assert " ".join(map(cells.number, numbers)) == "0 2e-07 0.0123 94.0 102.4 12,346"
