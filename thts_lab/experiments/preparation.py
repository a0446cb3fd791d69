"""From an experiment to what its workers need, what its rows depend on, and its manifest."""

import hashlib
import platform
import warnings
from pathlib import Path
from typing import Any

from thts.search.settings import Settings
from thts_lab.experiments.config.experiment import Experiment
from thts_lab.experiments.config.parsing import within
from thts_lab.experiments.config.plug_ins import add_root
from thts_lab.experiments.fingerprints import digest, fingerprint, own_version, version_of
from thts_lab.experiments.workers.messages import Checked, Pair, Payload
from thts_lab.experiments.workers.worker import Worker
from thts_lab.results import Manifest

_LIBRARIES = ("numba", "numpy", "scipy", "torch")


def pack(experiment: Experiment) -> Payload:
    files = {policy.path: policy.checkpoint for policy in experiment.policies.values()}
    roots: dict[str, Path] = {}
    for planner in experiment.planners:
        files |= planner.plug_ins.files
        for top, root in planner.plug_ins.roots.items():
            add_root(roots, top, root)
    pairs = []
    for problem, planner in experiment.pairs:
        with within(f'Planner "{planner.name}"'):
            settings = planner.settings_at(problem.size)
        checkpoint = experiment.policies[planner.policy].path if planner.policy else None
        functions = planner.plug_ins.functions
        pairs.append(Pair(problem, planner.name, settings, functions, checkpoint, planner.critic))
    folders = list(dict.fromkeys(roots.values()))
    return Payload(own_version(), pairs, experiment.play, files, folders, experiment.folder)


def check_all(worker: Worker) -> list[Checked]:
    checks = [worker.check(pair) for pair in range(len(worker.payload.pairs))]
    for message in dict.fromkeys(message for each in checks for message in each.warnings):
        warnings.warn(message, stacklevel=1)
    return checks


def row_keys(experiment: Experiment, checks: list[Checked]) -> list[str | None]:
    """Each pair's fingerprint, or None where a policy is yet to be trained."""
    problems = {problem: digest(problem.contents()) for problem in experiment.problems}
    policies: dict[str | None, str | None] = {
        name: digest(policy.checkpoint)
        for name, policy in experiment.policies.items()
        if policy.is_ready
    }
    policies[None] = None
    # Workers have one copy of the files, so any plug-in can read what another planner lists.
    needs = {
        name: data for each in experiment.planners for name, data in each.plug_ins.needs.items()
    }
    code = {
        planner: digest(functions, planner.plug_ins.contents | (needs if functions else {}))
        for planner in experiment.planners
        for functions in [planner.plug_ins.functions]
    }
    return [
        fingerprint(
            problems[problem],
            each.settings | ({"value": planner.critic} if planner.critic else {}),
            policies[planner.policy],
            code[planner],
            experiment.play,
        )
        if planner.policy in policies
        else None
        for (problem, planner), each in zip(experiment.pairs, checks, strict=True)
    ]


def manifest_of(experiment: Experiment, checks: list[Checked]) -> Manifest:
    width = len(experiment.planners)
    problems = [
        {
            "name": each.name,
            "family": each.family,
            "size": each.size,
            "discounted": first.discounted,
        }
        for each, first in zip(experiment.problems, checks[::width], strict=True)
    ]
    planners = [
        {
            "name": planner.name,
            "settings": planner.given,
            "policy": planner.policy,
            "resolved": _shared_settings(checks[index::width]),
        }
        for index, planner in enumerate(experiment.planners)
    ]
    policies = {
        name: {"file": policy.path.name, "sha256": hashlib.sha256(policy.checkpoint).hexdigest()}
        for name, policy in experiment.policies.items()
        if policy.is_ready
    }
    versions = {"python": platform.python_version(), "thts": own_version()}
    versions |= {x: version_of(x) for x in _LIBRARIES}
    plain = ("title", "baseline", "rounds", "seeds", "published", "source")
    return Manifest.model_validate(
        {key: getattr(experiment, key) for key in plain}
        | experiment.play
        | {"problems": problems, "planners": planners, "policies": policies, "versions": versions}
    )


def _shared_settings(checks: list[Checked]) -> dict[str, Any]:
    """Those that are the same on every problem."""
    first, *others = (Settings(**each.settings).model_dump() for each in checks)
    return {key: value for key, value in first.items() if all(o[key] == value for o in others)}
