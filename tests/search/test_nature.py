import random
from pathlib import Path
from statistics import fmean, pstdev

import pytest
from pytest import approx

import envs
import thts
from tests.oracles.maps import TablePrior, map_task
from thts.adversary import RandomNature
from thts.search.presets import PRESETS

FIXTURES = Path(__file__).parents[1] / "fixtures"


def fixture(name):
    return thts.load(FIXTURES / f"{name}.pddl")


def test_the_interval_files_give_their_stated_values():
    wall = fixture("interval")
    for nature, value, action in (("worst", 2, "steady"), ("best", 1 / 0.9, "rush")):
        solution = thts.solve(wall, dead_end_penalty=500, nature=nature)
        assert (solution.value, solution.action(wall.initial_state).name) == (approx(value), action)
    assert thts.solve(fixture("interval-product"), dead_end_penalty=500).value == approx(3.125)


@pytest.mark.parametrize("algorithm", [name for name in PRESETS if name != "policy"])
@pytest.mark.parametrize(("nature", "action"), [("worst", "known"), ("nominal", "vague")])
def test_every_preset_plans_for_the_nature_in_force(algorithm, nature, action):
    task = map_task(
        vague=("start", 1, "ford"),
        known=("start", 1, "bridge"),
        wade=("ford", 1, {"goal": "(0.6 1)", "pit": "(0 0.4)"}),
        walk=("bridge", 1, {"goal": "(0.68 0.72)", "pit": "(0.28 0.32)"}),
    )
    settings = {"algorithm": algorithm, "nature": nature, "exploration": 300, "seed": 0}
    planner = thts.Planner(task, prior=TablePrior(), trials=3000, **settings)
    assert planner.decide(task.initial_state).action.name == action
    assert (planner.settings.outcome_selection == "adversarial") == (nature == "worst")


def test_a_tree_finds_the_outcome_that_nature_first_rules_out():
    task = map_task(
        flip=("start", 1, {"long": "(0 1)", "trap": "(0 1)"}),
        walk=("long", 9, "goal"),
        lure=("trap", 1, "edge"),
        fall=("edge", 1, {"goal": 0.5, "pit": 0.5}),
    )
    planner = thts.Planner(task, algorithm="uct-star", trials=500, seed=0)
    (q,) = planner.decide(task.initial_state).q_values.values()
    assert q == approx(3 + 250)


def test_nature_can_keep_the_agent_in_a_cycle_for_ever():
    task = map_task(
        out=("start", 0, "far"),
        back=("far", 0, {"start": "(0.5 1)", "goal": "(0 0.5)"}),
        leap=("start", 1, {"goal": 0.3, "pit": 0.7}),
    )
    assert thts.solve(task).goal_probability == approx(0.3)
    assert thts.solve(task, nature="best").goal_probability == approx(1)


@pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")
def test_rounding_opens_no_way_that_nature_can_bar():
    task = map_task(
        go=("start", 1, {"start": "(0.1 0.7)", "far": "(0.1 0.3)", "goal": "(0 0.1)"}),
        back=("far", 1, "start"),
    )
    assert thts.solve(task).goal_probability_bounds == (0, 0)


def test_where_the_worst_case_is_lost_the_planner_still_tries():
    task = map_task(
        idle=("start", 1, "start"),
        leap=("start", 1, {"goal": "(0 0.2)", "pit": "(0.8 1)"}),
        knock=("start", 5, {"goal": "(0 0.5)", "start": "(0.5 1)"}),
    )
    planner = thts.Planner(task, seed=0)
    decision = planner.decide(task.initial_state)
    assert (decision.action.name, decision.dead_end) == ("knock", False)
    assert decision.guaranteed_goal_probability == 0
    assert thts.play(planner, nature="fixed", seed=0).goal
    assert thts.play(planner, seed=0, step_limit=50).ending == "step limit"


def test_a_small_risk_counts_before_a_large_cost():
    task = map_task(
        go=("start", 1, {"dear": "(0 1)", "risky": "(0 1)"}),
        pay=("dear", 100, "goal"),
        dash=("risky", 1, {"goal": 0.9999, "pit": 0.0001}),
    )
    decision = thts.Planner(task, seed=0).decide(task.initial_state)
    assert decision.guaranteed_goal_probability == approx(0.9999)
    assert decision.q_values[decision.action] == approx(2)


def switches(count):
    """The goal is any switch on."""
    return thts.loads(
        """(define (domain d) (:predicates (on ?x) (done))
          (:action safe :precondition (not (done))
            :effect (and (done) (probabilistic 0.45 (forall (?x) (on ?x)))))
          (:action go :precondition (not (done))
            :effect (and (done) (forall (?x) (imprecise (0.001 0.099) (on ?x))))))""",
        f"""(define (problem p) (:domain d) (:objects {" ".join(f"o{n}" for n in range(count))})
          (:goal (exists (?x) (on ?x))))""",
    )


def test_very_many_effects_are_sampled_on_the_safe_side():
    task = switches(40)
    decision = thts.Planner(task, trials=50, seed=0).decide(task.initial_state)
    assert (decision.action.name, decision.optimal) == ("safe", False)
    nominal = thts.Planner(task, trials=50, seed=0, nature="nominal")
    assert nominal.decide(task.initial_state).action.name == "go"


def test_past_the_exact_limit_the_value_is_a_safe_bound():
    flips = " ".join(f"(imprecise (0.3 0.7) (x{n}))" for n in range(12))
    task = thts.loads(
        f"""(define (domain d) (:predicates (done) {" ".join(f"(x{n})" for n in range(12))})
          (:action go :precondition (not (done)) :effect (and (done) {flips})))
        (define (problem p) (:domain d)
          (:goal (or (and (x0) (not (x1))) (and (x1) (not (x0))))))"""
    )
    solution = thts.solve(task)
    assert (solution.stopped_by, solution.goal_probability) == ("bound", approx(0.3))


def test_the_adversary_answers_very_many_effects_within_their_bounds():
    task, rng = switches(40), random.Random(0)
    adversary = thts.Adversary(task, trials=10)
    wins = [task.is_goal(adversary.sample(task.initial_state, "(go)", rng)[0]) for _ in range(60)]
    assert fmean(wins) < 0.2


def test_the_adversary_finds_every_worst_bound_among_sampled_rewards():
    task = thts.loads(
        """(define (domain d) (:requirements :adl :rewards) (:predicates (on ?x))
          (:action wait :effect (forall (?x) (and (when (on ?x) (increase (reward) 1))
            (not (on ?x)) (imprecise (0.1 0.9) (on ?x))))))""",
        f"(define (problem p) (:domain d) (:objects {' '.join(f'o{n}' for n in range(11))}))",
    )
    successors = thts.Adversary(task).successors(task.initial_state, "(wait)")
    assert sum(s.probability * len(task.atoms(s.state)) for s in successors) == approx(1.1)


def test_choice_trees_survive_reclaiming():
    task = envs.load("exploding-blocks:7", 1, widen=0.05)
    roomy = thts.solve(task, dead_end_penalty=50)
    planner = thts.Planner(task, dead_end_penalty=50, heuristic="h-max", trials=50, seed=0)
    planner.decide(task.initial_state)
    planner._runner._reclaim(float("inf"), resample=False)
    decision = planner.decide(task.initial_state, trials=10**6)
    assert min(decision.q_values.values()) == approx(roomy.value)


def test_the_robust_planner_keeps_its_promise_and_the_nominal_one_does_worse():
    task = envs.load("rivers:9")
    adversary, won, promised = thts.Adversary(task), {}, {}
    for nature in ("worst", "nominal"):
        planner = thts.Planner(task, nature=nature, trials=1000, seed=0)
        promised[nature] = planner.decide(task.initial_state).guaranteed_goal_probability
        won[nature] = fmean(thts.play(planner, seed=n, nature=adversary).goal for n in range(1000))
    assert promised["worst"] == approx(0.9**6 * 0.97**3)
    assert won == approx({"worst": promised["worst"], "nominal": 0.83**6 * 0.97**3}, abs=0.045)


def test_the_adversary_gives_the_multilinear_worst_case():
    task = fixture("interval-product")
    successors = thts.Adversary(task).successors(task.initial_state, "(shake)")
    assert sum(s.probability for s in successors if task.is_goal(s.state)) == approx(0.32)


def test_a_random_nature_keeps_one_draw_for_a_round():
    task = map_task(knock=("start", 1, {"goal": "(0.1 0.9)"}))
    nature, rng, rates = RandomNature(task), random.Random(0), []
    for _ in range(60):
        state = nature.sample_initial(rng)
        rates.append(
            fmean(task.is_goal(nature.sample(state, "(knock)", rng)[0]) for _ in range(150))
        )
    assert 0.03 < min(rates) < 0.25 and 0.75 < max(rates) < 0.97
    assert pstdev(rates) == approx(0.8 / 12**0.5, abs=0.05)


def test_another_task_can_be_the_nature():
    task = envs.load("rivers:3")
    truth = task.replace(probabilities={"bridge-risk": 0.999})
    planner = thts.Planner(task, seed=0)
    assert not any(thts.play(planner, seed=seed, nature=truth).goal for seed in range(20))
    with pytest.raises(thts.InputError, match='Did you mean "adversarial"'):
        thts.play(planner, nature="adversary")


class Wall:
    reward_bounds = (-1, 0)

    def __init__(self, rush=(0.4, 0.9)):
        self.odds = {"rush": rush, "steady": (0.5, 0.6)}

    def actions(self, state):
        return list(self.odds) if state == "foot" else []

    def outcomes(self, state, action):
        return [(self.odds[action], "top", -1), ((0, 1), "foot", -1)]


@pytest.mark.parametrize(
    ("nature", "action", "chance"),
    [("worst", "steady", 0.5), ("best", "rush", 0.9), ("nominal", "rush", 0.65)],
)
def test_a_models_outcomes_can_have_intervals(nature, action, chance):
    decision = thts.Planner(Wall(), nature=nature, discount=0.9, seed=0).decide("foot")
    assert (decision.action, decision.optimal) == (action, True)
    assert decision.q_values[action] == approx(-1 / (1 - 0.9 * (1 - chance)))


@pytest.mark.parametrize("rush", [(0.9, 0.4), (0.5, 1.2), (0.1, 0.2, 0.3), ("a", "b")])
def test_a_models_bad_interval_is_refused(rush):
    with pytest.raises(thts.InputError, match=r"outcomes\('foot', 'rush'\)"):
        thts.Planner(Wall(rush)).decide("foot")


def test_the_adversary_lists_its_own_probabilities_for_nine_effects():
    task = switches(9)
    successors = thts.Adversary(task).successors(task.initial_state, "(go)")
    assert sum(s.probability for s in successors if not task.is_goal(s.state)) == approx(0.999**9)


def test_a_models_bounds_may_miss_one_by_single_precision():
    class Rounded(Wall):
        def outcomes(self, state, action):
            return [((0.2, 0.5), "top", -1), ((0.2, 0.4999999), "foot", -1)]

    decision = thts.Planner(Rounded(), discount=0.9, seed=0).decide("foot")
    assert decision.q_values["rush"] == approx(-1 / (1 - 0.9 * 0.5))
