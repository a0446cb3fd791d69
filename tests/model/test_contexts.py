"""The tree of contexts against the interpreter."""

from collections import Counter

import pytest
from pytest import approx

import thts
from tests.oracles.random_domains import random_case
from thts.model.context_trees import Split, TreeTooLarge, context_tree
from thts.model.description import describe


@pytest.mark.parametrize("seed", range(0, 160, 2))
def test_the_context_of_each_state_has_that_states_successors(seed):
    text, world = random_case(seed, uncertain=seed % 4 == 0, rewards=True)
    task, trees = thts.loads(text), {}
    for state in world.reachable():
        for action, expected in world.moves(state).items():
            if action not in trees:
                trees[action] = context_tree(describe(task, task.action(action)))
            tree, found = trees[action], Counter()
            while isinstance(tree, Split):
                tree = tree.if_true if tree.atom in state else tree.if_false
            for (adds, deletes, cost), p in tree.items():
                assert not adds & deletes
                found[state - deletes | adds, cost] += p
            assert found == approx({key: float(p) for key, p in expected.items()})


def tree_of(effect, count):
    task = thts.loads(
        f"""(define (domain d) (:predicates (up ?x))
          (:action raise :parameters (?x) :effect (up ?x))
          (:action act :effect (forall (?x) {effect})))
        (define (problem p) (:domain d) (:objects {" ".join(f"o{i}" for i in range(count))}))"""
    )
    return context_tree(describe(task, task.action("(act)")))


def test_the_limits_on_contexts_and_change_sets_are_the_stated_ones():
    assert tree_of("(when (up ?x) (not (up ?x)))", 7).atom == "(up o0)"
    with pytest.raises(TreeTooLarge):
        tree_of("(when (up ?x) (not (up ?x)))", 8)
    assert len(tree_of("(probabilistic 1/2 (up ?x))", 10)) == 1024
    with pytest.raises(TreeTooLarge):
        tree_of("(probabilistic 1/2 (up ?x))", 11)
