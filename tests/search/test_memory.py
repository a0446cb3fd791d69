"""Long runs under a cap so small that the graph is cut down many times."""

import random
from itertools import pairwise

import pytest

import thts
from tests.oracles.maps import TablePrior

LAMPS = " ".join(f"l{index}" for index in range(14))
# Flipping lamps gives many states and never helps. Rushing is quick, and fatal half the time.
CORRIDOR = f"""(define (domain corridor) (:requirements :adl :probabilistic-effects)
  (:types lamp spot) (:predicates (lit ?l - lamp) (at ?s - spot) (next ?s ?t - spot))
  (:action flip :parameters (?l - lamp)
    :effect (and (when (lit ?l) (not (lit ?l))) (when (not (lit ?l)) (lit ?l))))
  (:action rush :parameters (?s ?t - spot) :precondition (and (at ?s) (next ?s ?t))
    :effect (and (not (at ?s)) (probabilistic 0.5 (at ?t))))
  (:action walk :parameters (?s ?t - spot) :precondition (and (at ?s) (next ?s ?t))
    :effect (probabilistic 0.25 (and (not (at ?s)) (at ?t)))))
(define (problem corridor) (:domain corridor) (:objects {LAMPS} - lamp s0 s1 s2 s3 - spot)
  (:init (at s0) (next s0 s1) (next s1 s2) (next s2 s3)) (:goal (at s3)))"""


@pytest.fixture(scope="module")
def corridor():
    return thts.loads(CORRIDOR)


@pytest.mark.parametrize("memory", [1, 8])
@pytest.mark.parametrize(
    "algorithm", ["auto", "uct", "dp-uct", "uct-star", "ranked-asnet", "max-asnet"]
)
def test_a_capped_planner_spends_its_budget_and_keeps_deciding(corridor, algorithm, memory):
    prior = TablePrior(8, overlaps=memory == 1, walk=9) if "asnet" in algorithm else None
    trials = 150 if algorithm == "auto" else 1500  # its trials are far longer
    planner = thts.Planner(
        corridor, algorithm=algorithm, prior=prior, memory=memory, trials=trials, seed=0
    )
    rng = random.Random(0)
    for _ in range(6):
        lit = [f"(lit {lamp})" for lamp in LAMPS.split() if rng.random() < 0.5]
        state = corridor.state([f"(at s{rng.randrange(3)})", *lit])
        decision = planner.decide(state)
        assert [option.action for option in decision.options] == corridor.applicable(state)
        assert decision.converged or decision.trials == trials
        assert not decision.dead_end
        if algorithm != "uct":  # under random play, rushing is hardly worse
            assert decision.action.name != "rush"


def test_the_default_planner_leaves_a_plateau_that_is_larger_than_its_cap(corridor):
    planner = thts.Planner(corridor, memory=1, trials=30, seed=0)
    assert all(thts.play(planner, seed=seed, step_limit=100).goal for seed in range(3))


@pytest.mark.parametrize("algorithm", ["auto", "uct-star", "dp-uct", "max-asnet"])
def test_a_capped_planner_takes_no_risk_in_a_long_round(algorithm):
    """The lamps cannot be flipped here, but every step lights or darkens one."""
    spots = [f"s{index}" for index in range(60)]
    links = [f"(next {a} {b}) (over {a} l{i % 14})" for i, (a, b) in enumerate(pairwise(spots))]
    task = thts.loads(
        f"""(define (domain d) (:requirements :adl :probabilistic-effects)
          (:predicates (lit ?l) (at ?s) (next ?s ?t) (over ?s ?l))
          (:action rush :parameters (?s ?t) :precondition (and (at ?s) (next ?s ?t))
            :effect (and (not (at ?s)) (probabilistic 0.5 (at ?t))))
          (:action walk :parameters (?s ?t ?l) :precondition (and (at ?s) (next ?s ?t) (over ?s ?l))
            :effect (and (not (at ?s)) (at ?t) (probabilistic 0.5 (lit ?l) 0.5 (not (lit ?l))))))
        (define (problem p) (:domain d) (:objects {LAMPS} {" ".join(spots)})
          (:init (at s0) {" ".join(links)}) (:goal (at s59)))"""
    )
    prior = TablePrior(batch_size=8, walk=9) if "asnet" in algorithm else None
    settings = {"forgetting": "never", "memory": 1, "trials": 100, "seed": 0, "exploration": 100}
    played = thts.play(thts.Planner(task, algorithm=algorithm, prior=prior, **settings), seed=0)
    assert (played.ending, played.cost) == ("goal", 59)


@pytest.mark.parametrize("memory", [1, 2])
def test_guarantees_stay_true_under_a_cap(benchmarks, memory):
    folder = benchmarks / "ippc2008/ex-blocksworld"
    task = thts.load(folder / "domain.pddl", folder / "p02-n3-N5-s2.pddl", unit_costs=True)
    exact = thts.Planner(task, heuristic="h-max", trials=10**7, seed=0)
    capped = thts.Planner(task, heuristic="h-max", trials=300, memory=memory, seed=0)

    def compare(state, decision):
        truth = exact.decide(state).guaranteed_goal_probability
        assert decision.guaranteed_goal_probability <= truth + 1e-9
        assert truth == 0 or not decision.dead_end
        if decision.optimal:
            assert decision.guaranteed_goal_probability == pytest.approx(truth)

    for seed in range(10):
        thts.play(capped, seed=seed, step_limit=40, on_decision=compare)


def test_one_state_too_large_for_the_cap_is_refused_and_others_are_still_decided():
    task = thts.loads(
        f"""(define (domain d) (:requirements :adl :probabilistic-effects)
          (:predicates (lit ?l) (ready) (done))
          (:action shake :precondition (ready)
            :effect (and (not (ready)) (forall (?l) (probabilistic 0.5 (lit ?l)))))
          (:action finish :effect (done)))
        (define (problem p) (:domain d) (:objects {LAMPS}) (:init (ready)) (:goal (done)))"""
    )
    planner = thts.Planner(task, memory=1, trials=10, seed=0)
    with pytest.raises(thts.InputError, match="memory"):
        planner.decide(task.initial_state)
    assert planner.decide(task.state([])).action.name == "finish"
