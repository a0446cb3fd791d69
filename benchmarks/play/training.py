"""Training time, and how well the network alone carries over to large problems."""

import tempfile
from pathlib import Path

import asnets
from benchmarks.common import FOLDER, cosanostra, play, timed, tireworld
from benchmarks.speed.startup import command

SEEDS = range(10)
_COSANOSTRA, _TIREWORLD = FOLDER / "cosanostra", FOLDER / "little-thiebaux"
CASES = {
    "CosaNostra 1-5": (
        [
            _COSANOSTRA / "domain.pddl",
            *(_COSANOSTRA / f"cosanostra-n{n}.pddl" for n in range(1, 6)),
        ],
        cosanostra,
        {size: 3 * size + 4 for size in (15, 30, 95)},
    ),
    "Tireworld 1-3": (
        [_TIREWORLD / "triangle-tire.pddl", _TIREWORLD / "triangle-tire-small.pddl"]
        + [f"--problem=triangle-tire-{n}" for n in (1, 2, 3)],
        tireworld,
        {10: None, 20: None},
    ),
}


def figures():
    for name, (problems, load, optimal_costs) in CASES.items():
        seconds, priors = [], []
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder) / "prior.safetensors"
            command("train", *problems, "--out", out)  # compiles
            for seed in SEEDS:
                arguments = ("train", *problems, "--out", out, "--seed", seed)
                seconds.append(timed(lambda arguments=arguments: command(*arguments))[0])
                priors.append(asnets.load(out))
        yield f"thts train, {name}, 10 seeds", f"{min(seconds):.1f} to {max(seconds):.1f} s", "30 s"
        for size, cost in optimal_costs.items():
            task = load(size)
            flawless = sum(
                all(
                    result.goal and cost in (None, result.cost)
                    for result in play(task, 30, prior=prior, algorithm="policy")
                )
                for prior in priors
            )
            claim = "30 of 30 rounds" + (f" at cost {cost}" if cost else "")
            yield f"policy on {task.name}", f"{claim} on {flawless} of 10 seeds", "every seed"
