"""Puts a search together from a task, its settings and a prior."""

import typing

import numpy as np

from thts.compiled.entries import PlugIn
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Rows
from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.heuristics.estimator import estimate, heuristic_entry
from thts.heuristics.forgetting import find_readers, forget
from thts.heuristics.relaxation import LANES, make_batch, relax
from thts.model.costs import dearest_action, log_of_most_outcomes, step_cost_bounds
from thts.model.successors import make_step
from thts.model.task import Task
from thts.search.action_selection import INVERSE_ROOTS, ROOTS_OF_LOGS
from thts.search.context import (
    PATH_LIMIT,
    Counts,
    Option,
    PriorRequest,
    Recipe,
    Search,
    Sweep,
    Trial,
)
from thts.search.convergence import PROOF_TO_COME
from thts.search.discounting import Discounting, make_discounting
from thts.search.dives import make_divers
from thts.search.graph import Graph
from thts.search.greed import FIRST_PATIENCE
from thts.search.outcomes import LISTED_PER_SAMPLE, first_sample_count
from thts.search.prior import BatchPrior, CompiledPrior
from thts.search.settings import Settings
from thts.search.values import UNBOUNDED

_FREE_ACTION_SHARE = 0.25  # of the dearest


def assemble(
    task: Task,
    settings: Settings,
    graph: Graph,
    prior: CompiledPrior | BatchPrior | None,
    seed: int | None,
) -> Search:
    operators = task.operators
    # The environment's generator may well be given the same seed, and must not be ours.
    random = Random(np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1, np.uint64)[0])
    least_cost = _cost_of_free_actions(task, settings)
    relaxation = relax(task.grounding, task.discounted, settings.retries, least_cost=least_cost)
    discounting = Discounting()
    if not task.has_goal and not operators.cost.any():
        raise InputError(
            f'"{task.name}" has no goal, no rewards and no costs, so there is nothing to plan for.'
        )
    if settings.discount:
        discounting = make_discounting(task, settings.discount, random.counter)
    distance = _distance_to_goal(task, settings)
    recipe = _recipe(task, settings, discounting, distance)
    width = prior.batch_size if isinstance(prior, BatchPrior) else 1
    search = Search(
        operators=operators,
        graph=graph,
        recipe=recipe,
        discounting=discounting,
        random=random,
        counts=Counts(),
        root_state=zeros(operators.word_count, np.int64),
        heuristic=PlugIn.of(heuristic_entry(settings.heuristic), relaxation),
        batch=make_batch(operators.word_count),
        batch_states=zeros(LANES, np.int32),
        prior=prior.plug_in if isinstance(prior, CompiledPrior) else PlugIn(),
        has_prior=prior is not None and (settings.needs_prior or settings.backup == "bellman"),
        is_trusted=prior is not None,
        divers=make_divers(distance * recipe.steps_per_cost),
        request=PriorRequest(),
        waiting=zeros(width, np.int32),
        trials=_trials(width, operators.word_count),
        sweep=Sweep(
            heap=zeros(len(graph.nodes), np.int32), heap_key=zeros(len(graph.nodes), np.float64)
        ),
        work_per_batch=20 + (len(relaxation.needs) + len(relaxation.gains)) // 2,
        work_per_prior=prior.work if prior else 0,
        roots_of_logs=ROOTS_OF_LOGS,
        inverse_roots=INVERSE_ROOTS,
        step=make_step(operators, random),
        may_sample=log_of_most_outcomes(operators) > np.log(LISTED_PER_SAMPLE * recipe.samples),
        first_sample=random.counter >> 2,
        actions=zeros(operators.action_count, np.int32),
        options=Rows(Option, operators.action_count),
    )
    if settings.prove and not task.discounted and not HEURISTICS[settings.heuristic].admissible:
        exact = relax(task.grounding, retries=settings.retries) if least_cost else relaxation
        search.other_heuristic = PlugIn.of(heuristic_entry("h-max"), exact)
        search.proof = PROOF_TO_COME
    is_free_to_steer = not (settings.dead_end_penalty or task.discounted)
    if is_free_to_steer and not HEURISTICS[settings.heuristic].admissible:
        search.greedier_at = FIRST_PATIENCE
        if settings.heuristic == "h-add":
            search.spare_heuristic = PlugIn.of(heuristic_entry("h-ff"), relaxation)
    if settings.forgetting != "never":
        search.forgetter = PlugIn.of(forget, find_readers(operators, relaxation))
    return search


def _cost_of_free_actions(task: Task, settings: Settings) -> float:
    """Without one, the heuristic sees no progress in them. It must not spoil an admissible one."""
    if not settings.retries or task.discounted or HEURISTICS[settings.heuristic].admissible:
        return 0.0
    least, most = step_cost_bounds(task.operators)
    return 0.0 if least else _FREE_ACTION_SHARE * (most or 1.0)


def _recipe(task: Task, settings: Settings, discounting: Discounting, distance: float) -> Recipe:
    recipe = Recipe(greed=1.0)
    for name, field in Settings.model_fields.items():
        if name in Recipe.numba_type.fields and (value := getattr(settings, name)) is not None:
            is_choice = isinstance(value, str)
            setattr(
                recipe, name, typing.get_args(field.annotation).index(value) if is_choice else value
            )
    recipe.samples = settings.samples or first_sample_count(task.operators)
    dearest = dearest_action(task.operators)
    recipe.steps_per_cost = 1 / (dearest or np.inf)
    # Under a discount, giving up only has to be worse than any policy.
    stated = (
        1.001 * discounting.highest_cost or 1.0 if task.discounted else settings.dead_end_penalty
    )
    recipe.final_penalty = stated or UNBOUNDED
    # The first penalty is far above the way to the goal. Larger ones steer worse.
    recipe.penalty = stated or max(500 * (dearest or 1.0), 5 * distance)
    return recipe


def _distance_to_goal(task: Task, settings: Settings) -> float:
    """0 where the search has no use for it, or the heuristic sees no way."""
    if task.discounted or settings.backup != "bellman":
        return 0.0
    (distance,) = estimate(task, [task.initial_state], settings.heuristic)
    return distance if distance < np.inf else 0.0


def _trials(count: int, word_count: int) -> Rows[Trial]:
    trials = Rows(Trial, count)
    paths, states = zeros((count, PATH_LIMIT), np.int32), zeros((count, word_count), np.int64)
    trials.owned = paths, states
    for index in range(count):
        trials[index].path, trials[index].state = paths[index], states[index]
    return trials
