"""The path that a GPU takes. Without one it runs on torch's CPU, and on tensors with no data."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

import asnets
import envs
import thts
from asnets import torch_evaluator
from asnets.lessons import Lessons, _Example
from asnets.module import TorchWiring
from asnets.wiring import wire
from tests.asnets.support import random_prior, states_with_a_choice
from thts.search.prior import CompiledPrior

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU)]
META = torch.device("meta")


@pytest.fixture(scope="module")
def task():
    return envs.load("exploding-blocks:9")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("features", ["relaxed-plan", "lm-cut"])
def test_batches_of_any_size_give_the_compiled_networks_answers(task, features, device):
    prior, states = random_prior(task, features), states_with_a_choice(task, 21)
    policy, chance, bound = (
        prior.policy(task),
        prior.goal_probability(task),
        prior.bind(task, device),
    )
    for batch in (states, states[3:20], states[5:8], states[:1]):
        rows, risks = bound.evaluate(np.array([task.words_of(state) for state in batch]))
        for state, row, risk in zip(batch, rows, risks, strict=True):
            expected = policy(state)
            assert {a: row[a.index] for a in expected} == pytest.approx(expected, abs=1e-5)
            assert (np.exp(-risk) if risk else 0) == pytest.approx(chance(state), abs=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_a_seeded_search_on_a_device_repeats(task, device):
    settings = {"algorithm": "simple-asnet", "trials": 600, "seed": 0, "device": device}
    planners = (thts.Planner(task, prior=random_prior(task), **settings) for _ in range(2))
    first, second = (planner.decide(task.initial_state) for planner in planners)
    assert (first.visits, first.q_values) == (second.visits, second.q_values)


@pytest.mark.parametrize("device", ["auto", pytest.param("cuda", marks=NO_GPU)])
def test_training_takes_a_device(device):
    small = envs.load("cosanostra:1")
    prior = asnets.train(small, device=device, max_epochs=4, progress=False)
    assert thts.play(thts.Planner(small, prior=prior, algorithm="policy"), seed=0).goal


def test_evaluation_and_training_stay_on_the_device_and_read_nothing_back(task):
    prior, operators = random_prior(task), task.operators
    module = asnets.ASNet(prior.architecture, prior.weights).to(META)
    wiring = TorchWiring(wire(task), META)
    words, codes = task.words_of(task.initial_state), np.zeros(operators.action_count, np.uint8)
    inputs = (torch.from_numpy(array[None]).to(META) for array in (words, codes))
    probabilities, risks = torch_evaluator.outputs(module, wiring, *inputs)
    assert (probabilities.shape, risks.device) == ((1, operators.action_count), META)

    lessons = Lessons(wiring)
    lessons.examples.append(_Example(words, codes, codes, 0.5))
    lessons.losses(module, 4, random.Random(0)).sum().backward()
    assert {weight.grad.device for weight in module.parameters()} == {META}


def test_a_large_problem_gets_smaller_batches(task, monkeypatch):
    units = len(wire(task).port_link) + task.operators.action_count
    monkeypatch.setattr(torch_evaluator, "_MOST_UNITS", 6 * units)
    assert random_prior(task).bind(task, "cpu").batch_size == 4


@pytest.mark.parametrize(
    ("spec", "algorithm", "has_gpu", "expected"),
    [
        ("tireworld:20", "simple-asnet", True, ["cuda"]),
        ("tireworld:20", "simple-asnet", False, []),
        ("tireworld:20", "auto", True, []),
        ("tireworld:20", "policy", True, []),
        ("tireworld:2", "simple-asnet", True, []),
    ],
)
def test_auto_takes_a_gpu_only_for_much_work_in_one_call(
    spec, algorithm, has_gpu, expected, monkeypatch
):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    monkeypatch.setattr(
        torch_evaluator, "checked_device", lambda name: asked.append(name) or torch.device("cpu")
    )
    task = envs.load(spec)
    thts.Planner(task, prior=random_prior(task), algorithm=algorithm, device="auto")
    assert asked == expected


def test_a_prior_can_carry_the_choice(task):
    assert isinstance(replace(random_prior(task), device="auto").bind(task), CompiledPrior)


@pytest.mark.parametrize("keywords", [{"features": "x"}, {"layers": 0}, {"seed": -1}])
def test_an_untrained_prior_refuses_bad_arguments(task, keywords):
    with pytest.raises(thts.InputError, match=next(iter(keywords))):
        asnets.untrained_prior(task, **keywords)
