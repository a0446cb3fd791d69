"""The factored solver where runs end, where amounts are far apart, and where time runs out."""

import copy
import pickle
import random
import signal
import threading
from itertools import combinations, count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import envs
import thts
from tests.oracles.explicit import Explicit
from thts.deadline import Deadline
from thts.solvers.factored import factors, lookahead, model, program

pytestmark = pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")

FAULTS = Path(__file__).parents[1] / "faults"
DISCOUNT = 0.9


def solve(task, **settings):
    return thts.solve(task, method="factored", **settings)


def random_task(seed, large=0, imprecise=False):
    """Four atoms, some dead ends, and often a goal. Some amounts are `large`."""
    rng = random.Random(seed)

    def literals(number):
        atoms = rng.sample("abcd", number)
        return " ".join(rng.choice([f"({x})", f"(not ({x}))"]) for x in atoms)

    def amount():
        if large and rng.random() < 0.25:
            return f"({rng.choice(['decrease'] * 4 + ['increase'])} (reward) {large})"
        return f"({rng.choice(['increase', 'increase', 'decrease'])} (reward) {rng.randint(1, 9)})"

    def part():
        change = f"(and {literals(rng.randint(1, 2))} {amount() * (rng.random() < 0.3)})"
        chance = "imprecise (0.2 0.6)" if imprecise else "probabilistic 0.25"
        drawn = rng.choice([change, f"({chance} {change})", f"(probabilistic 0.5 {change})"])
        return rng.choice([drawn, drawn, f"(when {literals(1)} {drawn})"])

    actions = " ".join(
        f"(:action act{number} :precondition (and {literals(rng.randint(1, 3))})"
        f" :effect (and {amount()} {part()} {part()}))"
        for number in range(5)
    )
    goal = f"(:goal (and {literals(rng.randint(2, 3))})) (:goal-reward {rng.choice([0, 30, -8])})"
    return thts.loads(
        f"""(define (domain d) (:predicates (a) (b) (c) (d)) {actions}
          (:action earn :precondition (and {literals(4)}) :effect (increase (reward) 1)))
        (define (problem p) (:domain d) {goal * rng.randint(0, 1)} (:init
          {" ".join(f"(probabilistic 0.5 ({atom}))" for atom in "abcd")}))"""
    )


def optimum(explicit, nature):
    """By value iteration: the states' values, which are 0 where the run ends, and the Q values."""
    values = np.zeros(len(explicit.states))
    values[list(explicit.endings)] = list(explicit.endings.values())
    for _ in range(400):
        q = explicit.q_values(values, nature)
        for state in {state for state, _ in q}:
            values[state] = max(q[state, a] for a in explicit.actions[state])
    values[list(explicit.endings)] = 0
    return values, q


def spelt_out(task):
    explicit = Explicit(task, DISCOUNT)
    explicit.actions = [task.applicable(state) for state in explicit.states]
    return explicit


def check_exact(task, nature, precision):
    atoms = list(map(str, task.grounding.atoms.fluent))
    complete = [" ".join(some) for size in (2, 3, 4) for some in combinations(atoms, size)]
    solution = solve(task, discount=DISCOUNT, nature=nature, basis=["atoms", *complete])
    explicit = spelt_out(task)
    values, q = optimum(explicit, nature)
    close = {"abs": precision + 1e-13 * abs(values).max(), "rel": 1e-15}
    assert solution.stopped_by is None
    assert solution.critic(explicit.states) == pytest.approx(values, **close)
    assert solution.value == pytest.approx(values.mean(), **close)
    for number, state in enumerate(explicit.states):
        expected = {action: q[number, action] for action in explicit.actions[number]}
        assert solution.q_values(state) == pytest.approx(expected, **close)
        assert expected.get(solution.action(state), 0) == pytest.approx(values[number], **close)


def looting(size, chance="probabilistic 0.5"):
    """Working earns 100. Looting earns less, since it nearly always leaves no action."""
    every, none = "(forall (?x) (p ?x))", "(forall (?x) (not (p ?x)))"
    objects = [f"o{number}" for number in range(size)]
    return thts.loads(
        f"""(define (domain d) (:predicates (p ?x))
          (:action work :precondition (or {every} {none}) :effect (increase (reward) 1))
          (:action loot :precondition {every}
            :effect (and (increase (reward) 2) (forall (?x) ({chance} (not (p ?x)))))))
        (define (problem p) (:domain d) (:objects {" ".join(objects)})
          (:init {" ".join(f"(p {name})" for name in objects)}))"""
    )


def by_name(q):
    return {action.name: value for action, value in q.items()}


def test_the_policy_and_the_critic_keep_out_of_a_dead_end():
    task = thts.load(FAULTS / "factored-dead-end.pddl")
    solution, start = solve(task), task.initial_state
    assert solution.value == pytest.approx(100)
    assert by_name(solution.q_values(start)) == pytest.approx({"work": 100, "loot": 2 + 99 / 8})
    assert solution.critic([start, task.state(["(a)"])]) == pytest.approx([100, 0])
    planner = thts.Planner(task, value=solution.critic, trials=0, seed=0)
    assert solution.action(start).name == planner.decide(start).action.name == "work"


@pytest.mark.parametrize("chance", ["probabilistic 0.5", "imprecise (0.4 0.6)"])
@pytest.mark.parametrize(("size", "seconds"), [(6, None), (17, None), (60, 0)])
def test_dead_ends_are_seen_among_outcomes_too_many_to_list(size, seconds, chance):
    task = looting(size, chance)
    solution = solve(task, seconds=seconds)
    q = by_name(solution.q_values(task.initial_state))
    assert solution.action(task.initial_state).name == "work"
    assert size < 17 or q["loot"] < 20


@pytest.mark.parametrize("nature", ["nominal", "best"])
@pytest.mark.parametrize("seed", range(10))
def test_a_complete_basis_gives_what_value_iteration_does(seed, nature):
    check_exact(random_task(seed, imprecise=nature == "best"), nature, 1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_weighted_sum_is_exact_where_the_run_ends(seed):
    explicit = spelt_out(random_task(seed))
    solution = solve(explicit.task, discount=DISCOUNT, basis="atoms")
    sums = explicit.features(solution.weights) @ list(solution.weights.values())
    assert {state: sums[state] for state in explicit.endings} == pytest.approx(
        explicit.endings, abs=1e-6
    )


@pytest.mark.parametrize("nature", ["worst", "best", "nominal"])
@pytest.mark.parametrize("seed", range(8))
def test_q_values_count_endings_rightly_whatever_the_basis(seed, nature, monkeypatch):
    monkeypatch.setattr(model, "_EASY_WORK", 0)
    if nature == "nominal":
        monkeypatch.setattr(lookahead, "MOST_RESPONSES", 0)
    explicit = spelt_out(random_task(seed, imprecise=True))
    solution = solve(explicit.task, discount=DISCOUNT, nature=nature)
    values = np.array(solution.critic(explicit.states))
    assert (values >= optimum(explicit, nature)[0] - 1e-7).all()
    assert solution.value >= values.mean() - 1e-7
    values[list(explicit.endings)] = list(explicit.endings.values())
    for (number, action), q in explicit.q_values(values, nature).items():
        assert solution.q_values(explicit.states[number])[action] == pytest.approx(q, abs=1e-7)


def test_a_start_in_the_goal_is_worth_nothing():
    text = (FAULTS / "many-starts.pddl").read_text().replace("(:goal", "(:goal-reward 4096) (:goal")
    solution = solve(thts.loads(text))
    starts = solution.task.initial_states()
    assert solution.value == pytest.approx(np.mean(solution.critic([s for _, s in starts])))


@pytest.mark.parametrize("penalty", [10**9, 10**12, 10**30])
def test_an_unused_penalty_changes_nothing(penalty):
    text = (FAULTS / "unused-penalty.pddl").read_text().replace("1000000000", str(penalty))
    solution = solve(thts.loads(text))
    assert solution.value == pytest.approx(1 / (1 - 0.99**2), rel=1e-9)
    assert solution.action(solution.task.initial_state).name == "work"


def test_an_unused_penalty_does_not_stop_the_adversary():
    crash = "(:action crash :effect (decrease (reward) 1000000000000)) (:action"
    domain = envs.domain_text("sysadmin").replace("(:action", crash, 1)
    solution = solve(thts.loads(domain, envs.problem_text("sysadmin-imprecise", 6)))
    assert solution.value == pytest.approx(solve(envs.load("sysadmin-imprecise:6")).value)


@pytest.mark.parametrize("large", [10**6, 10**9, 10**12])
@pytest.mark.parametrize("seed", range(6))
def test_small_amounts_count_beside_large_ones(seed, large):
    check_exact(random_task(seed, large), "nominal", 1e-5)


@pytest.mark.parametrize("seed", [56, 119, 148, 165])
def test_a_large_penalty_that_cannot_be_avoided_counts_in_full(seed):
    check_exact(random_task(seed, 10**12), "nominal", 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_wherever_time_runs_out_the_work_stops_and_the_bound_holds(seed, monkeypatch):
    """The clock counts the tables and the linear programs that are made."""
    explicit = spelt_out(random_task(seed, imprecise=True))
    values, _ = optimum(explicit, "worst")
    clock = SimpleNamespace(work=0, monotonic=lambda: clock.work)

    def charged(function):
        def charge(*arguments, **keywords):
            clock.work += 1
            return function(*arguments, **keywords)

        return charge

    monkeypatch.setattr(Deadline, "now", staticmethod(clock.monotonic))
    monkeypatch.setattr(factors.Factor, "__init__", charged(factors.Factor.__init__))
    monkeypatch.setattr(program, "milp", charged(program.milp))
    for budget in (int(1.5**power) - 1 for power in count()):
        clock.work = 0
        solution = solve(explicit.task, discount=DISCOUNT, seconds=budget)
        assert clock.work <= budget + 20
        assert (np.array(solution.critic(explicit.states)) >= values - 1e-7).all()
        assert solution.value >= values.mean() - 1e-7
        if solution.stopped_by != "budget":
            break
    assert budget > 100


def test_ctrl_c_does_not_wait_for_a_linear_program(monkeypatch):
    released, finished = threading.Event(), []

    def endless(*_, **__):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        finished.append(released.wait(60))

    monkeypatch.setattr(program, "_QUICK_ENTRIES", 0)
    monkeypatch.setattr(program, "milp", endless)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solve(envs.load("sysadmin:16"))
        assert not finished
    finally:
        released.set()
        signal.signal(signal.SIGINT, handler)


def test_the_deadline_does_not_wait_for_a_linear_program(monkeypatch):
    released, finished = threading.Event(), []
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)

    def endless(*_, **__):
        clock.now = 1
        finished.append(released.wait(60))

    monkeypatch.setattr(Deadline, "now", staticmethod(clock.monotonic))
    monkeypatch.setattr(program, "_QUICK_ENTRIES", 0)
    monkeypatch.setattr(program, "milp", endless)
    solution = solve(envs.load("sysadmin:16"), seconds=1)
    assert (solution.stopped_by, finished) == ("budget", [])
    assert solution.value >= 1108
    released.set()


def test_an_action_is_chosen_without_following_every_actions_endings(monkeypatch):
    goal = "(:goal (forall (?c - computer) (not (up ?c)))) (:metric"
    problem = envs.problem_text("sysadmin", 20).replace("(:metric", goal)
    task = thts.loads(envs.domain_text("sysadmin"), problem)
    solution, followed, prospect = solve(task), [], lookahead.Lookahead.prospect
    q = solution.q_values(task.initial_state)
    monkeypatch.setattr(
        lookahead.Lookahead, "prospect", lambda *given: followed.append(1) or prospect(*given)
    )
    assert q[solution.action(task.initial_state)] == pytest.approx(max(q.values()))
    assert len(followed) <= 2


@pytest.mark.parametrize("seconds", [None, 0])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_solution_that_has_been_used_can_be_pickled(duplicate, seconds):
    task = random_task(0, imprecise=True)
    solution, states = solve(task, seconds=seconds), [s for _, s in task.initial_states()]
    q = list(map(solution.q_values, states))
    other = duplicate(solution)
    assert other.to_json() == solution.to_json()
    assert list(map(other.q_values, states)) == q
    assert duplicate(solution.critic)(states) == solution.critic(states)
