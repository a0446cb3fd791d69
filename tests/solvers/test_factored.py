"""The factored solver against the same problems spelt out."""

import math
import random
from itertools import count, islice

import numpy as np
import pytest

import envs
import thts
from tests.oracles.explicit import Explicit, imprecise_choices
from tests.oracles.random_domains import random_case
from tests.oracles.sysadmin import Network
from thts.solvers.factored import model

pytestmark = pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")

DISCOUNT = 0.9
TANGLED = """
(define (domain tangled) (:requirements :adl :imprecise :probabilistic-effects :rewards)
  (:predicates (a) (b) (c))
  (:action together
    :effect (and (imprecise (0.1 0.5) (and (a) (b)) (0.2 0.6) (and (not (a)) (c))
                            (0 0.4) (and (not (b)) (increase (reward) 2)))
                 (when (c) (oneof (not (c)) (probabilistic 0.5 (a))))))
  (:action twice :precondition (or (a) (not (c)))
    :effect (and (imprecise (0.2 0.7) (not (b))) (imprecise (0.2 0.7) (not (b)))
                 (when (a) (imprecise (0.3 0.4) (b))) (when (not (a)) (imprecise (0 1) (b)))
                 (when (and (a) (b)) (increase (reward) 3)) (when (c) (decrease (reward) 1)))))
(define (problem tangled) (:domain tangled) (:init START) (:metric maximize (reward)))
"""


def solve(task, **settings):
    return thts.solve(task, method="factored", **settings)


def random_tasks():
    """Small reward problems, with goals, dead ends, disjunctions and effects that tie atoms."""
    for seed in count(step=2):  # the odd ones are maps, with an atom for each place
        text = random_case(seed, rewards=True).text
        if "increase" not in text:
            continue
        goal = f"(:goal-reward {random.Random(seed).choice([0, 7, 40, -3])}) (:goal"
        task = thts.loads(text.replace("(:goal", goal), widen=0.1)
        operators = task.operators
        ways = (
            math.prod(len(corners) for _, corners in imprecise_choices(operators, action))
            for action in range(operators.action_count)
        )
        if task.discounted and operators.atom_count <= 6 and max(ways, default=1) <= 64:
            yield task


@pytest.fixture(scope="module")
def spelt_out():
    tasks = [*islice(random_tasks(), 20), thts.loads(TANGLED.replace("START", ""))]
    tasks += [envs.load(f"sysadmin{kind}-imprecise:3") for kind in ("", "-star")]
    return [Explicit(task, DISCOUNT) for task in tasks]


def check_bound_and_policy(explicit, solution):
    """V is an upper bound because no backup raises it."""
    values = explicit.features(solution.weights) @ list(solution.weights.values())
    q = explicit.q_values(values, solution.settings.nature)
    assert all(value <= values[state] + 1e-7 for (state, _), value in q.items())
    assert all(value <= values[state] + 1e-7 for state, value in explicit.endings.items())
    values[list(explicit.endings)] = 0
    assert solution.critic(explicit.states) == pytest.approx(values)
    values[list(explicit.endings)] = list(explicit.endings.values())
    q = explicit.q_values(values, solution.settings.nature)
    for number, state in islice(enumerate(explicit.states), 0, None, 3):
        expected = {action: q[number, action] for action in explicit.task.applicable(state)}
        assert solution.q_values(state) == pytest.approx(expected, abs=1e-7)
        assert solution.value_of(state) == pytest.approx(values[number] if expected else 0)
        best = max(expected.values(), default=None)
        assert expected.get(solution.action(state)) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize(
    ("nature", "basis"),
    [("nominal", "atoms"), ("nominal", "auto"), ("best", "pairs")],
)
def test_it_equals_the_linear_program_over_all_states(spelt_out, nature, basis):
    for explicit in spelt_out:
        solution = solve(explicit.task, discount=DISCOUNT, nature=nature, basis=basis)
        lowest = explicit.lowest_mean(explicit.features(solution.weights), nature)
        assert solution.mean_value == pytest.approx(lowest, rel=1e-6, abs=1e-6)
        assert solution.stopped_by is None
        check_bound_and_policy(explicit, solution)


@pytest.mark.parametrize("seconds", [None, 0])
def test_the_worst_case_is_bounded_from_above_even_when_time_runs_out(spelt_out, seconds):
    for explicit in spelt_out:
        solution = solve(explicit.task, discount=DISCOUNT, seconds=seconds)
        assert solution.stopped_by == (None if seconds is None else "budget")
        check_bound_and_policy(explicit, solution)


def test_a_goal_too_wide_for_a_table_still_gives_a_bound(spelt_out, monkeypatch):
    monkeypatch.setattr(model, "_EASY_WORK", 0)
    for explicit in spelt_out[:12]:
        solution = solve(explicit.task, discount=DISCOUNT, nature="nominal")
        assert len(solution.weights) == explicit.task.operators.atom_count + 1
        check_bound_and_policy(explicit, solution)


def test_a_complete_basis_gives_the_exact_value():
    task = thts.loads(TANGLED.replace("START", "(b)"))
    basis = ["(and (a) (not (b)))", "(and (not (a)) (not (c)))", "(and (b) (c))", "(a) (b) (c)"]
    solution = solve(task, discount=DISCOUNT, nature="nominal", basis=["atoms", *basis])
    assert list(solution.weights)[-4:] == [*basis[:3], "(and (a) (b) (c))"]
    explicit = Explicit(task, DISCOUNT)
    values = np.zeros(8)
    for _ in range(300):
        q = explicit.q_values(values, "nominal")
        values = np.array([max(v for (s, _), v in q.items() if s == state) for state in range(8)])
    assert solution.critic(explicit.states) == pytest.approx(values)


@pytest.mark.parametrize(("nature", "pick"), [("worst", min), ("best", max)])
def test_the_value_of_an_uncertain_start_is_an_expectation(nature, pick):
    start = "(probabilistic 0.25 (and (a) (b))) (imprecise (0.2 0.6) (c))"
    task = thts.loads(TANGLED.replace("START", start))
    solution = solve(task, nature=nature)
    without, given = (
        0.75 * solution.value_of(task.state(c))
        + 0.25 * solution.value_of(task.state(["(a)", "(b)", *c]))
        for c in ([], ["(c)"])
    )
    assert solution.value == pytest.approx(
        pick(without + p * (given - without) for p in (0.2, 0.6))
    )


@pytest.mark.parametrize("scale", ["0.000000001", "1000000000"])
def test_the_size_of_the_rewards_does_not_matter(scale):
    domain = envs.domain_text("sysadmin").replace("(reward) 1)", f"(reward) {scale})")
    scaled = solve(thts.loads(domain, envs.problem_text("sysadmin-imprecise", 6)))
    plain = solve(envs.load("sysadmin-imprecise:6"))
    assert scaled.mean_value / float(scale) == pytest.approx(plain.mean_value)


@pytest.mark.parametrize("is_star", [False, True])
@pytest.mark.parametrize("size", [2, 3, 4, 5, 6, 7])
def test_the_sysadmin_policy_is_within_5_percent_of_the_worst_case_optimum(size, is_star):
    solution = solve(envs.load(f"sysadmin{'-star' * is_star}-imprecise:{size}"))
    network = Network(size, is_star)
    optimum = network.optimum()
    assert (network.worst_case(network.policy_of(solution)) >= 0.95 * optimum).all()
    assert solution.value >= optimum[-1] - 1e-6
    assert size > 2 or solution.value == pytest.approx(optimum[-1])


@pytest.mark.parametrize("kind", ["", "-star"])
def test_forty_computers_are_worth_clearly_less_in_the_worst_case(kind):
    task = envs.load(f"sysadmin{kind}-imprecise:40")
    worst, nominal = solve(task), solve(task, nature="nominal")
    assert 40 < worst.value < 0.6 * nominal.value < 0.6 * 4000
    assert (worst.optimal, worst.stopped_by, worst.goal_probability) == (False, None, None)
    one_down = task.state([f"(up c{number})" for number in range(1, 41) if number != 7])
    # Keeping a star's centre up for certain is worth more than one of its 39 ends.
    assert str(worst.action(one_down)) == ("(reboot c1)" if kind else "(reboot c7)")


def test_the_critic_leads_the_planner_to_mend_the_ring_where_it_is_broken():
    task = envs.load("sysadmin:30")
    critic = solve(task).critic
    state = task.state([f"(up c{number})" for number in range(11, 21)])
    for seed in range(3):
        planner = thts.Planner(task, value=critic, trials=0, samples=32, seed=seed)
        assert str(planner.decide(state).action) in ("(reboot c10)", "(reboot c21)")


def test_the_competitions_sysadmin_is_bounded_closely(benchmarks):
    folder = benchmarks / "ippc2008" / "sysAdmin-SLP"
    task = thts.load(folder / "domain.pddl", *folder.glob("p01*"))
    exact = thts.solve(task).value
    assert exact - 1e-6 <= solve(task).value <= 1.01 * exact
    with pytest.raises(thts.InputError, match="too large for the factored method: variable elim"):
        solve(thts.load(folder / "domain.pddl", *folder.glob("p11*")))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"nature": "random"}, "Bad value 'random' for nature"),
        ({"discount": 1}, "Bad value 1 for discount"),
        ({"trials": 5}, 'Unknown setting "trials"'),
        ({"basis": 3}, "Bad value 3 for basis"),
        ({"basis": "pair"}, 'Did you mean "pairs"'),
        ({"basis": ["atoms", "pairs"]}, "cannot be both"),
        ({"basis": "(up c9)"}, "<basis>.*c9"),
        ({"basis": "(feeds c1 c2)"}, "never changes"),
        ({"basis": "(or (up c1) (up c2))"}, "conjunction of literals"),
        ({"basis": "(and (up c1) (not (up c1)))"}, "can never hold"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(thts.InputError, match=message):
        solve(envs.load("sysadmin:3"), **settings)


def test_what_it_cannot_do_is_refused():
    with pytest.raises(thts.InputError, match="is a goal problem"):
        solve(envs.load("tireworld:1"))
    ring = envs.load("sysadmin:30")
    links = [f"(feeds c{a} c{b})" for a in range(1, 31) for b in range(1, 31) if a != b]
    with pytest.raises(thts.InputError, match="depends on too many atoms"):
        solve(ring.replace(init=links))
    with pytest.raises(thts.InputError, match='Unknown method "factor"'):
        thts.solve(ring, method="factor")


def test_oneof_alone_is_fair_unless_a_nature_is_stated():
    task = thts.loads(
        """(define (domain d) (:predicates (a))
          (:action toss :effect (and (oneof (a) (not (a))) (when (a) (increase (reward) 1)))))
        (define (problem p) (:domain d) (:init))"""
    )
    assert solve(task, discount=0.5).value == pytest.approx(0.5)
    assert solve(task, discount=0.5, nature="worst").value == pytest.approx(0, abs=1e-9)
