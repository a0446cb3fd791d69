"""From a planner's arguments to its settings, and from those to a search."""

import typing
from functools import partial, singledispatch
from typing import Any

import numpy as np

from thts.compiled.entries import PlugIn
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Rows
from thts.errors import checked_seed
from thts.heuristics.interface import LANES
from thts.model.successors import make_step
from thts.model.task import Task
from thts.search.adapters.adapter import Adapter, ModelParts
from thts.search.adapters.python_adapter import PythonAdapter
from thts.search.adapters.task_adapter import TaskAdapter
from thts.search.adapters.user_functions import UserFunctions
from thts.search.auto.dives import make_dives
from thts.search.auto.schedule import begin_schedule
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import FIRST_HEURISTIC, HEURISTIC_COUNT, Config, Steering
from thts.search.common.constants import TUNING
from thts.search.common.meter import NO_LIMIT, WORK_BETWEEN_CLOCK_CHECKS, Counts, Meter, halt
from thts.search.context import Search, connect
from thts.search.dp.bellman import Backups
from thts.search.dp.component import Component
from thts.search.dp.sweep import Sweep
from thts.search.graph.pools import Graph
from thts.search.guidance.estimates import Estimates
from thts.search.guidance.prior_queue import PriorQueue
from thts.search.ingredients import SELECTION_RULES
from thts.search.ingredients.action_selection import Selection, rule_entry
from thts.search.ingredients.custom import CustomRules, StepRequest, make_custom_rules
from thts.search.ingredients.expansion import Expander
from thts.search.ingredients.recommendation import NodeReport, Option, Verdict
from thts.search.ingredients.selection_rules import Arm
from thts.search.ingredients.simulation import Simulation
from thts.search.ingredients.trials import make_trial_pool
from thts.search.prior import BatchPrior, CompiledPrior, PriorRequest
from thts.search.robust.best_response import BestResponse, make_best_response
from thts.search.robust.tree_builder import TreeBuilder, make_tree_builder
from thts.search.settings import Settings
from thts.validation import given_values, refuse

_WORK_PER_BATCH = 20
_FIRST_SAMPLES = 8
_NODES_PER_EXPANSION = 2_000_000  # of the operators' forest, so huge effects get fewer samples
_CHOICES = {  # the settings that `Config` has; one that is a name becomes its position among these
    name: typing.get_args(field.annotation)
    for name, field in Settings.model_fields.items()
    if name in Config.numba_type.fields
}


@singledispatch
def adapter_for(model: Any, seed: int | None) -> Adapter:
    return PythonAdapter(model, seed)


adapter_for.register(Task, TaskAdapter)


class Builder:
    """All that a search is made from, which outlives any one search."""

    def __init__(self, task: Any, arguments: dict[str, Any]) -> None:
        """The arguments are a planner's."""
        given = given_values(arguments)
        prior, value, seed = (given.pop(name, None) for name in ("prior", "value", "seed"))
        self._seed, algorithm = checked_seed(seed), given.pop("algorithm", "auto")
        self._adapter = adapter_for(task, self._seed)
        self.states = self._adapter.states
        self.users = users = UserFunctions(self.states, prior, value, given)
        given |= dict.fromkeys(users.functions, "custom")
        if users.has_critic:  # dives steer by a heuristic
            given = {"dive_share": 0} | given
        self.settings = settings = self._adapter.settings(algorithm, given, users)
        refuse(
            (
                prior is None and settings.needs_prior,
                f'"{algorithm}" with these settings needs a prior: prior= or --policy.',
            ),
            (
                settings.device not in (None, "auto", "cpu") and not users.network,
                f'The device "{settings.device}" is for a network: give prior= or --policy.',
            ),
            (settings.other_simulation == "custom", "Only simulation= can be a function."),
        )
        self.prior: CompiledPrior | BatchPrior | None = users.batch_prior()
        if users.network:
            self.prior = users.network.bind(task, settings.device, settings.usual_batch)

    def search(self, graph: Graph, component: Component, counts: Counts, proves: bool) -> Search:
        settings, operators, prior = self.settings, self.states.operators, self.prior
        # The environment's generator may well be given the same seed, and must not be ours.
        entropy = np.random.SeedSequence(self._seed, spawn_key=(1,))
        random, meter = Random(entropy.generate_state(1, np.uint64)[0]), Meter(counts=counts)
        # The next search, after a reset, should not repeat this one's random numbers.
        self._seed = self._seed if self._seed is None else random.counter
        self.users.callbacks.on_error = partial(halt, meter)
        samples = max(1, min(_FIRST_SAMPLES, _NODES_PER_EXPANSION // len(operators.kind)))
        samples = settings.samples or samples
        parts = self._adapter.parts(settings, self.users, meter, samples, random.counter)
        model, objective = parts.model, parts.objective
        model.operators, model.step = operators, make_step(operators, random)
        model.actions = zeros(operators.action_count + 1, np.int32)
        model.first_sample = random.counter >> 2
        model.builder, nature, is_hostile = (
            TreeBuilder(),
            BestResponse(),
            settings.nature == "worst",
        )
        if self.states.imprecise and settings.nature != "nominal":
            model.has_nature, model.builder = True, make_tree_builder(operators)
            nature = make_best_response(operators, is_hostile)
            is_goal_graph = settings.backup == "bellman" and not settings.discount
            objective.is_adversarial = is_hostile and is_goal_graph
        objective.has_critic |= self.users.has_critic
        size, groups = 1, 1
        if isinstance(prior, BatchPrior):
            size, groups = prior.batch_size, 1 + prior.overlaps
        search = Search(
            config=_config(settings, prior is not None, model.is_slow),
            tuning=TUNING,
            objective=objective,
            steering=Steering(),
            meter=meter,
            random=random,
            root_state=zeros(operators.word_count, np.int64),
            graph=graph,
            model=model,
            nature=nature,
            estimates=self._estimates(parts),
            priors=PriorQueue(
                compiled=prior.plug_in if isinstance(prior, CompiledPrior) else PlugIn(),
                request=PriorRequest(),
                work_per_state=prior.work if prior else 0,
                waiting=zeros(size * groups, np.int32),
            ),
            backups=Backups(),
            sweep=Sweep(component=component),
            trials=make_trial_pool(size, groups, operators.word_count),
            custom=self._custom_rules(),
            selection=_selection(settings),
            expander=Expander(),
            simulation=Simulation(),
            dives=make_dives(objective.start_distance * objective.steps_per_cost),
            report=NodeReport(options=Rows(Option, operators.action_count), verdict=Verdict()),
        )
        connect(search)
        begin_schedule(search, samples, prior is not None, proves)
        return search

    def _estimates(self, parts: ModelParts) -> Estimates:
        users, forgetting = self.users, self.settings.forgetting
        if users.estimator:
            parts.heuristics[FIRST_HEURISTIC] = users.callbacks.plug_in(users.estimate_batch)
        heuristics = Rows(PlugIn, HEURISTIC_COUNT)
        heuristics.owned = parts.heuristics
        for index, plug_in in parts.heuristics.items():
            heuristics.memory[index].data[:] = bytes(plug_in)
        probation = TUNING.probation + TUNING.probation_per_atom * self.states.operators.atom_count
        is_slow = users.estimator or parts.model.is_slow
        return Estimates(
            heuristics=heuristics,
            batch=users.batch,
            batch_states=zeros(LANES, np.int32),
            work_per_batch=WORK_BETWEEN_CLOCK_CHECKS if is_slow else _WORK_PER_BATCH,
            forgetter=parts.forgetter,
            forgets=forgetting != "never",
            probation=NO_LIMIT if forgetting == "always" else probation,
        )

    def _custom_rules(self) -> CustomRules:
        users, operators = self.users, self.states.operators
        custom = make_custom_rules(users.functions, operators.action_count)
        if users.simulation:
            request = custom.request = StepRequest(state=zeros(operators.word_count, np.int64))
            custom.simulation = users.callbacks.plug_in(
                lambda: setattr(request, "action", users.simulate_step(request.state))
            )
        return custom


def _config(settings: Settings, has_prior: bool, is_slow: bool) -> Config:
    config, rule = Config(), SELECTION_RULES[settings.action_selection]
    for name, choices in _CHOICES.items():
        value = getattr(settings, name)
        setattr(config, name, choices.index(value) if choices else value)
    is_adversarial, is_graph = settings.outcome_selection == "adversarial", config.backup == BELLMAN
    config.nominal_share = settings.nominal_share if is_adversarial else 1.0
    config.skips_solved = settings.outcome_selection == "unsolved" or (is_adversarial and is_graph)
    is_read = rule.prior != "unread" or settings.backup == "custom"
    config.selection_reads_prior = has_prior and is_read
    config.has_prior = has_prior and (is_read or settings.needs_prior or is_graph)
    config.is_greedy = is_greedy = settings.action_selection == "greedy"
    config.tries_each_action = rule.tries_each_action and not (is_greedy and settings.initialise)
    # A simulation from the root adds no visit, so it only counts where untried actions are scored.
    is_wasted = settings.recommendation == "most-visited" and rule.tries_each_action
    config.simulates_root = not (is_slow and is_wasted)
    return config


def _selection(settings: Settings) -> Selection:
    name, arm = settings.action_selection, Arm(influence=settings.influence)
    is_inlined = name in ("ucb1", "custom") or (name, settings.backup) == ("greedy", "bellman")
    rule = 0 if is_inlined else rule_entry(SELECTION_RULES[name].score).compile()
    return Selection(rule=rule, is_custom=name == "custom", arm=arm)
