import itertools
import pickle
import random
import re

import numpy as np
import pytest

import envs
import thts
from thts import Change, Context, Operator

NOTHING = [Change(1)]


def tireworld():
    moved = {"add": "(vehicle-at ?there)", "delete": ["(vehicle-at ?here)"]}
    punctured = moved | {"delete": ["(vehicle-at ?here)", "(not-flattire)"]}
    move = Operator(
        "move-car",
        [Context([], [Change(0.5, **punctured), Change(0.5, **moved)])],
        parameters={"?here": "location", "?there": "location"},
        precondition=["(not-flattire)", "(vehicle-at ?here)", "(road ?here ?there)"],
    )
    change = Operator(
        "changetire",
        [Context([], [Change(1, add="(not-flattire)", delete="(spare-in ?place)")])],
        parameters={"?place": "location"},
        precondition="(vehicle-at ?place) (spare-in ?place)",
    )
    read = envs.load("tireworld:2")
    built = thts.build_domain([move, change]).task(
        objects=dict.fromkeys(read.problem.objects, "location"),
        init=read.atoms(read.initial_state),
        goal="(vehicle-at l-1-5)",
    )
    return built, read


def build(conditions, **keywords):
    contexts = [Context(condition, NOTHING) for condition in conditions]
    return thts.build_domain([Operator("act", contexts, **keywords)])


def test_operators_give_the_task_that_ppddl_gives():
    built, read = tireworld()
    assert len(built.operators.kind) == len(read.operators.kind)
    assert thts.solve(built).value == pytest.approx(thts.solve(read).value)
    starts = [thts.estimate(task, [task.initial_state], "h-ff") for task in (built, read)]
    assert starts[0] == starts[1]
    assert thts.play(thts.Planner(built, trials=500, seed=0), seed=0).goal
    ours, theirs = (envs.PPDDLEnv(task) for task in (pickle.loads(pickle.dumps(built)), read))
    assert ours.reset(seed=0)[0].tolist() == theirs.reset(seed=0)[0].tolist()


def test_the_context_picks_the_distribution_and_costs_add_up():
    thirds = [Change(1 / 3, add="(at den)", cost=2), Change(np.float32(2 / 3), delete="lit")]
    contexts = [Context("lit", thirds), Context("(not lit)", [Change(1, add="lit", delete="lit")])]
    domain = thts.build_domain([Operator("Go", contexts, cost=3)], constants={"den": "room"})
    task = domain.task(objects={"den": "room"}, goal="(at den)")

    def outcomes(atoms):
        found = task.successors(task.state(atoms), "(go)")
        return [(round(p, 4), task.atoms(state), cost) for p, state, cost in found]

    assert outcomes([]) == [(1, ["(lit)"], 3)]
    assert outcomes(["(lit)"]) == [(0.3333, ["(at den)", "(lit)"], 5), (0.6667, [], 3)]


def test_a_negative_cost_makes_a_reward_problem():
    earn = Operator("earn", [Context([], NOTHING)], cost=-2)
    env = envs.PPDDLEnv(thts.build_domain([earn]).task(goal=None))
    env.reset()
    assert env.task.discounted and env.step(0)[1] == 2


def test_refusals_agree_with_a_truth_table_and_show_a_real_fault():
    rng, refused = random.Random(0), 0
    states = [dict(zip("abc", row, strict=True)) for row in itertools.product((0, 1), repeat=3)]

    def written(rows):
        terms = (" ".join(f"({x})" if r[x] else f"(not ({x}))" for x in r) for r in rows)
        return f"(or {' '.join(f'(and {term})' for term in terms)})"

    for _ in range(150):
        allowed, *contexts = (rng.sample(states, size) for size in (2, 4, 3))
        counts = [(state, sum(state in rows for rows in contexts)) for state in allowed]
        try:
            build(map(written, contexts), precondition=written(allowed))
        except thts.InputError as error:
            refused += 1
            shown = {x: not no for no, x in re.findall(r"(\(not )?\(([abc])\)", str(error))}
            assert (shown, 2 if "overlap" in str(error) else 0) in counts
        else:
            assert all(count == 1 for _, count in counts)
    assert 0 < refused < 150


def test_equal_parameters_are_one_object():
    contexts = ["(p ?x)", "(not (p ?y))"]
    assert build(contexts, parameters=["?x", "?y"], precondition="(= ?x ?y)").definition.schemas
    with pytest.raises(thts.InputError, match=r"overlap: .* \(p \?x\) \(not \(p \?y\)\)"):
        build(contexts, parameters=["?x", "?y"], precondition="(not (= ?x ?y))")


@pytest.mark.parametrize(
    ("contexts", "keywords", "message"),
    [
        ([Context("(dry)", NOTHING)], {}, "gap: none holds in a state with (not (dry))"),
        ([Context([], NOTHING)] * 2, {}, "both hold in every state"),
        ([Context([], [Change(0.9)])], {}, "add up to 0.9, not 1. For no change, add Change(0.1)"),
        ([Context([], [Change(0.6)] * 2)], {}, "add up to 1.2, not 1"),
        ([Context([], [Change(-1), Change(2)])], {}, "below 0"),
        ([Context([], [Change(float("nan"))])], {}, "finite number"),
        ([Context([], [(1, "(p)")])], {}, "one or more thts.Change"),
        ([Context([], [Change(1, add="(p ?x)")])], {}, 'Unknown variable "?x"'),
        ([Context([], [Change(1, add="(p x)")])], {"parameters": ["?x"]}, 'write "?x"'),
        ([Context([], [Change(1, add="(p)", delete="(p a)")])], {}, "takes 0 arguments"),
        ([Context([], [Change(1, add="(not (p))")])], {}, "not allowed"),
        ([Context("(exists (?x) (p ?x))", NOTHING)], {}, "Write it in PPDDL"),
        ([Context([], NOTHING)], {"cost": "1"}, "finite number"),
        ([Context([], NOTHING)], {"parameters": "?x"}, "list of names"),
        (NOTHING, {}, "one or more thts.Context"),
    ],
)
def test_a_mistake_names_its_operator(contexts, keywords, message):
    with pytest.raises(thts.InputError, match=re.escape(message)) as raised:
        thts.build_domain([Operator("grasp", contexts, **keywords)])
    assert '"grasp"' in str(raised.value)
