"""The limit on ground size, and the large problems that stay within it."""

import random

import pytest

import thts

pytestmark = pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")


def load(actions, count=10, goal="(p)", **options):
    """Every object is a `q`, and `link` joins them in a ring."""
    objects = [f"o{index}" for index in range(count)]
    init = [f"(q o{i}) (link o{i} o{(i + 1) % count})" for i in range(count)]
    return thts.loads(
        f"""(define (domain d) (:predicates (p) (q ?x) (link ?x ?y) (r ?x ?y ?z) (s ?x ?y ?z))
          {actions})
        (define (problem e) (:domain d) (:objects {" ".join(objects)})
          (:init {" ".join(init)}) (:goal {goal}))""",
        **options,
    )


@pytest.mark.parametrize(
    "action",
    [
        ":parameters (?x ?y ?z) :effect (r ?x ?y ?z)",
        ":parameters (?x ?y ?z) :precondition (and (q ?x) (q ?y) (q ?z)) :effect (p)",
        ":parameters (?x ?y ?z) :precondition (not (s ?x ?y ?z)) :effect (p)",
        ":effect (forall (?x ?y ?z) (not (r ?x ?y ?z)))",
        ":effect (forall (?x ?y ?z) (when (q ?z) (not (r ?x ?y ?z))))",
        ":precondition (forall (?x ?y ?z) (q ?z)) :effect (p)",
    ],
)
def test_the_size_limit_names_the_schema(action):
    actions = f"(:action small :effect (p)) (:action big {action})"
    assert load(actions, size_limit=1000).operators.action_count > 1
    with pytest.raises(thts.InputError, match=r'"big" needs more than 999.*size_limit'):
        load(actions, size_limit=999)


def test_the_size_limit_names_the_goal():
    with pytest.raises(thts.InputError, match='":goal" needs more'):
        load("", goal="(forall (?x ?y ?z) (q ?z))", size_limit=999)


@pytest.mark.parametrize("effect", ["(r ?x ?y ?z) (s ?x ?y ?z)", "(not (q ?x)) " * 12])
def test_a_schema_within_the_limit_cannot_fill_memory_with_its_effects(effect):
    action = f"(:action big :parameters (?x ?y ?z) :effect (and {effect}))"
    assert load(action, size_limit=2000).operators.action_count == 1000
    with pytest.raises(thts.InputError, match=r'in all, and "big" has the most.*size_limit'):
        load(action, size_limit=1000)


@pytest.mark.parametrize("limit", [0, -1, "many", None, float("nan")])
def test_a_limit_that_is_no_positive_number_is_refused(limit):
    with pytest.raises(thts.InputError, match="size limit must be"):
        load("", size_limit=limit)


@pytest.mark.parametrize(
    "body",
    [
        ":precondition (exists (?y) (and (link ?x ?y) (q ?y))) :effect (not (q ?x))",
        ":precondition (forall (?y) (imply (link ?x ?y) (q ?y))) :effect (not (q ?x))",
        ":effect (forall (?y ?z) (when (and (link ?x ?y) (link ?y ?z)) (not (q ?z))))",
    ],
)
def test_a_quantifier_counts_only_the_instances_that_can_matter(body):
    task = load(f"(:action act :parameters (?x) {body})", count=100, size_limit=300)
    after, _ = task.sample(task.initial_state, "(act o0)", random.Random(0))
    assert len(task.atoms(after, static=False)) == 99


def test_the_competition_problems_load_and_can_be_walked_or_are_refused_by_schema(benchmarks):
    refused, rng = {}, random.Random(0)
    files = sorted(benchmarks.glob("ippc2008/*/p[0-9][0-9]*"))
    for file in files:
        try:
            task = thts.load(*file.parent.glob("domain.pddl"), file)
        except thts.InputError as error:
            refused[file.parent.name, file.name[:3]] = str(error).split('"')[1]
            continue
        state = task.sample_initial(rng)
        for _ in range(3):
            if actions := task.applicable(state):
                state, cost = task.sample(state, rng.choice(actions), rng)
                assert cost >= 0 or task.discounted
    assert len(files) == 130
    assert refused == {
        ("rectangle-tireworld", "p15"): "ghostteleport",
        ("sysAdmin-SLP", "p15"): "reboot",
    }
