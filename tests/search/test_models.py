"""Planning in a user's own model."""

import itertools
import random
import weakref

import pytest
from pytest import approx

import thts
from tests.oracles.value_iteration import Table


class Listed:
    """From `moves[state][action]`, a list of (probability, state, reward)."""

    def __init__(self, moves):
        self.moves = moves

    def actions(self, state):
        return list(self.moves.get(state, ()))

    def outcomes(self, state, action):
        return self.moves[state][action]


class Sampled:
    def __init__(self, moves):
        self.actions, self._moves = Listed(moves).actions, moves

    def step(self, state, action, rng):
        rows = self._moves[state][action]
        return rng.choices(rows, [p for p, _, _ in rows])[0][1:]


# Daring is worth 0.3 * 10 two steps on. Only those who see past the first loss take it.
GAMBLE = {
    "start": {"settle": [(1, "end", 1)], "dare": [(1, "middle", -1)]},
    "middle": {"flee": [(1, "end", 0)], "roll": [(0.3, "end", 10), (0.7, "end", 0)]},
}


def scaled(moves, factor):
    return {
        state: {a: [(p, s, r * factor) for p, s, r in rows] for a, rows in actions.items()}
        for state, actions in moves.items()
    }


def random_moves(seed):
    rng = random.Random(seed)
    states, scale = range(rng.randint(2, 9)), rng.choice([0.01, 1, 1000])

    def rows():
        split = rng.choice([[1], [0.5, 0.5], [0.1, 0.2, 0.7]])
        return [(p, rng.choice(states), scale * rng.choice([0, 0, 1, -1, 5])) for p in split]

    return {s: {a: rows() for a in "abc"[: rng.randint(s == 0, 3)]} for s in states}


@pytest.mark.parametrize("seed", range(100))
def test_a_model_with_outcomes_converges_to_value_iteration(seed):
    moves = random_moves(seed)

    def explicit(state):
        table = {action: {} for action in moves[state]}
        for action, rows in moves[state].items():
            for p, after, reward in rows:
                table[action][after, -reward] = table[action].get((after, -reward), 0) + p
        return table

    values, _ = Table(list(moves), explicit, lambda _: False).discounted(0.9, 0)
    model = Listed(moves)
    model.reward_bounds = (-1000, 5000) if seed % 2 else None
    decision = thts.Planner(model, discount=0.9, trials=10**6, seed=0).decide(0)
    assert (decision.converged, decision.optimal) == (True, bool(seed % 2))
    assert decision.q_values[decision.action] == approx(values[0], rel=1e-6, abs=1e-4)


@pytest.mark.parametrize("kind", [Listed, Sampled])
@pytest.mark.parametrize("factor", [1e-4, 1, 1e6])
@pytest.mark.parametrize("merge", [False, True])
def test_auto_finds_the_better_action_at_any_scale(kind, factor, merge):
    planner = thts.Planner(kind(scaled(GAMBLE, factor)), merge=merge, trials=20_000, seed=0)
    decision = planner.decide("start")
    assert decision.action == "dare"
    assert decision.q_values["dare"] == approx(1.97 * factor, rel=0.2)


@pytest.mark.parametrize("kind", [Listed, Sampled])
@pytest.mark.parametrize(
    "algorithm",
    ["uct", "dp-uct", "uct-star", "simple-asnet", "ranked-asnet", "max-asnet", "stochastic-asnet"],
)
def test_every_preset_runs_on_a_model(kind, algorithm):
    settings = {"trials": 3000, "exploration": 10, "samples": 500, "seed": 0}
    planner = thts.Planner(kind(GAMBLE), algorithm=algorithm, prior=lambda _: [1, 2], **settings)
    assert planner.decide("start").action == "dare"


def test_a_terminal_state_has_no_action():
    decision = thts.Planner(Sampled(GAMBLE)).decide("end")
    assert (decision.action, decision.options) == (None, [])


def test_a_reward_far_beyond_those_seen_is_found():
    moves = {i: {"on": [(1, i + 1, 0)], "stay": [(1, i, 0.1)]} for i in range(30)}
    moves[30] = {"open": [(1, "end", 10**4)]}
    assert thts.Planner(Listed(moves), trials=10**5, seed=0).decide(0).action == "on"


class Noise:
    """No state ever comes twice."""

    def actions(self, state):
        return "ab"

    def step(self, state, action, rng):
        return rng.random(), rng.random() + (action == "b")


@pytest.mark.parametrize("size", [1, 8])
def test_outcomes_grow_with_each_visit(size):
    prior = thts.batched(lambda states: [[1, 1]] * len(states), size)
    planner = thts.Planner(Noise(), prior=prior, trials=500, trial_length=1, seed=0)
    decision = planner.decide(0)
    assert decision.action == "b"
    assert sum(decision.visits.values()) == 499
    assert decision.q_values["b"] == approx(1.5 + 0.99, abs=0.15)


def test_a_seed_repeats_a_run_and_leaves_the_global_generator_alone():
    before = random.getstate()
    first, second = (thts.Planner(Noise(), trials=50, seed=4).decide(0).options for _ in range(2))
    assert (first, random.getstate()) == (second, before)


def test_a_full_memory_lets_go_of_the_models_states():
    planner = thts.Planner(Noise(), trials=3000, trial_length=1, memory=1, seed=0)
    for state in range(5):
        assert planner.decide(state).action == "b"
    assert len(planner._runner._states.known) < 2000


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("when", [0, 3, 40])
def test_an_exception_arrives_with_its_traceback_and_the_planner_goes_on(error, merge, when):
    model, calls = Sampled(GAMBLE), itertools.count()
    step = model.step

    def brittle(*arguments):
        if next(calls) == when:
            raise error
        return step(*arguments)

    model.step = brittle
    planner = thts.Planner(model, merge=merge, trials=5000, seed=0)
    with pytest.raises(error) as caught:
        planner.decide("start")
    assert caught.traceback[-1].name == "brittle"
    assert planner.decide("start").action == "dare"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(0.5, "end", 0), (0.4, "end", 1)], "add up to 0.9, not 1"),
        ([(1.5, "end", 0), (-0.5, "end", 1)], "below 0"),
        ([(float("nan"), "end", 0)], "add up to nan"),
        ([(1, "end")], "triples"),
        ([(1, "end", float("inf"))], "finite number"),
        ([(1, "end", None)], "finite number"),
    ],
)
def test_a_bad_model_is_told_why(rows, message):
    with pytest.raises(thts.InputError, match=message):
        thts.Planner(Listed({"start": {"go": rows}})).decide("start")


def test_a_reward_outside_the_declared_bounds_is_refused():
    model = Listed(GAMBLE)
    model.reward_bounds = (-1, 5)
    with pytest.raises(thts.InputError, match="outside reward_bounds"):
        thts.Planner(model, trials=100).decide("start")


def test_a_state_that_cannot_be_hashed_is_refused():
    with pytest.raises(thts.InputError, match="hashable"):
        thts.Planner(Noise()).decide([0])


def test_waiting_is_worth_the_best_action_one_step_later():
    model = Listed({0: {"wait": [(1, 0, 0)], "go": [(1, "end", 1)]}})
    decision = thts.Planner(model, discount=0.9, trials=1000).decide(0)
    assert decision.q_values == approx({"wait": 0.9, "go": 1})


def test_a_dropped_planner_frees_its_graph_at_once():
    planner = thts.Planner(Noise(), trials=5)
    planner.decide(0)
    graph = weakref.ref(planner._runner._search.graph)
    del planner
    assert graph() is None
