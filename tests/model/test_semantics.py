"""The ground task against the interpreter."""

import random
from collections import Counter

import pytest
from pytest import approx

import thts
from tests.oracles.interpreter import World
from tests.oracles.random_domains import random_case
from thts.model.costs import step_cost_bounds

PUBLIC = [
    "ippc2008/ex-blocksworld/domain.pddl ippc2008/ex-blocksworld/p08-n8-N10-s8.pddl",
    "ippc2008/blocksworld/domain.pddl ippc2008/blocksworld/p01-c0-C0-g1-n5.pddl",
    "ippc2008/triangle-tireworld/domain.pddl ippc2008/triangle-tireworld/p02.pddl",
    "ippc2008/rectangle-tireworld/domain.pddl ippc2008/rectangle-tireworld/p01-*.pddl",
    "ippc2008/search-and-rescue/domain.pddl ippc2008/search-and-rescue/p01-z4.pddl",
    "ippc2008/zenotravel/domain.pddl ippc2008/zenotravel/p01-*.pddl",
    "ippc2008/boxworld/p03-*.pddl",
    "ippc2008/sysAdmin-SLP/domain.pddl ippc2008/sysAdmin-SLP/p01-*.pddl",
    "ippc2008/schedule/p01-c1-u3-l30.pddl",
    "little-thiebaux/bus-fare.pddl",
    "cosanostra/domain.pddl cosanostra/cosanostra-n5.pddl",
]


def listed(task, state, action):
    total = Counter()
    for probability, after, cost in task.successors(state, action):
        total[frozenset(task.atoms(after)), cost] += probability
    return dict(total)


def check_state(task, world, atoms):
    state, moves = task.state(atoms), world.moves(atoms)
    assert sorted(task.atoms(state)) == sorted(atoms)
    assert task.is_goal(state) == world.is_goal(atoms)
    assert sorted(map(str, task.applicable(state))) == sorted(moves)
    for action, outcomes in moves.items():
        assert listed(task, state, action) == approx({k: float(p) for k, p in outcomes.items()})


@pytest.mark.parametrize("seed", [*range(0, 600, 2), *range(1, 60, 2)])
def test_every_reachable_state_of_a_random_domain_agrees_with_the_interpreter(seed):
    text, world = random_case(seed)
    task = thts.loads(text)
    assert set(task.atoms(task.initial_state)) == world.initial
    for atoms in world.reachable():
        check_state(task, world, atoms)


@pytest.mark.parametrize("seed", [*range(0, 200, 2), *range(1, 20, 2)])
def test_uncertain_starts_measured_probabilities_and_rewards_agree_with_the_interpreter(seed):
    text, world = random_case(seed, uncertain=True, rewards=True)
    task = thts.loads(text)
    starts = {frozenset(task.atoms(state)): p for p, state in task.initial_states()}
    assert starts == approx({atoms: float(p) for atoms, p in world.starts().items()})
    assert world.starts()[frozenset(task.atoms(task.initial_state))] == max(world.starts().values())
    least, most = step_cost_bounds(task.operators)
    for atoms in world.reachable():
        check_state(task, world, atoms)
        for cost in (cost for outcomes in world.moves(atoms).values() for _, cost in outcomes):
            assert least <= cost <= most
            assert cost >= 0 or task.discounted


@pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")
@pytest.mark.parametrize("patterns", PUBLIC)
def test_a_random_walk_in_a_public_problem_agrees_with_the_interpreter(benchmarks, patterns):
    files = [min(benchmarks.glob(pattern)) for pattern in patterns.split()]
    task, rng = thts.load(*files), random.Random(0)
    world = World(task.problem)
    state = task.initial_state
    for _ in range(20):
        check_state(task, world, frozenset(task.atoms(state)))
        actions = task.applicable(state)
        state = task.sample(state, rng.choice(actions), rng)[0] if actions else task.initial_state


@pytest.mark.parametrize("seed", range(30))
def test_samples_follow_the_listed_probabilities(seed):
    task, rng = thts.loads(random_case(seed).text), random.Random(seed)
    state = task.initial_state
    for action in task.applicable(state)[:2]:
        drawn = Counter(task.sample(state, action, rng) for _ in range(1000))
        expected = {(after, cost): 1000 * p for p, after, cost in task.successors(state, action)}
        assert drawn.keys() <= expected.keys()
        assert {key: drawn[key] for key in expected} == approx(expected, abs=70)


@pytest.mark.parametrize("seed", range(20))
def test_unit_costs_override_the_files_own(seed):
    task = thts.loads(random_case(seed).text, unit_costs=True)
    world = World(task.problem, unit_costs=True)
    for atoms in world.reachable():
        check_state(task, world, atoms)
