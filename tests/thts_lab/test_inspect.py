import pytest

SHOP = """
(define (domain shop) (:predicates (whole ?x) (sold ?x) (cheap ?x) (rainy))
  (:action wait :effect (probabilistic 1/2 (rainy) 1/2 (not (rainy))))
  (:action sell :parameters (?x) :precondition (and (whole ?x) (not (sold ?x)))
    :effect (and (decrease (reward) 2)
      (when (rainy) (probabilistic 1/4 (not (whole ?x)) 1/2 (sold ?x))))))
(define (problem day) (:domain shop) (:objects 007 null)
  (:init (whole 007) (whole null) (cheap null) (probabilistic 1/3 (rainy)))
  (:goal (and (sold 007) (sold null))) (:goal-reward 50))
"""
FARM = f"""
(define (domain farm) (:predicates (ripe ?x))
  (:action wait :effect (forall (?x) (and (when (ripe ?x) (increase (reward) 1))
    (probabilistic 0.3 (ripe ?x) 0.1 (not (ripe ?x)))))))
(define (problem field) (:domain farm) (:objects {" ".join(f"o{i}" for i in range(40))}))
"""


@pytest.fixture
def inspect(command, folder):
    def run(text, *words):
        (folder / "file.pddl").write_text(text)
        return command("inspect file.pddl", *words)

    return run


def lines(result):
    assert result.status == 0, result.err
    return {" ".join(line.split()) for line in result.out.splitlines()}


def test_json_gives_sizes_objective_and_hints(inspect):
    report = inspect(SHOP, "--json").json()
    sizes = "objects", "atoms", "static_atoms", "actions", "initial_states", "applicable_at_start"
    assert [report[key] for key in sizes] == [2, 5, 1, 3, 2, 3]
    assert report["actions_by_schema"] == {"sell": 2, "wait": 1}
    assert report["objective"].startswith("highest goal probability")
    assert (report["goal_reward"], report["step_cost_bounds"]) == (0, [0, 2])
    hints = report["dead_ends"]
    assert not hints["goal_unreachable"]
    assert 0 < hints["lost_walks"] < hints["walks"]
    assert hints["never_restored"] == {"whole": ["(whole 007)", "(whole null)"]}
    assert hints["never_undone"] == {"sold": ["(sold 007)", "(sold null)"]}


def test_the_text_names_the_objective_and_what_is_known_of_dead_ends(inspect, command):
    assert {
        "Objective highest discounted reward, with discount 0.99",
        "Reward of a step between 0 and 40",
        "Goal none",
        "Dead ends none found in 16 random walks of up to 50 steps",
    } <= lines(inspect(FARM))
    assert {"Cost of a step 1", "Initial states 1"} <= lines(command("inspect cosanostra:2"))
    hopeless = lines(inspect(SHOP.replace("(whole 007) ", "")))
    assert "Dead ends the initial state is one: it has no way to the goal" in hopeless


def test_an_action_is_shown_as_its_tree_of_contexts(inspect):
    assert inspect(SHOP, "--action", "(SELL 007)").out.splitlines() == [
        "(sell 007)",
        "Precondition: (and (whole 007) (not (sold 007)))",
        "if (rainy)",
        "  0.5   add (sold 007); cost 2",
        "  0.25  delete (whole 007); cost 2",
        "  0.25  cost 2",
        "if (not (rainy))",
        "  1  cost 2",
    ]


def test_json_gives_the_tree_and_keeps_names_as_text(inspect):
    action = inspect(SHOP, "--action", "(sell 007)", "--json").json()["action"]
    assert action["arguments"] == ["007"]
    assert action["contexts"]["atom"] == "(rainy)"
    only = {"probability": 1, "add": [], "delete": [], "cost": 2}
    assert action["contexts"]["false"] == {"outcomes": [only]}


def test_a_tree_past_the_limit_gives_way_to_the_factored_form(inspect):
    assert {
        "if (ripe o39): reward 1",
        "at most one of:",
        "with probability 0.3: add (ripe o39)",
        "with probability 0.1: delete (ripe o39)",
    } <= lines(inspect(FARM, "--action", "wait"))
    action = inspect(FARM, "--action", "wait", "--json").json()["action"]
    assert action["contexts"] is None
    assert len(action["effect"]["choices"]) == len(action["effect"]["parts"]) == 40


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cosanostra:1-2"], "one problem at a time"),
        (["cosanostra:1", "--action", "(pay-operater b0)"], 'Did you mean "pay-operator"'),
        (["cosanostra:1", "--action", ""], "The actions are"),
        (["cosanostra:9", "--size-limit", "3"], "Raise the limit"),
    ],
)
def test_bad_input_gets_one_message(command, words, message):
    status, out, err = command("inspect", *words)
    assert (status, out, err.count("Error")) == (2, "", 1)
    assert message in err
