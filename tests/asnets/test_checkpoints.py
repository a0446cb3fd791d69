"""Checkpoint files: what is saved comes back, and anything else is refused."""

import json
import os
import random
from dataclasses import replace

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import torch

import asnets
import envs
import thts
from tests.asnets.support import VERSION_1, play, random_prior


def header_of(path):
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["asnet"])


def assert_same_weights(prior, other):
    assert prior.weights.keys() == other.weights.keys()
    for name, array in prior.weights.items():
        np.testing.assert_array_equal(array, other.weights[name], strict=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "network.safetensors"


@pytest.mark.parametrize(("features", "layers"), [("relaxed-plan", 1), ("lm-cut", 3)])
def test_a_saved_network_loads_unchanged(path, features, layers):
    prior = random_prior(envs.load("tireworld:1"), features, layers)
    prior.save(path)
    loaded = asnets.load(str(path))
    assert loaded.architecture == prior.architecture
    assert_same_weights(loaded, prior)
    assert header_of(path)["format_version"] == 1
    assert list(path.parent.iterdir()) == [path]


def test_weights_in_any_memory_order_load_unchanged(path):
    prior = random_prior(envs.load("tireworld:1"))
    transposed = {name: np.asfortranarray(array) for name, array in prior.weights.items()}
    replace(prior, weights=transposed).save(path)
    assert_same_weights(asnets.load(path), prior)


@pytest.mark.parametrize(
    ("trouble", "raised"),
    [(OSError(28, "No space left"), thts.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_no_other(path, monkeypatch, trouble, raised):
    def fail(_):
        raise trouble

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        asnets.load(VERSION_1).save(path)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_saving_through_a_link_replaces_its_target(path):
    link = path.with_name("latest.safetensors")
    link.symlink_to(path)
    asnets.load(VERSION_1).save(link)
    assert link.is_symlink()
    assert_same_weights(asnets.load(path), asnets.load(VERSION_1))


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_version_1_file_keeps_its_probabilities(device):
    task = envs.load("cosanostra:3")
    policy = asnets.load(VERSION_1, device=device).policy(task)
    state = task.state(["(deliverator-at b1)", "(have-pizza)", "(tires-intact)", "(open b0)"])
    logarithms = {str(action): np.log(p) for action, p in policy(state).items()}
    expected = {
        "(leave-toll-booth b1 b0)": -26.76397,
        "(leave-toll-booth b1 b2)": -17.79234,
        "(pay-operator b1)": -0.0,
        "(unload-pizza b1)": -16.26849,
    }
    assert logarithms == pytest.approx(expected, abs=1e-4)
    chance = asnets.load(VERSION_1, device=device).goal_probability(task)(state)
    assert chance == pytest.approx(0.99988, abs=1e-4)


def test_a_version_1_file_still_plays_optimally():
    rounds = play(envs.load("cosanostra:20"), 2, prior=asnets.load(VERSION_1), algorithm="policy")
    assert [(result.goal, result.cost) for result in rounds] == [(True, 64)] * 2


@pytest.mark.parametrize("length", [0, 4, 8, 100, 5000, -1])
def test_a_truncated_file_is_refused(path, length):
    path.write_bytes(VERSION_1.read_bytes()[:length])
    with pytest.raises(thts.InputError, match=r"network\.safetensors is damaged"):
        asnets.load(path)


def flipped(content, position, bit):
    return content[:position] + bytes([content[position] ^ 1 << bit]) + content[position + 1 :]


def test_a_flipped_bit_in_the_weights_is_refused(path):
    content, rng = VERSION_1.read_bytes(), random.Random(0)
    start = 8 + int.from_bytes(content[:8], "little")
    for position in [start, len(content) - 1, *rng.sample(range(start, len(content)), 50)]:
        path.write_bytes(flipped(content, position, rng.randrange(8)))
        with pytest.raises(thts.InputError, match="damaged"):
            asnets.load(path)


def test_a_flipped_bit_in_the_header_is_refused_or_leaves_the_network_as_it_was(path):
    content, rng, original = VERSION_1.read_bytes(), random.Random(0), asnets.load(VERSION_1)
    for position in [*range(8), *range(8, 8 + int.from_bytes(content[:8], "little"), 7)]:
        path.write_bytes(flipped(content, position, rng.randrange(8)))
        try:
            loaded = asnets.load(path)
        except thts.InputError:
            continue
        assert replace(loaded.architecture, domain="cosanostra") == original.architecture
        assert_same_weights(loaded, original)


FOREIGN = {
    "text": lambda path: path.write_text(envs.domain_text("tireworld")),
    "pickle": lambda path: torch.save({"weight": torch.ones(3)}, path),
    "no metadata": lambda path: safetensors.numpy.save_file({"w": np.ones(3)}, path),
    "other metadata": lambda path: safetensors.numpy.save_file({}, path, {"format": "pt"}),
    "other header": lambda path: safetensors.numpy.save_file({}, path, {"asnet": "[1]"}),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_file_is_refused(path, kind):
    FOREIGN[kind](path)
    with pytest.raises(thts.InputError, match="not an ASNet checkpoint"):
        asnets.load(path)


def test_a_later_format_version_asks_for_an_upgrade(path):
    metadata = {"asnet": json.dumps({"format_version": 2})}
    safetensors.numpy.save_file({"weight": np.zeros(1)}, path, metadata)
    with pytest.raises(thts.InputError, match=r"format version 2.*Upgrade"):
        asnets.load(path)


@pytest.mark.parametrize("change", [{"layers": 3}, {"features": "lm-cut"}, {"signature": {}}])
def test_a_header_that_does_not_fit_its_weights_is_refused(path, change):
    header = json.dumps(header_of(VERSION_1) | change)
    safetensors.numpy.save_file(asnets.load(VERSION_1).weights, path, {"asnet": header})
    with pytest.raises(thts.InputError, match="damaged"):
        asnets.load(path)


def test_a_missing_file_or_a_folder_is_refused(path):
    for missing in (path, path.parent):
        with pytest.raises(thts.InputError, match="No such checkpoint"):
            asnets.load(missing)
