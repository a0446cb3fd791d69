"""The path that a GPU takes. Without one it runs on torch's CPU, and on tensors with no data."""

import gc
import multiprocessing
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import asnets
import envs
import thts
from asnets import devices, torch_evaluator
from asnets.cuda_graphs import captured
from asnets.features import encode_all, make_coder
from asnets.module import TorchWiring
from asnets.training.lessons import Lessons, _Example
from asnets.wiring import wire
from tests.asnets.support import ODDITIES, assert_same_policy, random_prior, states_with_a_choice
from tests.oracles.maps import map_task
from thts.search.prior import CompiledPrior
from thts_lab.experiments.workers.out_of_memory import is_out_of_memory

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU)]
META, CUDA = torch.device("meta"), torch.device("cuda")


def packed_states(task, count):
    states = np.array([task.words_of(state) for state in states_with_a_choice(task, count)])
    return np.resize(states, (count, states.shape[1]))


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


@NO_GPU
@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize(
    "spec", ["oddities", "cosanostra:20", "tireworld:8", "exploding-blocks:30"]
)
def test_the_gpu_agrees_on_odd_wirings_and_on_ports_that_read_many_actions(spec, layers):
    task = thts.loads(ODDITIES) if spec == "oddities" else envs.load(spec)
    prior = random_prior(task, layers=layers)
    on_gpu = replace(prior, device="cuda").policy(task)
    assert_same_policy(on_gpu, prior.policy(task), states_with_a_choice(task, 10))


@pytest.mark.parametrize("device", DEVICES)
def test_answers_outlast_later_batches_from_any_thread(task, device):
    evaluate, states = random_prior(task).bind(task, device).evaluate, packed_states(task, 40)
    batches = [states[first : 2 * first + 1] for first in range(20)]
    expected = [[answer.copy() for answer in evaluate(batch)] for batch in batches]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(map(list, pool.map(evaluate, batches))), expected)


@NO_GPU
def test_an_old_graph_is_not_collected_during_a_capture():
    values = torch.ones(4, device=CUDA)
    old = captured([lambda: values + 1], CUDA)

    def run():
        if torch.cuda.is_current_stream_capturing():
            cycle = [old.pop()]
            cycle.append(cycle)
            del cycle
            _ = [[] for _ in range(100_000)]  # enough to set off the collector
        return values * 3

    gc.freeze()  # or else a full collection waits for far more garbage
    gc.collect()
    try:
        (replay,) = captured([run], CUDA)
    finally:
        gc.unfreeze()
    assert replay().tolist() == [3] * 4
    assert gc.isenabled()


@NO_GPU
def test_all_batch_sizes_share_one_memory_pool(task):
    def pools():
        return {segment["segment_pool_id"] for segment in torch.cuda.memory_snapshot()} - {(0, 0)}

    before = pools()
    bound = random_prior(task, layers=5).bind(task, "cuda")
    assert bound.batch_size > 1
    assert len(pools() - before) == 1


@NO_GPU
def test_threads_can_capture_while_others_evaluate(task):
    def answers(layers):
        evaluate = random_prior(task, layers=layers).bind(task, "cuda").evaluate
        return [evaluate(states) for _ in range(50)][-1]

    states, depths = packed_states(task, 9), range(1, 7)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(pool.map(answers, depths)), list(map(answers, depths)))


@pytest.mark.parametrize("device", DEVICES)
def test_a_decision_that_falls_back_makes_no_evaluator(device, monkeypatch):
    lost = map_task(
        idle=("start", 1, "start"), knock=("start", 5, {"goal": "(0 0.5)", "start": "(0.5 1)"})
    )
    planner = thts.Planner(lost, prior=random_prior(lost), device=device, seed=0)
    monkeypatch.delattr(torch_evaluator, "TorchEvaluator")
    decision = planner.decide(lost.initial_state)
    assert (decision.action.name, decision.guaranteed_goal_probability) == ("knock", 0)


def test_only_equal_networks_share_an_evaluator(task):
    prior = random_prior(task)
    evaluate = prior.bind(task, "cpu").evaluate
    assert random_prior(task).bind(task, "cpu").evaluate is evaluate
    prior.weights["action_0_bias"][0] += 1
    assert prior.bind(task, "cpu").evaluate is not evaluate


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


@NO_GPU
def test_the_gpu_gives_the_cpus_losses_and_gradients(task):
    prior, states = random_prior(task), packed_states(task, 12)
    codes = encode_all(make_coder(task, prior.architecture.features), states)
    grades = np.where(codes == codes.max(1, keepdims=True), 0, 100).astype(np.uint8)

    def results(device):
        module = asnets.ASNet(prior.architecture, prior.weights).to(device)
        lessons = Lessons(TorchWiring(wire(task), device))
        lessons.examples += [_Example(*row, 0.5) for row in zip(states, codes, grades, strict=True)]
        losses = lessons.losses(module, 16, random.Random(0))
        losses.sum().backward()
        return [losses, *(weight.grad for weight in module.parameters())]

    on_gpu, on_cpu = results(CUDA), results(torch.device("cpu"))
    torch.testing.assert_close(on_gpu, on_cpu, rtol=1e-4, atol=1e-5, check_device=False)


@NO_GPU
def test_training_on_a_gpu_follows_its_own_seed_and_leaves_torchs_alone():
    def weights():
        before = torch.cuda.get_rng_state()
        settings = {"max_epochs": 1, "steps_per_epoch": 5, "dropout": 0.25, "progress": False}
        prior = asnets.train(envs.load("cosanostra:2"), device="cuda", **settings)
        assert torch.equal(torch.cuda.get_rng_state(), before)
        return np.concatenate([array.ravel() for array in prior.weights.values()])

    first = weights()
    torch.rand(5, device=CUDA)
    assert np.median(abs(weights() - first)) < 1e-6  # gradients are summed in no fixed order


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
    monkeypatch.setattr(devices, "_fault_of", lambda device: None)
    monkeypatch.setattr(
        torch_evaluator, "checked_device", lambda name: asked.append(name) or torch.device("cpu")
    )
    task = envs.load(spec)
    thts.Planner(task, prior=random_prior(task), algorithm=algorithm, device="auto")
    assert asked == expected


def test_auto_takes_the_cpu_where_the_gpu_is_unusable(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nMore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "zeros", fail)
    task = envs.load("tireworld:20")
    assert isinstance(random_prior(task).bind(task, "auto", 32), CompiledPrior)
    assert "no kernel image is available. Using the CPU." in caplog.text
    with pytest.raises(thts.InputError, match="no kernel image"):
        random_prior(task).bind(task, "cuda")


def auto_takes_the_cpu():
    task = envs.load("tireworld:20")
    return isinstance(random_prior(task).bind(task, "auto", 32), CompiledPrior)


@NO_GPU
@pytest.mark.filterwarnings("ignore:.*fork")
def test_auto_takes_the_cpu_in_a_fork_of_a_process_that_used_the_gpu():
    assert not auto_takes_the_cpu()
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(not auto_takes_the_cpu()))
    child.start()
    child.join()
    assert child.exitcode == 0


@NO_GPU
def test_a_problem_too_large_for_the_gpu_is_out_of_memory_and_auto_takes_the_cpu(caplog):
    task = envs.load("exploding-blocks:100")
    prior, total = random_prior(task), torch.cuda.get_device_properties().total_memory
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 50e6) / total)
    try:
        with pytest.raises(RuntimeError) as caught:
            prior.bind(task, "cuda")
        assert is_out_of_memory(caught.value)
        assert isinstance(prior.bind(task, "auto", 32), CompiledPrior)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "out of memory. Using the CPU." in caplog.text
    assert not isinstance(prior.bind(task, "auto", 32), CompiledPrior)


def test_a_prior_can_carry_the_choice(task):
    assert isinstance(replace(random_prior(task), device="auto").bind(task), CompiledPrior)


@pytest.mark.parametrize("keywords", [{"features": "x"}, {"layers": 0}, {"seed": -1}])
def test_an_untrained_prior_refuses_bad_arguments(task, keywords):
    with pytest.raises(thts.InputError, match=next(iter(keywords))):
        asnets.untrained_prior(task, **keywords)
