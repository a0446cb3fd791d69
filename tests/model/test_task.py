import pickle
import random

import pytest

import thts

DOMAIN = """(define (domain roads) (:requirements :adl :probabilistic-effects)
  (:types town) (:predicates (at ?t - town) (road ?a ?b - town) (sunny))
  (:action drive :parameters (?a ?b - town) :precondition (and (at ?a) (road ?a ?b))
    :effect (probabilistic 3/4 (and (not (at ?a)) (at ?b)))))"""
PROBLEM = """(define (problem trip) (:domain roads) (:objects a b c far - town)
  (:init (at a) (road a b) (road b c) (road c a)) (:goal (at c)))"""


@pytest.fixture
def task():
    return thts.loads(DOMAIN, PROBLEM)


def tiny(actions, init="", goal="(p)", objects="", **options):
    return thts.loads(
        f"""(define (domain d) (:requirements :adl :probabilistic-effects :rewards)
          (:predicates (p) (q ?x) (r ?x ?y ?z)) {actions})
        (define (problem e) (:domain d) (:objects {objects}) (:init {init}) (:goal {goal}))""",
        **options,
    )


def names(count):
    return " ".join(f"o{index}" for index in range(count))


def test_static_atoms_may_be_listed_or_left_out(task):
    roads = ["(road a b)", "(road b c)", "(road c a)"]
    assert task.state(["(at a)"]) == task.state(["(AT a)", *roads]) == task.initial_state
    assert sorted(task.atoms(task.initial_state)) == ["(at a)", *roads]
    assert task.atoms(task.initial_state, static=False) == ["(at a)"]


def test_states_and_actions_serve_as_keys(task):
    assert len({task.state(["(at a)"]), task.initial_state, task.state(["(at b)"])}) == 2
    (action,) = task.applicable(task.initial_state)
    assert (str(action), action.name, action.arguments) == ("(drive a b)", "drive", ("a", "b"))
    assert {action: 1}[task.action("(DRIVE a  b)")] == 1


@pytest.mark.parametrize(
    ("atoms", "named"),
    [
        (["(at far)"], r"\(at far\)"),
        (["(at a)", "(sunny)"], r"\(sunny\)"),
        (["(at a)", "(road a b)", "(road c a)"], r"\(road b c\)"),
    ],
)
def test_a_state_that_the_grounding_cannot_hold_is_refused_by_name(task, atoms, named):
    with pytest.raises(thts.InputError, match=named + ".*task.replace"):
        task.state(atoms)


@pytest.mark.parametrize("atom", ["(at nowhere)", "(att a)", "(at a b)", "(at a", "(at ?x)", 3])
def test_a_malformed_atom_is_refused(task, atom):
    with pytest.raises(thts.InputError):
        task.state([atom])


def test_a_list_of_atoms_is_not_taken_for_a_state(task):
    with pytest.raises(thts.InputError, match=r"task\.state"):
        task.is_goal(["(at a)"])


@pytest.mark.parametrize("action", ["(drive b c)", "(drive a far)", "(fly a b)", ""])
def test_an_inapplicable_or_unknown_action_is_refused(task, action):
    with pytest.raises(thts.InputError):
        task.successors(task.initial_state, action)
    with pytest.raises(thts.InputError):
        task.sample(task.initial_state, action, random.Random(0))


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("(driev a b)", 'Did you mean "drive"'),
        ("(drive a)", r"The form is \(drive \?a \?b\)"),
        ("(drive a fra)", 'Did you mean "far"'),
        ("(drive a far)", "can never hold"),
    ],
)
def test_an_unknown_action_is_explained(task, action, reason):
    with pytest.raises(thts.InputError, match=reason):
        task.action(action)


def test_a_goal_is_terminal(task):
    goal = task.state(["(at c)"])
    assert task.applicable(goal) == []
    with pytest.raises(thts.InputError, match="terminal"):
        task.successors(goal, "(drive c a)")


def test_sampling_takes_one_draw(task):
    used, fresh = random.Random(1), random.Random(1)
    task.sample(task.initial_state, "(drive a b)", used)
    fresh.random()
    assert used.random() == fresh.random()


def test_replace_changes_only_the_parts_given(task):
    moved = task.replace(init=["(at far)", "(road far c)"])
    assert list(map(str, moved.applicable(moved.initial_state))) == ["(drive far c)"]
    assert moved.is_goal(moved.state(["(at c)"]))
    nearer = task.replace(goal=["(at a)"])
    assert nearer.is_goal(nearer.initial_state)
    assert not task.is_goal(task.initial_state)


def test_replace_refuses_objects_that_leave_an_atom_without_its_own(task):
    with pytest.raises(thts.InputError):
        task.replace(objects={"a": "town"})


def test_states_and_actions_carry_over_to_a_task_that_numbers_them_differently(task):
    objects = dict.fromkeys(["aa", "far", "c", "b", "a"], "town")
    other = task.replace(objects=objects, goal="(at a)")
    (action,) = task.applicable(task.state(["(at b)"]))
    outcomes = other.successors(task.state(["(at b)"]), action)
    found = {other.atoms(after, static=False)[0]: p for p, after, _ in outcomes}
    assert found == {"(at c)": 0.75, "(at b)": 0.25}


def test_a_domain_makes_tasks_from_python_lists(tmp_path):
    (tmp_path / "domain.pddl").write_text(DOMAIN)
    task = thts.load_domain(tmp_path / "domain.pddl").task(
        objects={"x": "town", "y": "town"}, init=["(at x)", "(road x y)"], goal=["(at y)"]
    )
    assert thts.solve(task).value == pytest.approx(4 / 3)


def test_files_load_in_either_order(task, tmp_path):
    (tmp_path / "d.pddl").write_text(DOMAIN)
    (tmp_path / "p.pddl").write_text(PROBLEM)
    assert thts.load(tmp_path / "p.pddl", tmp_path / "d.pddl").initial_state == task.initial_state


def test_tasks_states_and_actions_survive_pickling(task):
    state = task.state(["(at b)"])
    (action,) = task.applicable(state)
    copy, copied_state, copied_action = pickle.loads(pickle.dumps((task, state, action)))
    assert copied_state == state
    assert hash(copied_state) == hash(state)
    assert copy.successors(copied_state, copied_action) == task.successors(state, action)


@pytest.mark.parametrize("count", [63, 64, 65, 127, 128, 200])
def test_states_span_several_words(task, count):
    towns = [f"t{index:03}" for index in range(count)]
    roads = [f"(road {towns[index]} {towns[index + 1]})" for index in range(count - 1)]
    long = task.replace(
        objects=dict.fromkeys(towns, "town"), init=["(at t000)", *roads], goal=f"(at {towns[-1]})"
    )
    for index, town in enumerate(towns[:-1]):
        state = long.state([f"(at {town})"])
        (action,) = long.applicable(state)
        following = {after for _, after, _ in long.successors(state, action)}
        assert following == {state, long.state([f"(at {towns[index + 1]})"])}
    assert thts.solve(long).value == pytest.approx((count - 1) * 4 / 3)


@pytest.mark.parametrize("init", ["", "(p)"])
def test_a_task_may_have_no_actions(init):
    task = tiny("", init)
    assert task.applicable(task.initial_state) == []
    assert task.is_goal(task.initial_state) == bool(init)
    assert thts.Planner(task).decide(task.initial_state).action is None
    assert thts.solve(task).goal_probability == bool(init)


def test_a_task_may_have_no_fluents():
    task = tiny("(:action wait :effect (and))")
    assert task.successors(task.initial_state, "(wait)") == [(1, task.initial_state, 1)]
    assert str(thts.Planner(task).decide(task.initial_state).action) == "(wait)"


def test_an_action_without_a_cost_is_free_where_another_has_one():
    task = tiny("(:action free :effect (p)) (:action dear :effect (decrease (reward) 2))")
    state = task.initial_state
    assert [task.successors(state, a)[0].cost for a in ("(free)", "(dear)")] == [0, 2]


def test_an_action_with_too_many_outcomes_to_list_can_be_sampled():
    toss = "(:action toss :effect (forall (?x) (probabilistic 0.5 (q ?x))))"
    task = tiny(toss, objects=names(70))
    with pytest.raises(thts.InputError, match=r"task\.sample"):
        task.successors(task.initial_state, "(toss)")
    after, _ = task.sample(task.initial_state, "(toss)", random.Random(0))
    assert 20 < len(task.atoms(after)) < 50


TOLL_ROAD = """(define (domain toll) (:predicates (at ?c) (road ?a ?b) (icy ?c))
  (:functions (toll ?c))
  (:action drive :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b) (not (icy ?a)))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (toll ?b)))))
(define (problem trip) (:domain toll) (:objects a b c)
  (:init (at a) (road a b) (road b c) (icy c) (= (toll b) 2) (= (toll c) 5)) (:goal (at c)))"""


def test_a_state_of_a_task_without_some_static_predicate_is_refused():
    task = thts.loads(TOLL_ROAD)
    thawed = task.replace(init=["(at a)", "(road a b)", "(road b c)"])
    with pytest.raises(thts.InputError, match=r"\(icy c\)"):
        task.applicable(thawed.initial_state)


def test_a_new_initial_state_keeps_the_cost_functions_that_it_does_not_mention():
    task = thts.loads(TOLL_ROAD)
    state = task.state(["(at b)"])
    for init, cost in ((state, 5), ([*task.atoms(state), "(= (toll c) 7)"], 7)):
        moved = task.replace(init=init)
        assert moved.successors(moved.initial_state, "(drive b c)")[0].cost == cost


def test_an_action_asked_for_by_a_wrong_number_or_type_is_refused(task):
    for index in (-1, task.operators.action_count, "0"):
        with pytest.raises(thts.InputError, match="numbered from 0"):
            task.action_at(index)
    with pytest.raises(thts.InputError, match="as text"):
        task.action(3)


def test_atoms_read_before_give_the_same_state_in_any_spelling(task):
    atoms = task.atoms(task.initial_state)
    for texts in (atoms, [atom.upper() for atom in atoms], [" ".join(atoms)], atoms + atoms):
        assert task.state(texts) == task.state(iter(texts)) == task.initial_state
