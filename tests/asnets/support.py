"""Networks, states and comparisons that several test files use."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asnets
import thts

# Trained on cosanostra:1-5. It stands for the files that users hold: keep it once released.
VERSION_1 = Path(__file__).with_name("cosanostra-v1.safetensors")

# A constant, an action with no slots, one that is never applicable, a predicate that only the goal
# reads, a negated goal, and a quantified slot that matches nothing for one object.
ODDITIES = """
(define (domain oddities) (:requirements :adl :probabilistic-effects)
  (:constants hub)
  (:predicates (lit ?x) (wire ?x ?y) (sealed) (broken) (signed))
  (:action wait :effect (and))
  (:action repair :precondition (broken) :effect (not (broken)))
  (:action seal :precondition (forall (?x) (lit ?x)) :effect (sealed))
  (:action dim :parameters (?x) :precondition (lit ?x) :effect (not (lit ?x)))
  (:action light :parameters (?x)
    :precondition (or (lit hub) (exists (?y) (wire ?y ?x)))
    :effect (and (lit ?x) (forall (?y) (when (wire ?x ?y) (probabilistic 0.5 (lit ?y)))))))
(define (problem three) (:domain oddities) (:objects a b)
  (:init (signed) (wire a b) (wire b hub) (wire a hub))
  (:goal (and (sealed) (signed) (not (lit a)))))
"""


def random_prior(task, features="relaxed-plan", layers=2):
    """No weight or bias is zero, and none so large that the softmax hides an error."""
    prior, rng = asnets.untrained_prior(task, 0, features, layers), np.random.default_rng(1)
    weights = {
        name: (array + rng.normal(0, 0.05, array.shape)).astype(np.float32)
        for name, array in prior.weights.items()
    }
    return replace(prior, weights=weights)


def states_with_a_choice(task, count):
    """Distinct states with several applicable actions, from seeded random walks."""
    rng, state, found = random.Random(0), task.initial_state, {}
    for _ in range(500):
        actions = task.applicable(state)
        if len(actions) > 1:
            found[state] = None
        state = task.sample(state, rng.choice(actions), rng)[0] if actions else task.initial_state
    assert found
    return rng.sample(list(found), min(count, len(found)))


def assert_same_policy(policy, other, states):
    for state in states:
        assert policy(state) == pytest.approx(other(state), abs=1e-5), state


def play(task, rounds, step_limit=500, **settings):
    return [
        thts.play(thts.Planner(task, seed=seed, **settings), seed=seed, step_limit=step_limit)
        for seed in range(rounds)
    ]
