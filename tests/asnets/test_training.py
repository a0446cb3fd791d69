"""Training: what it learns, that it repeats, and what it refuses."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

import asnets
import envs
import thts
from tests.asnets.support import ODDITIES, VERSION_1, assert_same_policy, play, states_with_a_choice


def train_briefly(tasks=None, **settings):
    tasks = envs.load_all("cosanostra:1-2") if tasks is None else tasks
    return asnets.train(tasks, progress=False, **{"max_epochs": 2, "steps_per_epoch": 3} | settings)


def flat(prior):
    return b"".join(array.tobytes() for array in prior.weights.values())


@pytest.mark.parametrize("size", [15, 95])
def test_five_booths_teach_the_optimum_for_many(pizza_prior, size):
    rounds = play(envs.load(f"cosanostra:{size}"), 3, prior=pizza_prior, algorithm="policy")
    assert [(result.goal, result.cost) for result in rounds] == [(True, 3 * size + 4)] * 3


def test_small_triangles_teach_the_safe_way_round_a_large_one(tire_prior):
    rounds = play(envs.load("tireworld:10"), 10, prior=tire_prior, algorithm="policy")
    assert all(result.goal for result in rounds)


def test_a_seed_fixes_the_weights_whatever_the_global_generators_hold():
    with torch.random.fork_rng([]):
        torch.manual_seed(1)
        first = train_briefly(seed=5)
        torch.manual_seed(2)
        assert flat(train_briefly(seed=5)) == flat(first)
    assert flat(train_briefly(seed=6)) != flat(first)


def test_training_leaves_global_state_alone():
    def global_state():
        generators = torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[2]
        return generators, torch.get_num_threads()

    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        before = global_state()
        train_briefly()
        assert global_state() == before
    finally:
        torch.set_num_threads(threads)


def test_training_without_progress_prints_nothing(capsys):
    train_briefly()
    assert tuple(capsys.readouterr()) == ("", "")


def test_the_features_and_layers_asked_for_reach_the_checkpoint(tmp_path):
    train_briefly(features="lm-cut", layers=1).save(tmp_path / "network")
    architecture = asnets.load(tmp_path / "network").architecture
    assert (architecture.features, architecture.layers) == ("lm-cut", 1)


def test_training_handles_quantifiers_constants_and_actions_without_slots():
    task = thts.loads(ODDITIES)
    prior = asnets.train(task, progress=False, max_epochs=3)
    in_torch = replace(prior, device="cpu").policy(task)
    assert_same_policy(prior.policy(task), in_torch, states_with_a_choice(task, 10))
    assert all(result.goal for result in play(task, 3, 30, prior=prior, algorithm="policy"))


def test_a_problem_that_starts_in_its_goal_is_passed_over():
    task = envs.load("cosanostra:1")
    assert train_briefly([task.replace(goal="(tires-intact)"), task]).weights


def test_a_problem_without_choices_gives_a_usable_network():
    task = envs.load("unstack-blocks:2").replace(init=["(holding b1)"], goal="(ontable b1)")
    (result,) = play(task, 1, prior=train_briefly(task), algorithm="policy")
    assert result.goal


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layer": 2}, 'Did you mean "layers"'),
        ({"layers": 0}, "layers"),
        ({"features": "h-add"}, "relaxed-plan"),
        ({"learning_rate": math.nan}, "learning_rate"),
        ({"dropout": 1}, "dropout"),
        ({"seed": -1}, "seed"),
        ({"device": "abacus"}, '"abacus" is not available'),
        ({"device": "meta"}, '"meta" is not available'),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(thts.InputError, match=message):
        train_briefly(**settings)


@pytest.mark.parametrize("tasks", [[], "cosanostra:1-5", ["domain.pddl"]])
def test_anything_but_tasks_is_refused(tasks):
    with pytest.raises(thts.InputError, match="one or more tasks"):
        train_briefly(tasks)


def test_problems_of_two_domains_are_refused():
    with pytest.raises(thts.InputError, match="differs"):
        train_briefly([envs.load("cosanostra:1"), envs.load("tireworld:1")])


@pytest.mark.parametrize(
    ("goal", "message"),
    [("(tires-intact)", "nothing to learn"), ("(road shop shop)", "no way to the goal")],
)
def test_a_problem_that_can_teach_nothing_is_refused(goal, message):
    with pytest.raises(thts.InputError, match=message):
        train_briefly(envs.load("cosanostra:1").replace(goal=goal))


def blocks(size, seed):
    return envs.load(f"exploding-blocks:{size}", seed)


def test_a_generator_is_asked_for_fresh_problems_of_growing_size():
    asked = []

    def generate(size, seed):
        asked.append((size, seed))
        return blocks(size, seed)

    ends = []
    settings = {"validation": blocks(3, 0), "epochs_per_size": 1, "teaching": 10}
    train_briefly(
        generate, sizes=[5, 3, 4], on_epoch=lambda *_: ends.append(len(asked)), **settings
    )
    sizes = [size for size, _ in asked]
    assert (sizes[0], max(sizes[: ends[0]]), max(sizes)) == (3, 4, 5)
    assert len(set(asked)) == len(asked)
    assert min(seed for _, seed in asked) >= 2**32


def test_the_guided_planner_teaches_problems_beyond_the_exact_one():
    epochs, tasks = [], [envs.load("cosanostra:2"), envs.load("cosanostra:25")]
    settings = {"resume": asnets.load(VERSION_1), "epochs_per_size": 1, "learning_rate": 1e-5}
    train_briefly(tasks, on_epoch=lambda epoch, _: epochs.append(epoch), **settings)
    assert epochs[-1].guided_problems > 0
    assert epochs[-1].examples > 79  # the steps of the large one


def test_validation_keeps_the_better_network():
    start, epochs = asnets.load(VERSION_1), []
    settings = {"learning_rate": 1, "validation": envs.load("cosanostra:9"), "resume": start}
    result = train_briefly(on_epoch=lambda epoch, _: epochs.append(epoch), **settings)
    assert [epoch.kept for epoch in epochs] == [False, False]
    assert flat(result) == flat(start)


def test_training_never_seeds_or_draws_from_a_shared_generator(monkeypatch):
    # Seeding torch seeds every GPU too, and would be undone only for the CPU.
    for module in (torch, torch.cuda, torch.mps, torch.xpu):
        for name in {"manual_seed", "manual_seed_all"} & set(dir(module)):
            monkeypatch.setattr(module, name, lambda seed: pytest.fail("It was seeded."))
    before, states = torch.get_rng_state().tolist(), []
    train_briefly(on_epoch=lambda *_: states.append(torch.get_rng_state().tolist()))
    assert states == [before] * 2


def test_gradients_are_clipped_on_a_device_without_foreach_kernels(monkeypatch):
    for name in ("_has_foreach_support", "_device_has_foreach_support"):  # as on mps
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    assert all(np.isfinite(array).all() for array in train_briefly().weights.values())


def test_a_callback_that_draws_from_torch_changes_no_weight():
    with torch.random.fork_rng([]):
        assert flat(train_briefly(on_epoch=lambda *_: torch.rand(5))) == flat(train_briefly())


def test_the_value_head_learns_what_an_angry_operator_costs(pizza_prior):
    task = envs.load("cosanostra:2")
    chance = pizza_prior.goal_probability(task)
    home = ["(deliverator-at home)", "(pizza-at home)", "(tires-intact)"]
    assert chance(task.state([*home, "(open b0)", "(open b1)"])) > 0.85
    assert chance(task.state([*home, "(open b0)", "(operator-angry b1)"])) == pytest.approx(
        0.5, abs=0.2
    )
    assert chance(task.state(["(deliverator-at b0)", "(have-pizza)"])) == 0


@pytest.mark.parametrize(
    ("problems", "settings", "message"),
    [
        (blocks, {}, "needs whole numbers as sizes"),
        (lambda size, seed: "p01.pddl", {"sizes": [3]}, "gave str"),
        (None, {"sizes": [3]}, "is for a generator"),
        (None, {"resume": "pizza.safetensors"}, "asnets.load"),
        (None, {"validation": []}, "Validation needs"),
    ],
)
def test_bad_sources_are_refused(problems, settings, message):
    with pytest.raises(thts.InputError, match=message):
        train_briefly(problems, **settings)


def test_problems_that_are_all_too_hard_are_refused():
    with pytest.raises(thts.InputError, match="Train on smaller problems"):
        train_briefly(envs.load("cosanostra:25"))
