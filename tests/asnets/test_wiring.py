"""The network is wired on all that the reader takes."""

from pathlib import Path

import pytest

import thts
from asnets.signature import signature_of
from tests.asnets import oracle
from tests.asnets.support import assert_same_policy, random_prior

GRASP = (Path(__file__).parents[1] / "fixtures/measured-grasp.pddl").read_text()
GOAL = "(:goal (exists (?o - (either mug plate)) (and (wanted ?o) (held ?o))))"


@pytest.mark.parametrize(
    "text",
    [GRASP, GRASP.replace("decrease", "increase"), GRASP.replace(GOAL, "")],
    ids=["costs", "rewards", "no goal"],
)
def test_uncertain_starts_and_measured_probabilities_reach_the_network(text):
    task = thts.loads(text)
    prior = random_prior(task)
    states = [task.state(["(wet cup)", "(wanted dish)", *more]) for more in ([], ["(wanted cup)"])]
    assert_same_policy(
        prior.policy(task), lambda state: oracle.outputs(prior, task, state)[0], states
    )
    assert prior.policy(task)(states[0]) != prior.policy(task)(states[1])


def test_where_a_probability_comes_from_leaves_the_weights_fit():
    fixed = GRASP.replace("(p-grasp ?o)", "1/2")
    domains = [thts.loads(text).problem.domain for text in (GRASP, fixed)]
    assert domains[0] != domains[1]
    assert signature_of(domains[0]) == signature_of(domains[1])
