"""All work is charged to the budget, and all memory to the cap. Both are counted, not timed."""

import contextlib
import random
import subprocess
import sys

import numpy as np
import pytest

import envs
import thts
from tests import faults
from tests.faults.models import Inventory
from tests.oracles.maps import lake
from tests.search.test_memory import CORRIDOR
from thts.search import runner
from thts.search.common.meter import WORK_PER_TRIAL

TASKS = {
    "warehouse": lambda: faults.load("warehouse", "warehouse-6"),
    "maintenance": lambda: faults.load("maintenance", "maintenance-5"),
    "ladder": lambda: faults.load("ladder-30"),
    "lake": lambda: lake(32),
    "corridor": lambda: thts.loads(CORRIDOR),
    "imprecise": lambda: envs.load("slippery-blocks:6", widen=0.05),
}


@pytest.fixture(scope="module", params=TASKS)
def task(request):
    return TASKS[request.param]()


@pytest.mark.parametrize("trials", [1, 20, 200])
def test_sweeps_get_work_in_proportion_to_the_trials_however_large_the_graph(task, trials):
    planner, state, rng = thts.Planner(task, seed=0), task.initial_state, random.Random(0)
    search = planner._runner._search
    planner.decide(state, trials=200)
    for _ in range(12):
        work, in_trials = search.meter.work, search.trials.work
        decision = planner.decide(state, trials=trials)
        work, in_trials = search.meter.work - work, search.trials.work - in_trials
        storing = 8 * search.graph.expanded_count  # a solved component is stored whole
        assert decision.trials <= trials
        assert work <= 2 * in_trials + (trials + 2) * WORK_PER_TRIAL + storing
        if decision.action:
            state, _ = task.sample(state, decision.action, rng)


def test_a_sweep_that_outlasts_a_decision_leaves_the_next_its_trials():
    task = lake(32)
    planner, sweeping = thts.Planner(task, seed=0), 0
    for _ in range(400):
        decision = planner.decide(task.initial_state, trials=2)
        if planner._runner._search.sweep.phase and not planner._runner._search.sweep.whole:
            sweeping += 1
            assert decision.trials == 2
    assert sweeping > 1


@pytest.mark.parametrize("solving", [False, True])
def test_python_regains_control_after_little_work(task, monkeypatch, solving):
    """So the deadline is seen, and Ctrl-C gets in."""
    steps, run = [], runner.run

    def counted(search, jobs):
        before = search.meter.work
        status = run(search, jobs)
        steps.append(search.meter.work - before)
        if sum(steps) > 6_000_000:
            raise KeyboardInterrupt
        return status

    counted.compile = run.compile
    monkeypatch.setattr(runner, "SLICE", 0)
    monkeypatch.setattr(runner, "run", counted)
    with contextlib.suppress(KeyboardInterrupt):
        thts.solve(task) if solving else thts.Planner(task, trials=10**6).decide(task.initial_state)
    assert len(steps) > 10
    assert max(steps) < 100_000


def test_starts_that_the_budget_does_not_reach_get_no_work():
    task = faults.load("many-starts")
    whole = thts.solve(task)
    assert whole.optimal
    assert whole.counts["expansions"] == len(whole.policy()) - 1 == 4095
    for limit in {"seconds": 0}, {"trials": 20}:
        cut = thts.solve(task, **limit)
        assert cut.stopped_by == "budget"
        assert cut.counts["expansions"] < 500
        assert cut.value_bounds[0] <= whole.value <= cut.value_bounds[1]
        policy = cut.policy()
        assert [policy[to].atoms for _, to in cut.starts()[-5:]] == [
            task.atoms(state, static=False) for _, state in task.initial_states()[-5:]
        ]


def test_solving_leaves_an_expansion_that_would_miss_the_deadline():
    task = envs.load("sysadmin:16")
    solution = thts.solve(task, seconds=0)
    assert solution._prover.runner.queries.work < 20_000
    assert solution.value_bounds[0] <= 0 < 1000 < solution.value_bounds[1]


def test_with_no_time_a_model_is_stepped_once_for_each_action():
    class Counted(Inventory):
        steps = 0

        def step(self, state, order, rng):
            self.steps += 1
            return super().step(state, order, rng)

    model = Counted()
    decision = thts.Planner(model, merge=True).decide((0, 0), seconds=0)
    assert model.steps == len(decision.options) == 21


def written_bytes(search_runner):
    pages = [np.frombuffer(memory, np.uint8) for memory, _ in search_runner.memory.arena._maps]
    return sum(
        4096 * int(page[: len(page) // 4096 * 4096].reshape(-1, 4096).any(axis=1).sum())
        for page in pages
    )


@pytest.mark.parametrize("algorithm", ["auto", "uct-star"])
@pytest.mark.parametrize("name", ["corridor", "machines"])
def test_a_full_graph_and_its_sweeps_stay_within_the_cap(name, algorithm, monkeypatch):
    task, written = thts.loads(CORRIDOR) if name == "corridor" else envs.load("sysadmin:8"), []
    reclaim = runner.Runner._reclaim

    def measured(own, *arguments):
        written.append(written_bytes(own))
        if len(written) == 3:
            raise KeyboardInterrupt
        reclaim(own, *arguments)

    monkeypatch.setattr(runner.Runner, "_reclaim", measured)
    planner = thts.Planner(task, algorithm=algorithm, heuristic="zero", memory=8, seed=0)
    with contextlib.suppress(KeyboardInterrupt):
        planner.decide(task.initial_state, trials=10**6)
    assert 4e6 < max(written) <= 8e6 * 15 / 16  # the rest is for the copy


def test_one_wide_state_is_refused_without_a_second_graph(monkeypatch):
    objects = " ".join(f"o{index}" for index in range(100))
    task = thts.loads(
        f"""(define (domain d) (:predicates (a) (b) (q ?x ?y))
          (:action x :parameters (?a ?b) :precondition (a) :effect (probabilistic 0.5 (q ?a ?b)))
          (:action y :parameters (?a) :precondition (q ?a ?a) :effect (b)))
        (define (problem p) (:domain d) (:objects {objects}) (:init (a)) (:goal (b)))"""
    )
    planner, written = thts.Planner(task, memory=8), []
    own = planner._runner
    monkeypatch.setattr(own, "_reclaim", None)
    monkeypatch.setattr(own, "_start_over", lambda: written.append(written_bytes(own)))
    with pytest.raises(thts.InputError, match="memory=8 MB"):
        planner.decide(task.initial_state)
    assert 0 < max(written) <= 8e6


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore the limit")
def test_it_runs_where_address_space_is_limited():
    program = """
import resource; resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
import envs, thts
task = envs.load("cosanostra:3")
planners = [thts.Planner(task, trials=2000) for _ in range(3)]
print(thts.solve(task).value, *(thts.play(planner, seed=0).cost for planner in planners))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["13.0"] * 4
