import math
import random

import pytest
from pytest import approx

import thts
from tests.oracles.interpreter import World
from tests.oracles.random_domains import random_case
from tests.oracles.relaxed import h_add, h_max
from tests.oracles.value_iteration import cheapest_plans
from thts.heuristics import hadd, hff, rule_splitting
from thts.heuristics.interface import make_batch
from thts.heuristics.options import HeuristicOptions

NAMES = ["zero", "h-max", "h-add", "h-ff", "lm-cut"]


def strips(goal, *actions, init=""):
    """Each action is a precondition, a cost and an effect."""
    schemas = " ".join(
        f"(:action act{index} :precondition (and {needs}) "
        f":effect (and (decrease (reward) {cost}) {effect}))"
        for index, (needs, cost, effect) in enumerate(actions)
    )
    return thts.loads(
        f"""(define (domain d) (:requirements :adl :probabilistic-effects :rewards)
          (:predicates (a) (b) (c) (d)) {schemas})
        (define (problem p) (:domain d) (:init {init}) (:goal (and {goal})))"""
    )


def estimates(task):
    """h-max, h-add, h-FF and LM-cut in the initial state."""
    return [thts.estimate(task, [task.initial_state], name)[0] for name in NAMES[1:]]


def test_a_shared_step_is_counted_twice_only_by_h_add():
    task = strips("(b) (c)", ("", 4, "(a)"), ("(a)", 1, "(b)"), ("(a)", 2, "(c)"))
    assert estimates(task) == [6, 11, 7, 7]


def test_an_action_that_reaches_two_goals_is_charged_once():
    assert estimates(strips("(a) (b)", ("", 3, "(a) (b)"))) == [3, 6, 3, 3]


def test_lm_cut_shares_costs_among_overlapping_landmarks():
    actions = ("", 3, "(a) (b)"), ("", 4, "(a) (c)"), ("", 5, "(b) (c)")
    assert estimates(strips("(d)", *actions, ("(a) (b) (c)", 0, "(d)"))) == [4, 10, 7, 5]


def test_every_outcome_counts_as_certain_unless_it_is_impossible():
    effect = "(probabilistic 0.01 (a) 0 (b))"
    assert estimates(strips("(a)", ("", 2, effect))) == [2] * 4
    assert estimates(strips("(b)", ("", 2, effect))) == [math.inf] * 4


def test_a_negated_literal_is_reached_by_a_delete():
    task = strips("(b)", ("(not (a))", 1, "(b)"), ("", 5, "(not (a))"), init="(a)")
    assert estimates(task) == [6] * 4


def test_a_disjunction_is_as_far_as_its_nearest_option():
    assert estimates(strips("(or (a) (b))", ("", 5, "(a)"), ("", 2, "(b)"))) == [2] * 4


def test_one_application_pays_for_all_its_conditional_effects():
    task = strips("(c) (d)", ("", 3, "(when (a) (c)) (when (b) (d))"), ("", 1, "(a) (b)"))
    assert estimates(task) == [4, 8, 4, 4]


def test_h_add_beyond_the_range_of_float32_is_not_a_dead_end():
    levels = [f"n{index}" for index in range(141)]
    task = thts.loads(
        f"""(define (domain d) (:predicates (left ?n) (right ?n) (next ?n ?m))
          (:action climb :parameters (?n ?m) :precondition (and (left ?n) (right ?n) (next ?n ?m))
            :effect (and (left ?m) (right ?m))))
        (define (problem p) (:domain d) (:objects {" ".join(levels)})
          (:init (left n0) (right n0) {" ".join(f"(next n{i} n{i + 1})" for i in range(140))})
          (:goal (left n140)))"""
    )
    maximum, additive, ff, cut = estimates(task)
    assert maximum == ff == cut == 140
    assert 1e20 < additive < math.inf
    decision = thts.Planner(task, trials=100, seed=0).decide(task.initial_state)
    assert not decision.dead_end


def test_an_unknown_heuristic_is_refused_with_a_suggestion():
    with pytest.raises(thts.InputError, match='Did you mean "h-add"'):
        thts.estimate(strips("(a)", ("", 1, "(a)")), [], "hadd")


@pytest.mark.parametrize("seed", range(200))
def test_h_max_and_h_add_equal_a_naive_fixpoint(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(rule_splitting, "_FEWEST_RULES", 0)
        monkeypatch.setattr(rule_splitting, "_FEWEST_ALIKE", 2)
    text, world = random_case(seed, conditional_costs=False)
    task, reachable = thts.loads(text), world.reachable()[:10]
    states = [task.state(atoms) for atoms in reachable]
    assert thts.estimate(task, states, "h-max") == approx([h_max(world, s) for s in reachable])
    assert thts.estimate(task, states, "h-add") == approx([h_add(world, s) for s in reachable])


@pytest.mark.parametrize("seed", range(300))
def test_estimates_keep_their_bounds(seed):
    text, world = random_case(seed)
    task, plans = thts.loads(text), cheapest_plans(world)
    states = [task.state(atoms) for atoms in plans]
    columns = [thts.estimate(task, states, name) for name in NAMES]
    for atoms, zero, maximum, additive, ff, cut in zip(plans, *columns, strict=True):
        assert 0 == zero <= maximum <= cut <= plans[atoms]
        assert maximum <= additive
        assert 0 <= ff <= additive
        assert len({value == math.inf for value in (maximum, additive, ff, cut)}) == 1


def walk(task, length):
    rng, states = random.Random(0), [task.initial_state]
    while len(states) < length:
        actions = task.applicable(states[-1])
        after = task.sample(states[-1], rng.choice(actions), rng)[0] if actions else states[0]
        states.append(after)
    return states


@pytest.fixture(scope="module")
def blocks(benchmarks):
    folder = benchmarks / "ippc2008/ex-blocksworld"
    return thts.load(folder / "domain.pddl", folder / "p04-n4-N6-s4.pddl", unit_costs=True)


@pytest.mark.parametrize(
    ("domain", "number"), [("ex-blocksworld", 4), ("blocksworld", 1), ("zenotravel", 1)]
)
def test_a_problem_with_many_words_of_rules_equals_the_naive_fixpoint(benchmarks, domain, number):
    folder = benchmarks / "ippc2008" / domain
    task = thts.load(folder / "domain.pddl", *folder.glob(f"p{number:02}*"), unit_costs=True)
    states, world = walk(task, 12), World(task.problem, unit_costs=True)
    plain = [frozenset(task.atoms(state)) for state in states]
    assert thts.estimate(task, states, "h-max") == [h_max(world, s) for s in plain]
    assert thts.estimate(task, states, "h-add") == [h_add(world, s) for s in plain]


@pytest.mark.parametrize("name", NAMES)
def test_a_value_does_not_depend_on_its_lane_or_its_neighbours(blocks, name):
    for task in [blocks, *(thts.loads(random_case(seed).text) for seed in range(10))]:
        states = walk(task, 24)
        alone = [thts.estimate(task, [state], name)[0] for state in states]
        for shift in range(8):
            assert thts.estimate(task, states[shift:], name) == alone[shift:]


def test_states_may_come_from_any_iterable(blocks):
    states = walk(blocks, 10)
    assert thts.estimate(blocks, iter(states)) == thts.estimate(blocks, states)


@pytest.mark.parametrize("domain", ["blocksworld", "zenotravel", "rectangle-tireworld"])
def test_h_ff_from_split_rules_is_the_cost_of_a_relaxed_plan(benchmarks, domain):
    folder = benchmarks / "ippc2008" / domain
    task = thts.load(folder / "domain.pddl", *folder.glob("p03*"), unit_costs=True)
    states, context = walk(task, 20), hff.make_plan(HeuristicOptions(task))
    relaxation = context.relaxation
    assert len(context.gainers) > 0
    batch, rules = make_batch(task.operators.word_count), relaxation.rules
    for state, together in zip(states, thts.estimate(task, states, "h-ff"), strict=True):
        batch.count, batch.states[: task.operators.word_count] = 1, task.words_of(state)
        hff.estimate(context, batch)
        plan = context.marks[: task.operators.action_count + 1].astype(bool)
        assert together == batch.values[0] <= thts.estimate(task, [state], "h-add")[0]
        assert together in (plan[:-1].sum(), math.inf)

        # With the plan's actions free, so is the goal.
        only_plan = rules.copied(cost=rules.cost * ~plan[relaxation.action])
        hadd.estimate(relaxation.copied(split=only_plan), batch)
        assert batch.values[0] == (0 if together < math.inf else math.inf)
