"""Actions with too many outcomes to list."""

import pytest
from pytest import approx

import thts

# Both actions toss every coin. `bet` also wins if two given coins show heads, with chance 1/4.
COINS = """
(define (domain coins) (:requirements :adl :probabilistic-effects) (:constants a b)
  (:predicates (heads ?c) (fresh) (won))
  (:action toss :precondition (fresh)
    :effect (and (not (fresh)) (forall (?c) (probabilistic 1/2 (heads ?c)))))
  (:action collect :precondition (and (heads a) (heads b)) :effect (won))
  (:action gamble :precondition (fresh) :effect (and (not (fresh)) (probabilistic {odds} (won)))))
(define (problem many) (:domain coins) (:objects {names}) (:init (fresh)) (:goal (won)))"""

# Every action meets the same random failures, and mends one lamp.
LAMPS = """
(define (domain lamps) (:requirements :adl :probabilistic-effects :rewards) (:predicates (lit ?l))
  (:action mend :parameters (?m)
    :effect (and (lit ?m) (forall (?l) (when (lit ?l) (and (increase (reward) 1)
                                                           (probabilistic 0.3 (not (lit ?l)))))))))
(define (problem street) (:domain lamps) (:objects dark {names}) (:init {lit}))"""


def coins(count, odds):
    return thts.loads(COINS.format(odds=odds, names=" ".join(f"c{i}" for i in range(count - 2))))


@pytest.mark.parametrize(("odds", "action"), [(0.2, "toss"), (0.3, "gamble")])
def test_samples_grow_until_they_show_the_better_action_and_prove_nothing(odds, action):
    task = coins(60, odds)
    decision = thts.Planner(task, trials=10**6, seed=0).decide(task.initial_state)
    assert decision.action.name == action
    assert decision.options[1].goal_probability == approx(0.25, abs=0.03)
    assert (decision.optimal, decision.guaranteed_goal_probability) == (False, 0)


def test_outcomes_are_listed_in_the_end_if_they_can_be():
    task = coins(12, 0.249)
    decision = thts.Planner(task, trials=10**6, seed=0).decide(task.initial_state)
    assert (decision.action.name, decision.guaranteed_goal_probability) == ("toss", approx(0.25))


@pytest.mark.parametrize("seed", range(20))
def test_unlucky_samples_never_prove_a_dead_end(seed):
    task = coins(60, 0)
    assert (
        not thts.Planner(task, trials=5, samples=1, seed=seed).decide(task.initial_state).dead_end
    )


@pytest.mark.parametrize("algorithm", ["uct", "dp-uct", "uct-star"])
def test_the_tree_algorithms_sample_too(algorithm):
    task = coins(60, 0.01)
    planner = thts.Planner(
        task, algorithm=algorithm, trials=2000, samples=64, exploration=300, seed=0
    )
    assert planner.decide(task.initial_state).action.name == "toss"


@pytest.mark.parametrize("seed", range(5))
def test_actions_meet_the_same_luck(seed):
    """Rewards aside, the sampled successors of two actions differ only in the lamps mended."""
    names = [f"l{i}" for i in range(30)]
    task = thts.loads(
        LAMPS.format(names=" ".join(names), lit=" ".join(f"(lit {n})" for n in names))
    )
    planner = thts.Planner(task, trials=0, samples=1, forgetting="never", seed=seed)
    planner.decide(task.initial_state)
    graph = planner._runner._search.graph
    words = [
        int(graph.states.words[graph.outcomes[i].state]) for i in range(1, graph.outcome_count)
    ]
    assert len(words) == 31
    assert max((word ^ words[0]).bit_count() for word in words) <= 2
    assert 10 < words[0].bit_count() < 30


def test_solving_refuses_to_sample():
    with pytest.raises(thts.InputError, match="more than 65,536 outcomes"):
        thts.solve(coins(60, 0.2))
