"""`auto` with a good, an untrained and an inverted prior, beside search and each prior alone."""

from dataclasses import replace

import asnets
import envs
from benchmarks.common import trained
from benchmarks.play.guidance import goals

PROBLEMS = [
    "cosanostra:14",
    "cosanostra-one-way:15",
    "tireworld:20",
    "stack-blocks:15",
    "unstack-blocks:15",
    "slippery-blocks:12",
    "exploding-blocks:12",
]


def inverted(prior):
    """Its last layer is negated, so it likes best what it liked least."""
    last = f"action_{prior.architecture.layers}_"
    weights = {name: -w if name.startswith(last) else w for name, w in prior.weights.items()}
    return replace(prior, weights=weights)


def figures():
    for spec in PROBLEMS:
        task, good = envs.load(spec, seed=5), trained(spec.partition(":")[0])
        yield f"{spec}, search alone", goals(task), ""
        priors = {
            "good": good,
            "untrained": asnets.untrained_prior(task),
            "inverted": inverted(good),
        }
        for kind, prior in priors.items():
            alone = goals(task, prior=prior, algorithm="policy")
            yield (
                f"  {kind}",
                f"{goals(task, prior=prior)}; alone {alone}",
                "not below either alone",
            )
