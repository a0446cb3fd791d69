"""The bundled domains, played by a plain interpreter of the lifted model."""

from collections import Counter
from itertools import product
from random import Random

import pytest

import envs
from envs.towers import random_towers
from thts.ppddl import read_files, read_text
from thts.ppddl.lifted import And, Atom, Literal, Together, When

pytestmark = pytest.mark.filterwarnings("error::thts.ppddl.PPDDLWarning")


def bundled(name, size, seed=0):
    return read_text(envs.domain_text(name), envs.problem_text(name, size, seed)).problem()


def ground(atom, binding):
    return Atom(atom.name, tuple(binding.get(term, term) for term in atom.arguments))


def holds(condition, state, binding):
    if isinstance(condition, And):
        return all(holds(part, state, binding) for part in condition.parts)
    atom = ground(condition.atom, binding)
    true = len(set(atom.arguments)) == 1 if atom.name == "=" else atom in state
    return true == condition.positive


def outcomes(effect, state, binding):
    """Pairs of a probability and the (atom, new value) changes."""
    if isinstance(effect, Literal):
        return [(1, [(ground(effect.atom, binding), effect.positive)])]
    if isinstance(effect, When):
        fires = holds(effect.condition, state, binding)
        return outcomes(effect.effect if fires else Together(), state, binding)
    if isinstance(effect, Together):
        joint = [(1, [])]
        for part in effect.parts:
            joint = [(p * q, a + b) for p, a in joint for q, b in outcomes(part, state, binding)]
        return joint
    branches = [*effect.branches, (1 - sum(p for p, _ in effect.branches), Together())]
    return [(p * q, c) for p, part in branches if p for q, c in outcomes(part, state, binding)]


def moves(problem, state):
    """For each applicable action, the probability of each successor."""
    above, found = problem.domain.supertypes, {}
    for schema in problem.domain.schemas:
        choices = [
            [name for name, (kind,) in problem.objects.items() if wanted in above[kind]]
            for _, (wanted,) in schema.parameters
        ]
        for arguments in product(*choices):
            binding = {v.name: a for v, a in zip(schema.parameters, arguments, strict=True)}
            if holds(schema.precondition, state, binding):
                successors = found[schema.name, arguments] = Counter()
                for probability, changes in outcomes(schema.effect, state, binding):
                    kept = state - {atom for atom, value in changes if not value}
                    successors[kept | {atom for atom, value in changes if value}] += probability
    return found


def shortest_way(problem, *, sure):
    """The fewest steps to the goal, with luck or, if `sure`, by actions of one outcome."""
    layer, seen, steps = {frozenset(problem.init)}, set(), 0
    while not any(holds(problem.goal, state, {}) for state in layer):
        assert layer, "there is no way to the goal"
        seen |= layer
        options = [after for state in layer for after in moves(problem, state).values()]
        layer = {s for after in options if len(after) == 1 or not sure for s in after} - seen
        steps += 1
    return steps


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("cosanostra", lambda n: 3 * n + 4),
        ("cosanostra-one-way", lambda n: n + 4),
        ("stack-blocks", lambda n: 2 * (n - 1)),
        ("unstack-blocks", lambda n: 2 * (n - 1)),
    ],
)
@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_safe_optimum_follows_its_formula(name, optimum, size):
    assert shortest_way(bundled(name, size), sure=True) == optimum(size)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_exploding_blocks_start_outside_a_goal_that_can_be_reached(size):
    for seed in range(8):
        assert shortest_way(bundled("exploding-blocks", size, seed), sure=False) > 0


def test_all_73_arrangements_of_four_blocks_are_equally_likely():
    random = Random(0)
    draws = (frozenset(map(tuple, random_towers("abcd", random))) for _ in range(7300))
    counts = Counter(draws).values()
    assert len(counts) == 73
    assert sum((count - 100) ** 2 / 100 for count in counts) < 115  # chi-squared, at 0.1%


@pytest.mark.parametrize("name", envs.NAMES)
def test_problems_differ_exactly_when_their_names_do(name):
    problems = [bundled(name, size, seed) for size in (6, 7) for seed in range(3)]
    names = {problem.name for problem in problems}
    assert len(names) == (6 if "blocks" in name else 2)
    assert len({(problem.init, problem.goal) for problem in problems}) == len(names)


@pytest.mark.parametrize("spec", ["exploding-blocks:200", "cosanostra:10000", "tireworld:100"])
def test_the_largest_sizes_are_within_the_limits_of_the_reader(spec):
    name, (size,) = envs.sizes(spec)
    assert bundled(name, size).init


@pytest.mark.parametrize(
    ("name", "size", "public_domain"),
    [
        ("exploding-blocks", 4, "ippc2008/ex-blocksworld/domain.pddl"),
        ("cosanostra", 2, "cosanostra/domain.pddl"),
        ("tireworld", 2, "little-thiebaux/triangle-tire.pddl"),
    ],
)
def test_declarations_and_dynamics_equal_the_public_ones(benchmarks, name, size, public_domain):
    ours = bundled(name, size)
    public_text = (benchmarks / public_domain).read_text()
    theirs = read_text(public_text, envs.problem_text(name, size)).problem()

    def declared(domain):
        signatures = {**domain.predicates, **{s.name: s.parameters for s in domain.schemas}}
        return domain.supertypes, {key: [v.types for v in vs] for key, vs in signatures.items()}

    assert declared(ours.domain) == declared(theirs.domain)
    random = Random(0)
    state = frozenset(ours.init)
    for _ in range(300):
        options = moves(ours, state)
        assert options == moves(theirs, state)
        successors = [after for successors in options.values() for after in successors]
        state = random.choice(successors if set(successors) - {state} else [frozenset(ours.init)])


@pytest.mark.parametrize("size", [1, 2, 5, 30, 95])
def test_cosanostra_equals_the_public_problem_of_its_size(benchmarks, size):
    folder = benchmarks / "cosanostra"
    public = read_files(folder / "domain.pddl", folder / f"cosanostra-n{size}.pddl").problem()
    ours = bundled("cosanostra", size)
    assert ours.objects == public.objects
    assert (set(ours.init), ours.goal) == (set(public.init), public.goal)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 10, 20, 50])
def test_tireworld_has_the_public_roads_spares_and_goal(benchmarks, size):
    folder = benchmarks / "little-thiebaux"
    file = folder / f"triangle-tire-{size if size > 5 else 'small'}.pddl"
    public = read_files(folder / "triangle-tire.pddl", file).problem(f"triangle-tire-{size}")
    ours = bundled("tireworld", size)
    assert (set(ours.init), ours.goal) == (set(public.init), And((public.goal,)))
