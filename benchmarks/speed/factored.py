"""The factored solver on SysAdmin: time and memory, its policy's worth, and its use as a critic."""

import json
import random
import statistics

import envs
import thts
from benchmarks.common import ippc, measured, play, seed_of
from tests.oracles.sysadmin import Network

_SHAPES = {"ring": "sysadmin", "star": "sysadmin-star"}
_ROUNDS, _STEPS = 10, 60


def _from_process_start(spec):
    seconds, megabytes, printed = measured("solve", spec, "--method=factored", "--json")
    report = json.loads(printed)
    times = f"{seconds:.2f} s ({report['seconds']:.2f} s in the solver)"
    return f"{times}, {megabytes:.0f} MB, bound {report['value']:.1f}"


def _greedy_reward(solution, seed):
    task, rng = solution.task, random.Random(seed)
    state, reward = task.sample_initial(rng), 0.0
    for step in range(_STEPS):
        state, cost = task.sample(state, solution.action(state), rng)
        reward -= solution.settings.discount**step * cost
    return reward


def _mean(rewards):
    return (
        f"{statistics.fmean(rewards):.0f} ± {statistics.stdev(rewards) / len(rewards) ** 0.5:.0f}"
    )


def figures():
    for shape, name in _SHAPES.items():
        for size in range(2, 11):
            solution = thts.solve(envs.load(f"{name}-imprecise:{size}"), method="factored")
            network = Network(size, is_star=shape == "star")
            optimum, held = network.optimum(), network.worst_case(network.policy_of(solution))
            loss = abs(1 - held / optimum)
            figure = (
                f"policy {held[-1]:.2f}, optimum {optimum[-1]:.2f}, bound {solution.value:.2f}; "
                f"{loss[-1]:.2%} short, and {loss.max():.2%} from the worst state"
            )
            yield f"imprecise {shape} of {size}, worst case", figure, "5%"
        yield f"imprecise {shape} of 40", _from_process_start(f"{name}-imprecise:40"), "60 s, 1 GB"
        yield f"imprecise {shape} of 100", _from_process_start(f"{name}-imprecise:100"), ""

    for number in range(1, 11):
        solution = thts.solve(ippc("sysAdmin-SLP", number, unit_costs=False), method="factored")
        figure = f"bound {solution.value:.1f}, width {solution.width}, {solution.seconds:.2f} s"
        yield f"IPPC SysAdmin p{number:02}", figure, ""

    for shape, name in _SHAPES.items():
        task = envs.load(f"{name}:40")
        solution = thts.solve(task, method="factored")
        title = f"reward of {_STEPS} steps on a {shape} of 40"
        rewards = [_greedy_reward(solution, seed_of(task, n)) for n in range(_ROUNDS)]
        yield f"{title}, the factored policy", _mean(rewards), ""
        for label, critic in {"alone": None, "with the critic": solution.critic}.items():
            rounds = play(task, _ROUNDS, _STEPS, value=critic, seconds=0.02)
            yield f"{title}, auto at 0.02 s {label}", _mean([r.reward for r in rounds]), ""
