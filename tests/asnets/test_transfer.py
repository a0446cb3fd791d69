"""A network serves every way of writing its domain, and no other domain."""

import re

import pytest

import asnets
import envs
import thts
from tests.asnets.support import VERSION_1, play, random_prior, states_with_a_choice
from thts.model.task import Action


def parsed(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0][0]


def written(tree):
    return tree if isinstance(tree, str) else f"({' '.join(map(written, tree))})"


def reordered(tree):
    """Reverses the actions and every list whose order means nothing."""
    if isinstance(tree, str) or not tree:
        return tree
    head, *rest = map(reordered, tree)
    if head == "define":
        actions = [part for part in rest if part[0] == ":action"]
        return [head, *(part for part in rest if part not in actions), *actions[::-1]]
    if head == "probabilistic":
        return [head, *(x for i in range(len(rest) - 2, -1, -2) for x in rest[i : i + 2])]
    return [head, *(rest[::-1] if head in ("and", ":predicates", ":init") else rest)]


def with_parameters_reversed(domain):
    def reverse(match):
        groups = re.findall(r"((?:\?\S+ )+)- (\S+)", match[1])
        typed = [f"{name} - {kind}" for names, kind in groups for name in names.split()]
        return f":parameters ({' '.join(typed[::-1])})"

    return re.sub(r":parameters \((.*?)\)", reverse, domain)


def with_variables_renamed(domain):
    names = sorted(set(re.findall(r"\?[\w-]+", domain)), reverse=True)
    return re.sub(r"\?[\w-]+", lambda match: f"?v{names.index(match[0])}", domain)


def with_costs(domain):
    tree = parsed(domain)
    for cost, action in enumerate(part for part in tree if part[0] == ":action"):
        condition = action[action.index(":precondition") + 1]
        action[-1] = ["and", action[-1], ["when", condition, f"(decrease (reward) {7 * cost})"]]
    return written(tree)


REWRITES = {
    "reordered": lambda domain: written(reordered(parsed(domain))),
    "upper case": str.upper,
    "renamed variables": with_variables_renamed,
    "permuted parameters": with_parameters_reversed,
    "other probabilities": lambda d: re.sub(r"\b(\d+/\d+|0\.\d+)\b", "0.25", d),
    "other costs": with_costs,
}


def assert_same_probabilities(prior, task, other, argument_step=1):
    policy, other_policy = prior.policy(task), prior.policy(other)
    for state in states_with_a_choice(task, 30):
        found = other_policy(other.state(task.atoms(state)))
        found = {Action(a.name, a.arguments[::argument_step], 0): p for a, p in found.items()}
        assert found == pytest.approx(policy(state), abs=1e-5), state


@pytest.mark.parametrize("features", ["relaxed-plan", "lm-cut"])
@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.parametrize(
    ("name", "size"), [("cosanostra", 3), ("tireworld", 3), ("exploding-blocks", 5)]
)
def test_a_rewritten_domain_gives_the_same_probabilities(tmp_path, name, size, rewrite, features):
    domain, problem = envs.domain_text(name), envs.problem_text(name, size)
    rewritten = REWRITES[rewrite](domain)
    assert parsed(rewritten) != parsed(domain)
    task, other = thts.loads(domain, problem), thts.loads(rewritten, problem)
    random_prior(task, features).save(tmp_path / "network")
    step = -1 if rewrite == "permuted parameters" else 1
    assert_same_probabilities(asnets.load(tmp_path / "network"), task, other, step)


@pytest.mark.parametrize("features", ["relaxed-plan", "lm-cut"])
def test_a_reordered_problem_gives_the_same_probabilities(features):
    domain, problem = envs.domain_text("tireworld"), envs.problem_text("tireworld", 3)
    task = thts.loads(domain, problem)
    other = thts.loads(domain, written(reordered(parsed(problem))))
    other = other.replace(objects=dict.fromkeys(reversed(task.problem.objects), "location"))
    assert_same_probabilities(random_prior(task, features), task, other)


def test_parameters_that_differ_only_in_type_may_be_permuted():
    text = """
    (define (domain workshop) (:requirements :typing) (:types bolt nut)
      (:predicates (loose ?x))
      (:action join :parameters (?b - bolt ?n - nut)
        :precondition (and (loose ?b) (loose ?n)) :effect (and (not (loose ?b)) (not (loose ?n)))))
    (define (problem few) (:domain workshop) (:objects b1 b2 - bolt n1 n2 - nut)
      (:init (loose b1) (loose b2) (loose n1) (loose n2)) (:goal (not (loose b1))))
    """
    task, other = thts.loads(text), thts.loads(with_parameters_reversed(text))
    assert_same_probabilities(random_prior(task), task, other, argument_step=-1)


@pytest.mark.parametrize("puncture", ["0", "1"])
def test_a_probability_may_become_zero_or_one(puncture):
    domain = envs.domain_text("tireworld").replace("1/2", puncture)
    task = thts.loads(domain, envs.problem_text("tireworld", 1))
    policy = random_prior(envs.load("tireworld:1")).policy(task)
    assert sum(policy(task.initial_state).values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("spec", "files"),
    [
        ("cosanostra:2", ["cosanostra/domain.pddl", "cosanostra/cosanostra-n3.pddl"]),
        ("tireworld:1", ["little-thiebaux/triangle-tire.pddl", "little-thiebaux/*-10.pddl"]),
        ("exploding-blocks:3", ["ippc2008/ex-blocksworld/d*", "ippc2008/ex-blocksworld/p01*"]),
    ],
)
def test_a_network_moves_between_bundled_and_public_domains(benchmarks, spec, files):
    public = thts.load(*(next(benchmarks.glob(file)) for file in files), unit_costs=True)
    ours = thts.loads(
        envs.domain_text(spec.partition(":")[0]), envs.problem_text(spec.partition(":")[0], 3)
    ).replace(
        objects={name: types[0] for name, types in public.problem.objects.items()},
        init=map(str, public.problem.init),
        goal=[
            str(part.atom) for part in getattr(public.problem.goal, "parts", [public.problem.goal])
        ],
    )
    assert_same_probabilities(random_prior(envs.load(spec)), ours, public)
    assert_same_probabilities(random_prior(public), public, ours)


def test_a_network_trained_on_bundled_problems_is_optimal_on_a_public_one(benchmarks):
    folder = benchmarks / "cosanostra"
    task = thts.load(folder / "domain.pddl", folder / "cosanostra-n30.pddl")
    rounds = play(task, 2, prior=asnets.load(VERSION_1), algorithm="policy")
    assert [(result.goal, result.cost) for result in rounds] == [(True, 94)] * 2


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("changetire", "mend", 'adds the action "mend".*lacks the action "changetire"'),
        ("(?place - location)", "(?place ?b - location)", '"changetire" has 2 parameters, not 1'),
        (" (not (spare-in ?place))", "", r'"changetire" lacks \(spare-in \?0\) as negated effect'),
        ("(road ?here ?there))", "(road ?there ?here))", r'"move-car" lacks'),
        ("(and (vehicle-at ?there)", "(and (vehicle-at ?there) (spare-in ?here)", "adds .spare-in"),
    ],
)
def test_a_changed_domain_is_refused_with_the_difference(old, new, difference):
    domain = envs.domain_text("tireworld")
    assert old in domain
    task = thts.loads(domain.replace(old, new), envs.problem_text("tireworld", 1))
    with pytest.raises(thts.InputError, match=difference):
        thts.Planner(task, prior=random_prior(envs.load("tireworld:1")))


def test_another_domain_is_refused_with_both_names():
    with pytest.raises(thts.InputError, match=r'"cosanostra".*"triangle-tire".*"changetire"'):
        asnets.load(VERSION_1).policy(envs.load("tireworld:1"))
