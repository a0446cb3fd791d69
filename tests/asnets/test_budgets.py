"""Training keeps to `seconds`, on a clock that only work moves, and otherwise to counted work."""

import itertools
import random
from types import SimpleNamespace

import numba
import pytest
import torch

import asnets
import envs
import thts
from asnets.training.lessons import Collector, Lessons
from asnets.training.scoring import Score
from asnets.training.teacher import Teacher
from asnets.training.walks import Walker
from tests.asnets.support import VERSION_1
from thts import deadline
from thts.compiled import timing

LIMIT = 100_000  # so that no real deadline is near


@pytest.fixture
def clock(monkeypatch):
    """Each kind of work takes the seconds in `costs`. A decision also keeps to its deadline."""
    clock = SimpleNamespace(now=0.0, costs={"decide": 10, "step": 10, "losses": 100})
    monkeypatch.setattr(deadline.Deadline, "now", staticmethod(lambda: clock.now))

    def charge(owner, name):
        method = getattr(owner, name)

        def charged(*arguments, **keywords):
            clock.now += min(clock.costs[name], keywords.get("seconds") or float("inf"))
            return method(*arguments, **keywords)

        monkeypatch.setattr(owner, name, charged)

    charge(thts.Planner, "decide")
    charge(Walker, "step")
    charge(Lessons, "losses")
    return clock


def epochs_of(problems, **settings):
    epochs = []
    settings = {"seconds": LIMIT, "steps_per_epoch": 20, "progress": False} | settings
    asnets.train(problems, on_epoch=lambda epoch, _: epochs.append(epoch), **settings)
    return epochs


def blocks(size, seed):
    return envs.load(f"exploding-blocks:{size}", seed)


@pytest.mark.parametrize("slow", ["decide", "step", "losses"])
@pytest.mark.parametrize("source", ["given", "generated", "resumed"])
def test_no_slow_phase_overruns_the_limit_or_keeps_the_network_from_training(clock, source, slow):
    clock.costs[slow] = LIMIT / 100
    if source == "generated":
        epochs = epochs_of(blocks, sizes=[3, 4], epochs_per_size=1)
    else:
        start = asnets.load(VERSION_1) if source == "resumed" else None
        epochs = epochs_of(envs.load_all("cosanostra:1-25"), resume=start, epochs_per_size=1)
    assert epochs[-1].examples > 0
    assert 0.9 * LIMIT <= clock.now <= 1.02 * LIMIT


def test_a_first_epoch_that_is_too_long_is_cut_short(clock):
    assert len(epochs_of(envs.load("cosanostra:2"), steps_per_epoch=10**9)) >= 1
    assert 0.95 * LIMIT <= clock.now <= LIMIT


def test_a_slow_generator_gives_fewer_problems_to_validate_on(clock):
    def generate(size, seed):
        clock.now += LIMIT / 20
        return blocks(size, seed)

    assert epochs_of(generate, sizes=[3])
    assert clock.now <= 1.05 * LIMIT


@pytest.mark.parametrize("problems", [{}, {"sizes": [3]}])
def test_a_teacher_that_never_answers_in_time_gives_an_error_on_time(clock, monkeypatch, problems):
    decide, clock.costs["decide"] = thts.Planner.decide, 10 * LIMIT
    monkeypatch.setattr(
        thts.Planner,
        "decide",
        lambda self, state, **given: decide(self, state, **given | {"trials": 0}),
    )
    with pytest.raises(thts.InputError, match="seconds"):
        epochs_of(blocks if problems else envs.load_all("cosanostra:3-5"), **problems)
    assert clock.now <= LIMIT


def test_a_limit_that_has_already_passed_is_an_error():
    with pytest.raises(thts.InputError, match="ran out before anything was learnt"):
        epochs_of(blocks, sizes=[3, 4], seconds=1e-9)


def test_compiling_is_not_charged(monkeypatch):
    ticks = itertools.count(0, 100)  # time passes only when the clock is read
    monkeypatch.setattr(timing, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(timing._compiling, "seconds", 0.0)
    numba.njit("int64(int64)")(lambda number: number)
    compiled = timing._compiling.seconds
    assert compiled >= 100
    assert deadline.Deadline.now() == next(ticks) - 100 - compiled


def test_a_limit_that_cuts_nothing_short_changes_nothing(clock):
    def weights(**settings):
        prior = asnets.train(blocks, sizes=[3], max_epochs=2, steps_per_epoch=3, **settings)
        return [array.tobytes() for array in prior.weights.values()]

    assert weights(seconds=1e9) == weights()


def test_an_answer_that_was_cut_short_is_not_remembered(clock):
    task = envs.load("cosanostra:2")
    teacher = Teacher(task, trials=2000, memory=100, seed=0)
    teacher.deadline = deadline.Deadline.after(5)
    with pytest.raises(deadline.OutOfTime):
        teacher.answer(task.initial_state)
    teacher.deadline = deadline.NEVER
    assert teacher.answer(task.initial_state).goal_probability == 1


def test_a_round_ends_with_the_answer_that_uses_up_its_work():
    task = envs.load("cosanostra:4")

    def examples(work):
        teacher = Teacher(task, trials=2000, memory=100, seed=0)
        collector = Collector(teacher, "relaxed-plan", torch.device("cpu"), work)
        collector.explore(asnets.load(VERSION_1).policy(task), random.Random(0), deadline.NEVER)
        return len(collector.lessons.examples)

    assert examples(1) == 1
    assert examples(1e12) >= 16  # the steps to the goal


@pytest.mark.parametrize(
    "owner_and_name", [(thts.Planner, "decide"), (Walker, "step"), (Lessons, "losses")]
)
def test_ctrl_c_ends_every_phase(monkeypatch, owner_and_name):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(*owner_and_name, interrupt)
    with pytest.raises(KeyboardInterrupt):
        epochs_of(envs.load("cosanostra:2"))


def test_networks_are_compared_on_the_rounds_that_both_played():
    won, lost = (1.0, 5.0), (0.0, 9.0)
    whole = Score([won] * 4 + [lost] * 4)
    assert not whole.is_below(Score([won] * 4))
    assert not whole.is_clearly_below(Score([won] * 4))
    assert Score([lost] * 4).is_clearly_below(whole)
    assert Score([lost]).is_clearly_below(whole)
    assert Score([]).is_clearly_below(whole)
    assert not whole.is_clearly_below(Score([]))
