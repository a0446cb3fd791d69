"""From the planner's arguments to settings and plug-ins, and from those to a search."""

import random
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from thts.errors import InputError, checked_seed
from thts.model.simulator import Simulator
from thts.model.task import Task
from thts.model.worlds import TaskWorld, World
from thts.search.answers import Answers
from thts.search.assembly import admit_nature, assemble, fit_to_model, fit_to_task
from thts.search.context import Search, halt
from thts.search.graph import Graph
from thts.search.guides import WORK_PER_CALL, Batched, FunctionPrior, as_batched
from thts.search.presets import auto_for_model
from thts.search.prior import BatchPrior, CompiledPrior, Prior
from thts.search.rules import make_rule_data, rule_plug_in
from thts.search.settings import PLUGGABLE, Settings, given_values, resolve, resolve_for


class Equipment:
    """All that a search is made from, which outlives any one search."""

    def __init__(
        self,
        task: Any,
        algorithm: str,
        prior: Any,
        value: Any,
        seed: Any,
        overrides: dict[str, Any],
    ) -> None:
        self._seed = checked_seed(seed)
        self.world: World = (
            TaskWorld(task)
            if isinstance(task, Task)
            else Simulator(task, random.Random(None if seed is None else f"planner {self._seed}"))
        )
        given = given_values(overrides)
        self._functions = {name: given[name] for name in PLUGGABLE if callable(given.get(name))}
        self._has_critic = value is not None
        self.settings = self._resolved(algorithm, given, prior is not None)
        self._check(algorithm, prior)

        function_prior = None
        self.prior: CompiledPrior | BatchPrior | None = None
        if isinstance(prior, Prior):
            self.prior = prior.bind(task, self.settings.device, self.settings.usual_batch)
        elif prior is not None:
            every = task.operators.action_count if isinstance(task, Task) else None
            function_prior = FunctionPrior(self.world, prior, every)
            self.prior = function_prior.bound()
        self._estimator = self._guide("value", value) or self._guide("heuristic")
        simulation = self._guide("simulation")
        self.answers = Answers(
            self.world, self.settings, self._estimator, simulation, function_prior
        )

    def new_search(self, graph: Graph) -> Search:
        world, settings = self.world, self.settings
        search = assemble(world.operators, settings, graph, self.prior, self._seed)
        search.question = self.answers.question
        if world.imprecise and settings.nature != "nominal":
            admit_nature(search, settings)
        if isinstance(world, Simulator):
            fit_to_model(search, world, settings)
        elif isinstance(world, TaskWorld):
            fit_to_task(search, world.task, settings)
        if self._estimator or isinstance(world, Simulator):
            search.work_per_batch = WORK_PER_CALL
            search.discounting.has_critic = world.discounted
        self.answers.attach(search)
        self.answers.callbacks.on_error = partial(halt, weakref.proxy(search))  # no cycle
        if self._functions.keys() & {"action_selection", "backup"}:
            search.rule_data = make_rule_data(world.operators.action_count)
            for name, slot in (("action_selection", "selection_rule"), ("backup", "backup_rule")):
                if name in self._functions:
                    setattr(
                        search, slot, rule_plug_in(name, self._functions[name], search.rule_data)
                    )
        # The next search, after a reset, should not repeat this one's luck.
        self._seed = self._seed if self._seed is None else search.random.counter
        return search

    def _guide(self, name: str, function: Callable[..., Any] | None = None) -> Batched | None:
        function = self._functions.get(name) if function is None else function
        return None if function is None else as_batched(name, function, self.world.features)

    def _resolved(self, algorithm: str, given: dict[str, Any], has_prior: bool) -> Settings:
        for name in PLUGGABLE:
            if name not in self._functions and given.get(name) == "custom":
                raise InputError(f'For {name}, give the function itself in place of "custom".')
        given |= dict.fromkeys(self._functions, "custom")
        if self._has_critic:  # dives steer by a heuristic
            given = {"dive_share": 0} | given
        if isinstance(self.world, TaskWorld):
            return resolve_for(self.world.task, algorithm, given)
        if isinstance(self.world, Simulator) and algorithm == "auto":
            is_tree = "backup" in given and given["backup"] != "bellman"
            merge = given.get("merge", self.world.lists_outcomes and not is_tree)
            if merge and not is_tree and "simulation" in self._functions:
                del given["simulation"]  # it only values the tips
            changes = auto_for_model(bool(merge) and not is_tree, has_prior, self._has_critic)
            if self.world.imprecise:
                changes["outcome_selection"] = "adversarial"
            given = changes | given
        return resolve(algorithm, given, self.world.discounted, self.world.imprecise)

    def _check(self, algorithm: str, prior: Any) -> None:
        settings, is_model = self.settings, isinstance(self.world, Simulator)
        simulations = settings.simulation, settings.other_simulation
        rules = [
            (
                prior is None and settings.needs_prior,
                f'"{algorithm}" with these settings needs a prior: prior= or --policy.',
            ),
            (
                not (prior is None or isinstance(prior, Prior) or callable(prior)),
                f"Expected a prior, not {type(prior).__name__}. See asnets.load.",
            ),
            (
                settings.device not in (None, "auto", "cpu") and not isinstance(prior, Prior),
                f'The device "{settings.device}" is for a network: give prior= or --policy.',
            ),
            (is_model and isinstance(prior, Prior), "An ASNet needs a PPDDL task, not a model."),
            (
                self._has_critic and not self.world.discounted,
                "value= is a critic of rewards, and this is a goal problem. Give heuristic=.",
            ),
            (
                self.world.discounted and "heuristic" in self._functions,
                "heuristic= estimates costs to a goal, and this is a reward problem. Give value=.",
            ),
            (
                is_model and ("heuristic" in simulations or settings.forgetting != "never"),
                "simulation=heuristic and forgetting need a PPDDL task.",
            ),
            (settings.other_simulation == "custom", "Only simulation= can be a function."),
            (
                is_model
                and not getattr(self.world, "lists_outcomes", True)
                and not settings.initialise
                and (settings.merge or settings.outcome_selection == "unsolved"),
                "With samples, merge=true and outcome_selection=unsolved need initialise=true.",
            ),
        ]
        for broken, message in rules:
            if broken:
                raise InputError(message)
