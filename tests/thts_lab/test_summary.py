import pytest

import thts
from thts_lab.summary import summarise, wilson_interval


@pytest.mark.parametrize(
    ("successes", "count", "interval"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0.0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
        (5, 10, (0.2366, 0.7634)),
        (30, 30, (0.8865, 1.0)),
    ],
)
def test_the_wilson_interval_has_its_known_values(successes, count, interval):
    assert wilson_interval(successes, count) == pytest.approx(interval, abs=5e-5)


def test_the_interval_holds_the_observed_share():
    for count in range(1, 101):
        for successes in range(count + 1):
            low, high = wilson_interval(successes, count)
            assert 0 <= low <= successes / count <= high <= 1, (successes, count)


def test_means_cover_only_the_rounds_that_reach_the_goal():
    summary = summarise(
        [
            thts.Round("goal", 10, 4, 1),
            thts.Round("goal", 20, 6, 2),
            thts.Round("dead end", 500, 9, 4),
            thts.Round("step limit", 100, 100, 8),
        ]
    )
    expected = {"rounds": 4, "goals": 2, "coverage": 0.5, "dead_ends": 1, "step_limits": 1}
    expected |= {"mean_cost": 15, "mean_steps": 5, "mean_seconds": 1.5, "seconds": 15}
    assert expected.items() <= summary.items()
