import copy
import gc
import pickle

import pytest

import envs
from thts.model import task as task_module


@pytest.fixture
def groundings(monkeypatch):
    """Gains an item whenever a task is ground."""
    calls, ground = [], task_module.Grounding
    monkeypatch.setattr(task_module, "Grounding", lambda *args: calls.append(1) or ground(*args))
    return calls


def test_copies_share_the_task(groundings):
    task = envs.load("tireworld:2")
    state = task.initial_state
    for clone in (copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))):
        assert clone(task) is clone(state).task is task
        assert clone(state) == state
    assert len(groundings) == 1


def test_states_that_outlive_their_task_ground_it_once(groundings):
    task = envs.load("tireworld:3")
    start = task.initial_state
    states = [s.state for action in task.applicable(start) for s in task.successors(start, action)]
    expected, pickles = list(map(task.atoms, states)), list(map(pickle.dumps, states))
    del task, start, states
    for pickled, atoms in zip(pickles, expected, strict=True):
        gc.collect()
        state = pickle.loads(pickled)
        assert state.task.atoms(state) == atoms
        del state
    assert len(groundings) == 2


def test_tasks_that_differ_stay_apart():
    tasks = [envs.load("tireworld:1"), envs.load("tireworld:1", widen=0.1)]
    assert [task.imprecise for task in pickle.loads(pickle.dumps(tasks))] == [False, True]
