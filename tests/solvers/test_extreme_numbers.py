"""Probabilities down to 1e-9 and amounts up to 1e12, against exact fractions."""

import pytest
from pytest import approx

import thts
from tests import faults
from tests.oracles.exact import Exact, random_moves, task_of
from tests.oracles.interpreter import World
from tests.oracles.maps import lake, map_task
from tests.oracles.value_iteration import table_of

pytestmark = pytest.mark.filterwarnings("ignore:.*can never be reached")

ENOUGH = 5000  # trials, so that a search that never ends fails rather than hangs
OBJECTIVES = {
    "goal first": [{}],
    "penalty": [{"dead_end_penalty": penalty} for penalty in (50, 500, 10**6, 10**12)],
    "reward": [{"discount": discount} for discount in (0.9, 0.99, 0.999999)],
}


class Case:
    def __init__(self, seed, objective, nature):
        choices = OBJECTIVES[objective]
        self.settings = dict(choices[seed % len(choices)])
        self.penalty, self.discount = map(self.settings.get, ("dead_end_penalty", "discount"))
        moves = random_moves(seed, objective == "reward", nature is not None)
        self.task = task_of(moves)
        self.exact = Exact(moves, self.penalty, self.discount, nature or "worst")
        self.settings["heuristic"] = ["h-max", "zero"][seed // 12 % 2]
        if self.task.imprecise:
            self.settings["nature"] = nature

    def figures(self, value):
        """The value and the goal probability, as a solution gives them."""
        failure, cost = value
        if self.discount:
            return float(-cost), None
        return float(cost + (self.penalty or 0) * failure), float(1 - failure)


def is_at_most(first, second):
    return first <= second or first == approx(second, rel=1e-6, abs=1e-9)


def check_proof(case):
    solution = thts.solve(case.task, trials=ENOUGH, **case.settings)
    assert solution.optimal
    for value in case.exact.best(), case.exact.value_of(solution):
        figure, goal_probability = case.figures(value)
        assert solution.value == approx(figure, rel=1e-6, abs=1e-9)
        if not (case.penalty or case.discount):
            assert solution.goal_probability == approx(goal_probability, rel=1e-6, abs=1e-100)


def check_bounds(case, trials):
    solution = thts.solve(case.task, trials=trials, **case.settings)
    best, highest_goal_probability = case.figures(case.exact.best())
    own, goal_probability = case.figures(case.exact.value_of(solution))
    lowest, highest = solution.value_bounds
    assert is_at_most(lowest, best)
    assert is_at_most(best, highest)
    if case.penalty:
        assert is_at_most(own, solution.value)
    elif not case.discount:
        assert is_at_most(solution.goal_probability, goal_probability)
        assert is_at_most(highest_goal_probability, solution.goal_probability_bounds[1])


@pytest.mark.parametrize("nature", [None, "worst", "best"])
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("seed", range(36))
def test_the_policy_is_proved_and_the_bounds_hold_on_the_way(seed, objective, nature):
    case = Case(seed, objective, nature)
    check_proof(case)
    check_bounds(case, trials=seed % 4)


def test_an_unproved_policy_takes_no_risk_that_its_goal_probability_counts_only_once():
    check_bounds(Case(830, "goal first", None), trials=2)


@pytest.mark.parametrize(
    ("name", "goal_probability", "value"),
    [
        ("safe-retry", 1, 2e9 - 1),
        ("rare-exit-1e-9", 0.5, 1e9 - 1),
        ("ladder-30", 0.7, 3 * 2**29 - 2),
        ("tie-with-self-loop", 0.25, 0),
        ("unused-penalty", 0, 1 / (1 - 0.99**2)),
    ],
)
def test_known_results_are_proved_and_planned(name, goal_probability, value):
    task = faults.load(name)
    solution = thts.solve(task, trials=ENOUGH)
    assert solution.optimal
    assert (solution.goal_probability, solution.value) == approx((goal_probability, value))
    decision = thts.Planner(task, trials=ENOUGH, seed=0).decide(task.initial_state)
    assert decision.optimal
    assert decision.guaranteed_goal_probability == approx(goal_probability)
    assert decision.action == solution.action(task.initial_state)


@pytest.mark.parametrize("rare_steps", [2, 3, 6])
def test_a_sure_way_is_found_however_many_rare_steps_it_chains(rare_steps):
    places = ["start", *(f"p{index}" for index in range(1, rare_steps)), "goal"]
    climbs = {
        f"try{index}": (place, 1, {places[index + 1]: "1e-9", "rest": "0.999999999"})
        for index, place in enumerate(places[:-1])
    }
    gamble = "start", 1, {"goal": 0.95, "pit": 0.05}
    solution = thts.solve(map_task(gamble=gamble, back=("rest", 1, "start"), **climbs), trials=500)
    assert solution.optimal
    assert solution.goal_probability == approx(1)


def against_a_drift(length, **ways):
    """Each way is a cost and a chance of going forward. The first cell costs 1 to leave."""
    places = ["start", *(f"p{index}" for index in range(1, length)), "goal"]
    moves = {
        f"{name}{at}": (places[at], cost, {places[at + 1]: p, places[at - 1]: f"(- 1 {p})"})
        for at in range(1, length)
        for name, (cost, p) in ways.items()
    }
    return task_of({"bounce": ("start", 1, {"p1": 1})} | moves)


@pytest.mark.parametrize("length", [100, 300, 330])
def test_a_first_policy_too_slow_for_a_double_does_not_spoil_the_best(length):
    solution = thts.solve(against_a_drift(length, drift=(0, 0.001), push=(1, 0.6)), trials=10**5)
    assert solution.optimal
    assert solution.value == approx(5 * length - 12)


@pytest.mark.parametrize("length", [200, 315, 320, 400, 700])
def test_a_sure_way_too_slow_for_a_double_is_still_sure_but_not_proved(length):
    task = against_a_drift(length, drift=(1, 0.1))
    solution = thts.solve(task, trials=10**5)
    assert solution.goal_probability == approx(1)
    assert solution.stopped_by == (None if length == 200 else "range")
    assert not thts.Planner(task, trials=10**5).decide(task.initial_state).dead_end


@pytest.mark.parametrize("length", [20, 40])
def test_a_goal_too_unlikely_for_a_double_is_no_dead_end(length):
    places = ["start", *(f"p{index}" for index in range(1, length)), "goal"]
    task = task_of(
        {
            f"try{at}": (places[at], 1, {places[at + 1]: "1e-9", "pit": "0.999999999"})
            for at in range(length)
        }
    )
    solution = thts.solve(task)
    assert solution.goal_probability == approx(1e-9**length, rel=1e-6, abs=0)
    assert solution.goal_probability_bounds[1] > 0
    assert solution.stopped_by == (None if length == 20 else "range")
    assert not thts.Planner(task, trials=1000).decide(task.initial_state).dead_end


def test_a_slippery_grid_is_proved_in_a_few_hundred_passes_over_it():
    task = lake(24)
    solution = thts.solve(task, trials=20_000)
    assert solution.optimal
    assert solution._prover.runner.queries.work < 30_000_000
    nearly = thts.solve(task, dead_end_penalty=1e12)
    assert solution.goal_probability == approx(nearly.goal_probability)


def test_machines_that_wear_are_proved_within_a_small_budget():
    task = faults.load("maintenance", "maintenance-5")
    solution = thts.solve(task, trials=ENOUGH)
    assert solution.optimal
    world = World(task.problem)
    assert solution.value == approx(table_of(world).discounted(0.99, 0)[0][world.initial])
