"""Bad input gives one message that names the cause, exit status 2, and changes no file."""

import pytest
import torch

LONG = "x" * 300  # more than a file name can hold
TRAIN = "train cosanostra:1 --set max_epochs=1 --set steps_per_epoch=1"

FILES = {
    "unclosed.pddl": b"(define (domain d)\n  (:predicates (p))",
    "empty.pddl": b"",
    "binary.pddl": bytes(range(256)),
    "cut.safetensors": b"\x10\x00\x00",
}

CASES = {
    # Problems
    "plan missing.pddl": "missing.pddl",
    "plan unclosed.pddl": "unclosed.pddl:1:1",
    "plan empty.pddl": "empty.pddl",
    "plan binary.pddl": "binary.pddl",
    "plan pizza.safetensors": "pizza.safetensors",
    "plan .": "is a directory",
    "plan domain.pddl": "problem",
    "plan p1.pddl": "domain",
    "plan domain.pddl p1.pddl p2.pddl": "cosanostra-2",
    "plan domain.pddl p1.pddl --problem cosanostra-9": "cosanostra-9",
    "plan domain.pddl cosanostra:1": "not both",
    "plan cosanostr:3": 'Did you mean "cosanostra"',
    "plan cosanostra": "needs a size",
    "plan cosanostra:0": "sizes 1 to",
    "plan cosanostra:5-1": "reversed",
    "plan stack-blocks:9 --size-limit 3": "size",
    f"plan {LONG}": "xxx",
    "plan": "PROBLEM",
    "solve missing.pddl": "missing.pddl",
    "solve cosanostra:1-2": "one problem",
    "train --out new": "Name the problems",
    "train unclosed.pddl --out new": "unclosed.pddl",
    "train domain.pddl --out new": "problem",
    "train cosanostra:1 tireworld:1 --out new": "differs",
    "generate tyreworld:1": 'Did you mean "tireworld"',
    "generate tireworld": "needs a size",
    "generate tireworld:1 --seed -1": "--seed",
    "simulate": "simulate",
    # Checkpoints
    "plan cosanostra:1 --policy missing.safetensors": "missing.safetensors",
    "plan cosanostra:1 --policy cut.safetensors": "damaged",
    "plan cosanostra:1 --policy domain.pddl": "not an ASNet checkpoint",
    f"plan cosanostra:1 --policy {LONG}": "xxx",
    "plan tireworld:1 --policy pizza.safetensors": "changetire",
    "plan cosanostra:1 --algorithm max-asnet": "--policy",
    # Names
    "plan cosanostra:1 --algorithm uct-start": 'Did you mean "uct-star"',
    "plan cosanostra:1 --set explore=2": 'Did you mean "exploration"',
    "plan cosanostra:1 --set heuristic=hadd": 'Did you mean "h-add"',
    "plan cosanostra:1 --set backup=full": "partial-bellman",
    "plan cosanostra:1 --set trials": "KEY=VALUE",
    "plan cosanostra:1 --set seed=1": "seed",
    "plan cosanostra:1 --set simulation=random": "simulation",
    "plan cosanostra:1 --second 1": "--second",
    "plan cosanostra:1 --policy pizza.safetensors --device abacus": "abacus",
    "plan cosanostra:1 --policy pizza.safetensors --device gpu": 'Give "auto"',
    "plan cosanostra:1 --device abacus": "device",
    "solve cosanostra:1 --set heuristic=h-add": "overestimate",
    "solve cosanostra:1 --set heuristic=none": "none",
    "solve cosanostra:1 --set algorithm=uct": "bellman",
    "solve cosanostra:1 --set algorithm=best": "best",
    f"{TRAIN} --out new --set layer=1": 'Did you mean "layers"',
    f"{TRAIN} --out new --set features=h-add": "lm-cut",
    # Numbers
    "plan cosanostra:1 --seconds -1": "seconds",
    "plan cosanostra:1 --seconds nan": "seconds",
    "plan cosanostra:1 --seconds inf": "seconds",
    "plan cosanostra:1 --seconds soon": "seconds",
    "plan cosanostra:1 --trials -1": "trials",
    "plan cosanostra:1 --trials 1.5": "trials",
    f"plan cosanostra:1 --trials {10**30}": "trials",
    "plan cosanostra:1 --rounds 0": "rounds",
    "plan cosanostra:1 --step-limit -1": "step-limit",
    "plan cosanostra:1 --seed -1": "seed",
    "plan cosanostra:1 --dead-end-penalty 0": "penalty",
    "plan cosanostra:1 --dead-end-penalty nan": "penalty",
    "plan cosanostra:1 --set memory=0": "memory",
    "solve cosanostra:1 --seconds -1": "seconds",
    "solve cosanostra:1 --memory nan": "memory",
    f"{TRAIN} --out new --instances 0": "instances",
    f"{TRAIN} --out new --set learning_rate=nan": "learning_rate",
    f"{TRAIN} --out new --set teacher_trials={10**30}": "trials",
    # Outputs
    TRAIN: "--out",
    f"{TRAIN} --out .": "folder",
    f"{TRAIN} --out nowhere/new": "no folder",
    f"{TRAIN} --out p1.pddl/new": "no folder",
    f"{TRAIN} --out {LONG}": "xxx",
    "train domain.pddl p1.pddl --out ./p1.pddl": "overwrite",
    "solve cosanostra:1 --out policy.txt": ".json or .dot",
    "solve cosanostra:1 --out nowhere/policy.json": "no folder",
    # Configs
    "train --config missing.toml --out new": "missing.toml",
    "train --config . --out new": "Cannot read",
    "train --config binary.pddl --out new": "not TOML",
}

CONFIGS = {
    "problems = cosanostra:1": "line 1",
    "": "Name the problems",
    'problem = ["cosanostra:1"]': 'Did you mean "problems"',
    'problems = "cosanostra:1"': "list",
    "problems = [3]": "problems",
    'problems = ["missing.pddl"]': "missing.pddl",
    f'problems = ["{LONG}"]': "xxx",
    'problems = ["cosanostra:1"]\nlayers = 1.5': "layers",
    'problems = ["cosanostra:1"]\nseed = -1': "seed",
    'problems = ["cosanostra:1"]\ndropout = nan': "dropout",
    'problems = ["cosanostra:1"]\n[training]\nlayers = 1': "training",
}


@pytest.fixture
def assert_refused(command, folder):
    def contents():
        return {path: path.read_bytes() for path in folder.iterdir()}

    def check(line, cause):
        before = contents()
        status, out, err = command(line)
        assert (status, out) == (2, "")
        usage, message = err.split("Error: ")
        assert all(text.startswith(("Usage: ", "Try ")) for text in usage.splitlines() if text), err
        first, *excerpt = message.splitlines()
        assert cause in first
        assert all(text.startswith(" ") for text in excerpt), err
        assert contents() == before

    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return check


@pytest.mark.parametrize("line", CASES, ids=lambda line: line.replace(LONG, "LONG"))
def test_a_bad_command_is_refused(assert_refused, line):
    assert_refused(line, CASES[line])


@pytest.mark.parametrize("config", CONFIGS, ids=lambda text: text.replace(LONG, "LONG"))
def test_a_bad_config_is_refused(assert_refused, folder, config):
    (folder / "job.toml").write_text(config)
    assert_refused("train --config job.toml --out new", CONFIGS[config])


def test_out_may_not_be_the_config(assert_refused, folder):
    (folder / "job.toml").write_text('problems = ["cosanostra:1"]')
    assert_refused("train --config job.toml --out job.toml", "overwrite")


@pytest.mark.parametrize("verb", ["plan", "solve"])
def test_a_refusal_prints_no_json(assert_refused, verb):
    assert_refused(f"{verb} missing.pddl --json", "missing.pddl")


@pytest.mark.skipif(torch.cuda.is_available(), reason="This machine has a GPU")
@pytest.mark.parametrize(
    "line", ["plan cosanostra:1 --policy pizza.safetensors", f"{TRAIN} --out new"]
)
def test_cuda_without_a_gpu_is_refused(assert_refused, line):
    assert_refused(f"{line} --device cuda", '"cuda" is not available')
