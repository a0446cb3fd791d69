"""Puts a search together from a task or a model, its settings and a prior."""

import typing
from functools import partial
from random import Random as PythonRandom

import numpy as np

from thts.compiled.entries import Entry, PlugIn, call
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Record, Rows, record
from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.heuristics.estimator import distance_from_start, make_heuristic
from thts.heuristics.forgetting import make_forgetter
from thts.heuristics.interface import LANES, Batch, make_batch
from thts.heuristics.options import HeuristicOptions
from thts.model.costs import dearest_action, log_of_most_outcomes, step_cost_bounds
from thts.model.operators import Operators
from thts.model.simulator import Simulator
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
    Verdict,
)
from thts.search.convergence import PROOF_TO_COME
from thts.search.discounting import Discounting, admit_reward, make_discounting, random_reward
from thts.search.dives import make_divers
from thts.search.graph import Graph
from thts.search.greed import FIRST_PATIENCE
from thts.search.nature import make_room_for_nature
from thts.search.outcomes import LISTED_PER_SAMPLE, first_sample_count
from thts.search.prior import BatchPrior, CompiledPrior
from thts.search.settings import Settings
from thts.search.shapes import make_draft
from thts.search.values import UNBOUNDED

_BYTES_OF_A_PYTHON_STATE = 500  # a guess, for a small tuple and its entries in the tables
_FREE_ACTION_SHARE = 0.25  # of the dearest
_WORK_PER_BATCH = 20


def assemble(
    operators: Operators,
    settings: Settings,
    graph: Graph,
    prior: CompiledPrior | BatchPrior | None,
    seed: int | None,
) -> Search:
    """It must then be fitted to its task or model."""
    # The environment's generator may well be given the same seed, and must not be ours.
    random = Random(np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1, np.uint64)[0])
    batch_size = width = 1
    if isinstance(prior, BatchPrior):
        batch_size, width = prior.batch_size, prior.batch_size * (1 + prior.overlaps)
    reads_prior = settings.action_selection in ("puct", "custom") or settings.needs_prior
    return Search(
        operators=operators,
        graph=graph,
        recipe=_recipe(operators, settings),
        discounting=Discounting(),
        random=random,
        counts=Counts(),
        root_state=zeros(operators.word_count, np.int64),
        heuristic=PlugIn(),
        spare_heuristic=PlugIn(),
        batch=make_batch(operators.word_count),
        batch_states=zeros(LANES, np.int32),
        prior=prior.plug_in if isinstance(prior, CompiledPrior) else PlugIn(),
        has_prior=prior is not None and (reads_prior or settings.backup in ("bellman", "custom")),
        is_trusted=prior is not None,
        divers=make_divers(0),
        request=PriorRequest(),
        waiting=zeros(width, np.int32),
        batch_size=batch_size,
        group_end=batch_size,
        trials=_trials(width, operators.word_count),
        sweep=Sweep(),
        needs_root=True,
        work_per_batch=_WORK_PER_BATCH,
        work_per_prior=prior.work if prior else 0,
        roots_of_logs=ROOTS_OF_LOGS,
        inverse_roots=INVERSE_ROOTS,
        step=make_step(operators, random),
        first_sample=random.counter >> 2,
        actions=zeros(operators.action_count + 1, np.int32),
        options=Rows(Option, operators.action_count),
        verdict=Verdict(),
    )


def admit_nature(search: Search, settings: Settings) -> None:
    operators, recipe, is_hostile = search.operators, search.recipe, settings.nature == "worst"
    search.has_nature = True
    search.nature, search.draft = make_room_for_nature(operators, is_hostile), make_draft(operators)
    recipe.is_contested = is_hostile and not settings.discount and settings.backup == "bellman"


def fit_to_model(search: Search, simulator: Simulator, settings: Settings) -> None:
    search.is_model = True
    # No bound on an unexplored state holds without one on the rewards.
    search.recipe.tips_are_bounds = simulator.declares_bounds
    search.grows_outcomes = not (simulator.lists_outcomes or settings.initialise)
    search.graph.bytes_per_state += _BYTES_OF_A_PYTHON_STATE
    least, most = -simulator.highest_reward, -simulator.lowest_reward
    _discount(search, make_discounting(least, most, 0.0, search.graph.discount))
    simulator.on_higher_reward = partial(admit_reward, search.discounting, search.graph.discount)
    if not simulator.declares_bounds:
        search.recipe.penalty = search.recipe.final_penalty = UNBOUNDED


def fit_to_task(search: Search, task: Task, settings: Settings) -> None:
    operators, recipe = task.operators, search.recipe
    if not task.has_goal and not operators.cost.any():
        raise InputError(
            f'"{task.name}" has no goal, no rewards and no costs, so there is nothing to plan for.'
        )
    recipe.tips_are_bounds = task.discounted or settings.is_admissible
    # A user's heuristic takes this one's place, which still sets the scale.
    name = settings.heuristic if settings.heuristic in HEURISTICS else "h-add"
    least_cost = _cost_of_free_actions(task, settings)
    options = HeuristicOptions(task, task.discounted, settings.retries, least_cost)
    search.heuristic = make_heuristic(name, options)
    search.may_sample = log_of_most_outcomes(operators) > np.log(LISTED_PER_SAMPLE * recipe.samples)
    if settings.forgetting != "never":
        search.forgetter = make_forgetter(options)
    if settings.discount:
        least, most = step_cost_bounds(operators)
        _discount(search, make_discounting(least, most, task.goal_reward, settings.discount))
        if not task.has_goal:
            reward = random_reward(task, PythonRandom(search.random.counter))
            search.discounting.steady_gain = reward / (1 - settings.discount)
        return

    dearest = dearest_action(operators)
    distance = distance_from_start(task, name) if settings.backup == "bellman" else 0.0
    distance = distance if distance < np.inf else 0.0
    recipe.steps_per_cost = 1 / (dearest or np.inf)
    recipe.final_penalty = settings.dead_end_penalty or UNBOUNDED
    # The first penalty is far above the way to the goal. Larger ones steer worse.
    recipe.penalty = settings.dead_end_penalty or max(500 * (dearest or 1.0), 5 * distance)
    search.divers = make_divers(distance * recipe.steps_per_cost)
    if settings.prove and not settings.is_admissible:
        exact = HeuristicOptions(task, retries=settings.retries) if least_cost else options
        search.other_heuristic = make_heuristic("h-max", exact)
        search.proof = PROOF_TO_COME
    if settings.dead_end_penalty in (None, task.dead_end_penalty) and not settings.is_admissible:
        search.greedier_at = FIRST_PATIENCE
        if settings.heuristic == "h-add":
            both = _Heuristics(first=search.heuristic, spare=make_heuristic("h-ff", options))
            search.heuristic = PlugIn.of(_ask_first, both)
            search.spare_heuristic = PlugIn.of(_ask_spare, both)


@record
class _Heuristics(Record):
    """One context for both, since the search changes to the spare by its function alone."""

    first: PlugIn
    spare: PlugIn


@Entry
def _ask_first(both: _Heuristics, batch: Batch) -> None:
    call(both.first, batch)


@Entry
def _ask_spare(both: _Heuristics, batch: Batch) -> None:
    call(both.spare, batch)


def _discount(search: Search, discounting: Discounting) -> None:
    """Giving up only has to be worse than any policy."""
    search.discounting = discounting
    search.recipe.penalty = search.recipe.final_penalty = 1.001 * discounting.highest_cost or 1.0


def _cost_of_free_actions(task: Task, settings: Settings) -> float:
    """Without one, the heuristic sees no progress in them. It must not spoil an admissible one."""
    if not settings.retries or task.discounted or settings.is_admissible:
        return 0.0
    least, most = step_cost_bounds(task.operators)
    return 0.0 if least else _FREE_ACTION_SHARE * (most or 1.0)


def _recipe(operators: Operators, settings: Settings) -> Recipe:
    recipe = Recipe(greed=1.0)
    for name, field in Settings.model_fields.items():
        if name in Recipe.numba_type.fields and (value := getattr(settings, name)) is not None:
            is_choice = isinstance(value, str)
            setattr(
                recipe, name, typing.get_args(field.annotation).index(value) if is_choice else value
            )
    recipe.samples = settings.samples or first_sample_count(operators)
    recipe.skips_solved = settings.outcome_selection == "unsolved" or (
        settings.outcome_selection == "adversarial" and settings.backup == "bellman"
    )
    return recipe


def _trials(count: int, word_count: int) -> Rows[Trial]:
    trials = Rows(Trial, count)
    paths, states = zeros((count, PATH_LIMIT), np.int32), zeros((count, word_count), np.int64)
    trials.owned = paths, states
    for index in range(count):
        trials[index].path, trials[index].state = paths[index], states[index]
    return trials
