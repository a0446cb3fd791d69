"""The network on a GPU against the CPU. Without one, only the most that it could gain."""

import os
from functools import partial

import torch

import envs
import thts
from asnets.features import encode_all, make_coder
from asnets.module import ASNet, TorchWiring
from asnets.torch_evaluator import outputs
from asnets.wiring import wire
from benchmarks.common import median_seconds, play, tireworld, trained, wins
from benchmarks.peers.network import compiled_seconds, walked_states

PROBLEMS = {
    "Tireworld 20": (partial(tireworld, 20), "tireworld"),
    "50 exploding blocks": (partial(envs.load, "exploding-blocks:50"), "exploding-blocks"),
}
TREE = {"algorithm": "simple-asnet", "seconds": 1}


def figures():
    for name, (load, domain) in PROBLEMS.items():
        task, prior = load(), trained(domain)
        states = walked_states(task, 64)
        on_cpu = compiled_seconds(prior, task, states)
        coder = make_coder(task, prior.architecture.features)
        features = median_seconds(partial(encode_all, coder, states), 9) / len(states)
        figure = (
            f"{features * 1e6:.1f} of {on_cpu * 1e6:.0f} µs, so at most {on_cpu / features:.0f}x"
        )
        yield f"{name}: features, which stay on the CPU", figure, "30x"
        rate, evaluations = _search_rates(task, prior, None)
        share = evaluations * on_cpu
        figure = f"{rate:,.0f}, {share:.0%} in the network, so at most {1 / (1 - share):.1f}x"
        yield "  trials a second on the CPU", figure, "5x"
        if torch.cuda.is_available():
            yield from _on_the_gpu(task, prior, states, on_cpu, rate)
        else:
            yield "  on a GPU", "skipped: there is none", ""


def _on_the_gpu(task, prior, states, on_cpu, cpu_rate, device="cuda"):
    own_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))  # a second thread feeds the GPU
    ours, eager = (
        median_seconds(partial(evaluate, states), 21) / len(states)
        for evaluate in (prior.bind(task, device).evaluate, _eager(prior, task, device))
    )
    figure = f"{ours * 1e6:.1f} µs: {on_cpu / ours:.1f}x the CPU, {eager / ours:.1f}x eager torch"
    yield f"  a state in a batch of {len(states)}", figure, "30x, 2x"
    rate, _ = _search_rates(task, prior, device)
    yield "  trials a second", f"{rate:,.0f}: {rate / cpu_rate:.1f}x", "5x"
    for where in (None, device):
        rounds = play(task, 10, 300, prior=prior, device=where, **TREE | {"seconds": 0.1})
        yield f"  goals on {where or 'the CPU'}", wins(rounds), "no loss"
    os.sched_setaffinity(0, own_core)


def _eager(prior, task, device):
    module = ASNet(prior.architecture, prior.weights).to(device).eval()
    wiring = TorchWiring(wire(task), torch.device(device))
    coder = make_coder(task, prior.architecture.features)

    def evaluate(states):
        inputs = (torch.from_numpy(a).to(device) for a in (states, encode_all(coder, states)))
        return [result.cpu() for result in outputs(module, wiring, *inputs)]

    return evaluate


def _search_rates(task, prior, device):
    """Trials and evaluations of the network, a second."""
    planner = thts.Planner(task, prior=prior, device=device, seed=0, **TREE)
    decision = planner.decide(task.initial_state)
    return decision.trials / decision.seconds, planner.counts[
        "prior_evaluations"
    ] / decision.seconds
