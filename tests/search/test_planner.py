import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pytest import approx

import envs
import thts
from tests.oracles.interpreter import World
from tests.oracles.maps import TablePrior, at, chain, map_task
from tests.oracles.random_domains import random_case
from tests.oracles.value_iteration import table_of

SEARCHING = [
    "auto",
    "uct",
    "dp-uct",
    "uct-star",
    "simple-asnet",
    "ranked-asnet",
    "max-asnet",
    "stochastic-asnet",
]
PRESETS = [*SEARCHING, "policy"]
RIVER = map_task(
    swim=("start", 1, {"goal": 0.5, "pit": 0.5}),
    wade=("start", 1, {"rock": 0.75, "start": 0.25}),
    jump=("rock", 1, {"goal": 0.9, "pit": 0.1}),
    climb=("rock", 3, "goal"),
    back=("rock", 1, "start"),
)


def planner_for(task, algorithm, **settings):
    prior = None if algorithm == "auto" else TablePrior()
    return thts.Planner(task, **{"algorithm": algorithm, "prior": prior, "seed": 0} | settings)


@pytest.mark.parametrize("algorithm", SEARCHING)
def test_presets_converge_on_a_small_problem(algorithm):
    planner = planner_for(RIVER, algorithm, trials=20_000, dead_end_penalty=30, exploration=15)
    decision = planner.decide(RIVER.initial_state)
    assert decision.action.name == "wade"
    tolerance = 0.1 if algorithm == "uct" else 0.01
    assert decision.q_values[decision.action] == approx(4 / 3 + 3, rel=tolerance)


@pytest.mark.parametrize("algorithm", ["dp-uct", "uct-star", "ranked-asnet"])
def test_tree_searches_approach_value_iteration(algorithm):
    errors = {20: 0, 5000: 0}  # by trials
    for seed in range(1, 60, 2):
        task = thts.loads(random_case(seed).text, unit_costs=True)
        world = World(task.problem, unit_costs=True)
        value = table_of(world).with_penalty(8)[0][world.initial]
        for trials in errors if value else ():
            planner = planner_for(task, algorithm, trials=trials, dead_end_penalty=8, exploration=8)
            found = min([8, *planner.decide(task.initial_state).q_values.values()])
            errors[trials] += abs(found - value) / 30
    assert errors[5000] < min(0.1, errors[20] / 4)


@pytest.mark.parametrize("seed", range(300))
def test_decisions_are_right_in_every_state_in_any_order(seed):
    text, world = random_case(seed)
    task, table, rng = thts.loads(text), table_of(world), random.Random(seed)
    best, optimal = table.lexicographic()
    prior = TablePrior(rng.choice([1, 4]), act0=5, go1=5) if seed % 3 == 0 else None
    planner = thts.Planner(task, heuristic="h-max", forgetting="always", prior=prior, seed=seed)
    for atoms in rng.choices(table.states, k=2 * len(table.states)):
        trials = rng.choice([0, 1, 3, 100_000])
        decision, truth = planner.decide(task.state(atoms), trials=trials, seconds=5), best[atoms]
        assert str(decision.action) in (world.moves(atoms) or ["None"])
        assert decision.guaranteed_goal_probability <= truth.goal_probability + 1e-9
        assert decision.optimal or trials < 100_000
        assert not decision.dead_end or truth.goal_probability == 0
        if decision.optimal:
            assert decision.guaranteed_goal_probability == approx(truth.goal_probability)
            assert decision.dead_end == (truth.goal_probability == 0)
            if decision.action and not decision.dead_end:
                assert (atoms, str(decision.action)) in optimal


@pytest.mark.parametrize("seed", range(200))
def test_the_default_planner_finds_the_highest_goal_probability(seed):
    text, world = random_case(seed)
    task, best = thts.loads(text), table_of(world).lexicographic()[0][world.initial]
    planner = thts.Planner(task, seed=seed)
    for trials in (1, 1, 1, 2, 5, 100_000):
        decision = planner.decide(task.initial_state, trials=trials, seconds=5)
        for option in decision.options:
            assert option.guaranteed_goal_probability <= best.goal_probability + 1e-9
    assert decision.converged
    assert decision.guaranteed_goal_probability == approx(best.goal_probability)


def test_convergence_under_h_add_is_not_called_a_proof():
    planner = thts.Planner(RIVER, trials=1000, heuristic="h-add", prove=False)
    decision = planner.decide(RIVER.initial_state)
    assert decision.converged
    assert not decision.optimal


def test_the_default_proves_small_problems_where_h_add_misleads():
    task = thts.loads(
        """(define (domain d) (:predicates (a) (b) (c) (d) (kit) (x) (y))
          (:action fetch :precondition (not (x)) :effect (kit))
          (:action use :precondition (kit) :effect (and (a) (b) (c) (d)))
          (:action most :effect (and (x) (a) (b) (c)))
          (:action more :precondition (x) :effect (y))
          (:action rest :precondition (y) :effect (d)))
        (define (problem p) (:domain d) (:init) (:goal (and (a) (b) (c) (d))))"""
    )
    unproved = thts.Planner(task, trials=100, prove=False).decide(task.initial_state)
    assert unproved.action.name == "most"
    decision = thts.Planner(task, trials=100).decide(task.initial_state)
    assert (decision.action.name, decision.optimal) == ("fetch", True)


def test_a_proof_that_is_too_slow_is_given_up():
    task = envs.load("stack-blocks:12")
    planner = thts.Planner(task, trials=10**6, seed=0)
    decision = planner.decide(task.initial_state)
    assert (decision.converged, decision.optimal) == (True, False)
    assert planner.decide(task.initial_state).trials == 0
    assert thts.play(planner, seed=0).goal


def test_a_converged_state_is_answered_without_trials():
    planner = thts.Planner(RIVER, trials=1000)
    planner.decide(RIVER.initial_state)
    assert planner.decide(at(RIVER, "rock")).trials == 0


def test_the_default_never_gives_up_a_long_way():
    task = map_task(go=("start", 1, "c0"), quit=("start", 1, "pit"), **chain(700))
    played = thts.play(thts.Planner(task, trials=5, seed=0), seed=0)
    assert (played.ending, played.cost) == ("goal", 701)


@pytest.mark.parametrize("budget", [{"trials": 0}, {"seconds": 0}], ids=str)
@pytest.mark.parametrize("algorithm", PRESETS)
def test_no_budget_still_gives_an_applicable_action(algorithm, budget):
    decision = planner_for(RIVER, algorithm, **budget).decide(RIVER.initial_state)
    assert decision.action in RIVER.applicable(RIVER.initial_state)
    assert decision.trials == 0


@pytest.mark.parametrize("algorithm", PRESETS)
def test_goals_and_states_with_nothing_applicable_have_no_action(algorithm):
    planner = planner_for(RIVER, algorithm, trials=10)
    goal, pit = planner.decide(at(RIVER, "goal")), planner.decide(at(RIVER, "pit"))
    assert (goal.action, goal.options, goal.dead_end) == (None, [], False)
    assert (pit.action, pit.options, pit.dead_end) == (None, [], True)
    assert (goal.guaranteed_goal_probability, pit.guaranteed_goal_probability) == (1, 0)


@pytest.mark.parametrize("algorithm", PRESETS)
def test_a_dead_end_that_the_heuristic_sees_still_has_an_action(algorithm):
    task = map_task(out=("start", 1, "far"), back=("far", 1, "start"))
    decision = planner_for(task, algorithm, trials=10).decide(task.initial_state)
    assert (decision.dead_end, decision.action.name) == (True, "out")


def test_a_dead_end_that_only_search_can_prove_still_has_an_action():
    task = map_task(out=("start", 0, "far"), back=("far", 0, "start"))
    task = task.replace(goal=["(start)", "(far)"])
    decision = thts.Planner(task, trials=1000).decide(task.initial_state)
    assert (decision.dead_end, decision.action.name) == (True, "out")


def test_a_prior_leads_the_way_where_the_heuristic_is_blind():
    moves = (
        chain(40) | {f"stray{i}": (f"c{i}", 0, "d0") for i in range(40)} | chain(50, "d", 0, "d0")
    )
    task = map_task(go=("start", 1, "c0"), **moves)
    prior = TablePrior(**dict.fromkeys(chain(40), 9))
    planner = thts.Planner(task, prior=prior, heuristic="zero", trials=2, seed=0)
    assert planner.decide(task.initial_state).guaranteed_goal_probability == 1


def test_a_prior_that_goes_in_circles_does_not_starve_the_search():
    moves = chain(300) | chain(3, "d", end="start")
    task = map_task(go=("start", 1, "c0"), dawdle=("start", 1, "d0"), **moves)
    planner = thts.Planner(task, prior=TablePrior(dawdle=9), heuristic="zero", seed=0)
    decision = planner.decide(task.initial_state, trials=100_000)
    assert (decision.converged, decision.action.name) == (True, "go")


def twenty_ways():
    moves = {f"go{i}": ("start", 1, f"p{i}") for i in range(20)}
    moves |= {f"pay{i}_{cost}": (f"p{i}", cost + i, "goal") for i in range(20) for cost in (1, 5)}
    return map_task(**moves)


@pytest.mark.parametrize("overlaps", [False, True])
@pytest.mark.parametrize("algorithm", ["simple-asnet", "ranked-asnet", "stochastic-asnet"])
def test_trials_in_flight_share_batches_and_are_all_backed_up(algorithm, overlaps):
    task, prior = twenty_ways(), TablePrior(8, overlaps)
    decision = planner_for(task, algorithm, prior=prior, trials=500).decide(task.initial_state)
    asked = [state for batch in prior.batches for state in batch]
    assert len(asked) == len(set(asked))
    assert 1 < max(map(len, prior.batches)) <= 8
    assert decision.trials == 500
    assert 500 - 8 * (1 + overlaps) <= sum(decision.visits.values()) <= 500
    assert decision.action.name == "go0"


def test_the_search_goes_on_during_a_batch_and_repeats_however_long_that_takes():
    def run(delay):
        task, prior = twenty_ways(), TablePrior(2, overlaps=True, pay3_5=4)
        planner = planner_for(task, "simple-asnet", prior=prior, trials=300)
        trials_meanwhile = []

        def wait():
            before = planner.counts["trials"]
            time.sleep(delay)
            trials_meanwhile.append(planner.counts["trials"] - before)

        prior.before_answering = wait
        return planner.decide(task.initial_state).visits, prior.batches, sum(trials_meanwhile)

    quick, slow = run(0), run(0.02)
    assert quick[:2] == slow[:2]
    assert slow[2] > 0


@pytest.mark.parametrize("overlaps", [False, True])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("algorithm", ["auto", "ranked-asnet", "max-asnet", "policy"])
def test_a_prior_that_raises_leaves_the_planner_usable(algorithm, error, overlaps):
    prior = TablePrior(4, overlaps, wade=3, climb=3)
    planner = planner_for(RIVER, algorithm, prior=prior, trials=2000, exploration=500)
    prior.error = error()
    with pytest.raises(error):
        planner.decide(RIVER.initial_state)
    assert planner.decide(RIVER.initial_state).action.name == "wade"
    assert planner.decide(at(RIVER, "rock")).action.name == "climb"


def transcript(seed):
    lines = []
    for algorithm in ("auto", "uct", "uct-star", "stochastic-asnet"):
        for case in range(6):
            planner = planner_for(
                thts.loads(random_case(case).text), algorithm, seed=seed, trials=7
            )
            thts.play(
                planner, seed=0, step_limit=9, on_decision=lambda _, d: lines.append(d.options)
            )
    return repr(lines)


def test_a_seed_and_a_trial_budget_repeat_exactly_in_any_process():
    script = "from tests.search.test_planner import transcript; print(transcript(5))"
    other = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "123"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert other.stdout.strip() == transcript(5) == transcript(5) != transcript(6)


@pytest.mark.parametrize("algorithm", ["auto", "uct", "uct-star"])
def test_where_the_kernel_pauses_does_not_change_the_result(algorithm, monkeypatch):
    task = envs.load("exploding-blocks:12")

    def search():
        planner = thts.Planner(task, algorithm=algorithm, trials=2000, seed=0)
        return planner.decide(task.initial_state).options, planner.counts, planner.queries.work

    undisturbed = search()
    monkeypatch.setattr("thts.search.runner.SLICE", 0)
    assert search() == undisturbed


def test_a_search_that_stalls_under_h_add_finds_a_policy_all_the_same(benchmarks):
    task = thts.load(*benchmarks.glob("ippc2008/zenotravel/[dp][o0][m5]*"))
    planner = thts.Planner(task, trials=5000, seed=0)
    assert planner.decide(task.initial_state).guaranteed_goal_probability == pytest.approx(1)


def test_a_search_that_h_add_misleads_changes_heuristic_and_finds_the_cheapest_plan():
    planner = thts.Planner(envs.load("stack-blocks:14"), trials=1000, seed=1)
    assert thts.play(planner, seed=1)[:2] == ("goal", 26)
