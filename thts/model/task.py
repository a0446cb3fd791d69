"""A ground task, with the states and actions that users handle."""

from __future__ import annotations

import pickle
import random
import unicodedata
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from thts.compiled.records import Words
from thts.errors import InputError, suggestion
from thts.model.applicability import choose_watched_atoms
from thts.model.grounding.grounder import Grounding
from thts.model.starts import Starts
from thts.model.state_queries import StateQueries, draw_seed
from thts.model.state_text import StateText
from thts.model.successors import OUTCOME_LIMIT
from thts.ppddl import make_problem
from thts.ppddl.from_python.probabilities import Probability, with_margin, with_probabilities
from thts.ppddl.lifted import Atom, Problem, Variable
from thts.ppddl.vocabulary import Vocabulary
from thts.ppddl.walk import has_only_oneof


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    arguments: tuple[str, ...]
    index: int = field(compare=False, repr=False)  # within the task that made it

    def __str__(self) -> str:
        return str(Atom(self.name, self.arguments))


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """Hashable and immutable. `task.atoms(state)` spells it out."""

    task: Task
    bits: bytes

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State) or self.bits != other.bits:
            return False
        return self.task is other.task or self.task.atoms(self) == other.task.atoms(other)

    def __hash__(self) -> int:
        return hash(self.bits)

    def __deepcopy__(self, _: object) -> State:
        return self

    def __repr__(self) -> str:
        return f"State({' '.join(self.task.atoms(self, static=False))})"


class Successor(NamedTuple):
    probability: float
    state: State
    cost: float


class Task:
    """Made by `thts.load`, `thts.loads`, `Domain.task` or `Task.replace`, and never changed."""

    def __init__(self, problem: Problem, unit_costs: bool, size_limit: int) -> None:
        if unit_costs and problem.goal is None:
            raise InputError(
                f'The problem "{problem.name}" has no goal, so unit costs would leave nothing to '
                "aim for. Load it without unit_costs=True or --unit-costs."
            )
        self.problem = problem
        self.name = problem.name
        self.unit_costs = unit_costs
        self._size_limit = size_limit
        self.grounding = Grounding(problem, unit_costs, size_limit)
        self.operators = self.grounding.operators
        choose_watched_atoms(self.operators, self.grounding.atoms)
        self.has_goal = problem.goal is not None
        # The objective is then discounted reward, and a cost is minus a reward.
        self.discounted = self.grounding.earns_reward or not self.has_goal
        # Paid on arrival. It is no part of any action's cost.
        self.goal_reward = float(problem.goal_reward) if self.discounted else 0.0
        # The highest R P(goal) - cost is the lowest cost where missing the goal costs R.
        counts = problem.metric == "reward" and self.grounding.declares_costs
        counts &= problem.goal_reward > 0 and not self.discounted
        self.dead_end_penalty = float(problem.goal_reward) if counts else None
        opening = self.grounding.opening
        self.imprecise = self.operators.is_imprecise or bool(opening and opening.is_imprecise)
        # Unless another nature is stated, the branches of each `oneof` are then equally likely.
        self.fair = self.imprecise and has_only_oneof(problem)
        self.starts = Starts(self.grounding)
        self._queries = StateQueries(self.operators)
        self._state_text = StateText(problem, self.grounding.atoms, self.operators.word_count)
        self._actions: dict[int, Action] = {}

    def __repr__(self) -> str:
        sizes = f"{self.operators.atom_count} atoms, {self.operators.action_count} actions"
        return f"<Task {self.name}: {sizes}>"

    def __copy__(self) -> Task:
        return self

    def __deepcopy__(self, _: object) -> Task:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        _by_pickle[self._pickled] = self
        return _unpickled, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.problem, self.unit_costs, self._size_limit))

    def replace(
        self,
        *,
        objects: Mapping[str, str] | Iterable[str] | None = None,
        init: Iterable[str] | State | None = None,
        goal: str | Iterable[str] | None = None,
        probabilities: Mapping[str, Probability] | None = None,
        widen: float | None = None,
    ) -> Task:
        """A task of the same domain. Each part given replaces the old one whole.

        `probabilities` changes only the named ones that it lists.
        """
        if isinstance(init, State):
            init = init.task.atoms(init)
        problem = make_problem(
            self.problem.domain, objects=objects, init=init, goal=goal, base=self.problem
        )
        if probabilities is not None:
            problem = with_probabilities(problem, probabilities)
        if widen is not None:
            problem = with_margin(problem, widen)
        return Task(problem, self.unit_costs, self._size_limit)

    @cached_property
    def initial_state(self) -> State:
        """The likeliest, if the start is uncertain."""
        return State(self, self.starts.likeliest)

    def initial_states(self) -> list[tuple[float, State]]:
        """Every state that the task can start in, with its probability, the likeliest first."""
        return [(probability, State(self, bits)) for probability, bits in self._listed_starts()]

    def _listed_starts(self) -> list[tuple[float, bytes]]:
        if self.starts.listed is None:
            raise InputError(
                f'"{self.name}" can start in more than {OUTCOME_LIMIT:,} ways, too many to list '
                "or to solve. Play it, or draw a start with task.sample_initial."
            )
        return self.starts.listed

    def sample_initial(self, rng: random.Random) -> State:
        """A random start. It takes one draw from `rng`, or none if the start is certain."""
        return State(self, self.starts.sample(_checked(rng)))

    def state(self, atoms: Iterable[str]) -> State:
        """The state in which just these atoms are true. Static ones may all be left out."""
        return State(self, self._state_text.bits(atoms))

    def atoms(self, state: State, *, static: bool = True) -> list[str]:
        """The atoms true in a state."""
        texts = self._state_text.fluent_texts(self.bits_of(state))
        return texts + self._state_text.static_texts if static else texts

    def is_goal(self, state: State) -> bool:
        return self._queries.holds(self.operators.goal, self.bits_of(state))

    def applicable(self, state: State) -> list[Action]:
        """In order of schema and arguments. A goal has none: it is terminal."""
        if self.is_goal(state):
            return []
        return [self.action_at(index) for index in self._queries.applicable(self.bits_of(state))]

    def successors(self, state: State, action: Action | str) -> list[Successor]:
        """Every outcome of an applicable action. Imprecise probabilities are the nominal ones."""
        bits = self.bits_of(state)
        outcomes = self._queries.outcomes(self.applicable_index(action, bits), bits)
        if outcomes is None:
            raise InputError(
                f"{action} has more than {OUTCOME_LIMIT:,} outcomes. Draw one with task.sample."
            )
        return [Successor(p, State(self, after), cost) for (after, cost), p in outcomes.items()]

    def sample(self, state: State, action: Action | str, rng: random.Random) -> tuple[State, float]:
        """One random successor, with its cost. It always takes one draw from `rng`."""
        bits = self.bits_of(state)
        index = self.applicable_index(action, bits)
        after, cost = self._queries.sample(index, bits, draw_seed(_checked(rng)))
        return State(self, after), cost

    def action(self, text: str) -> Action:
        """The action written as, say, "(pick-up b1 b2)"."""
        if not isinstance(text, str):
            raise InputError(f'Give an action as text, such as "(pick-up b1 b2)", not {text!r}.')
        plain = unicodedata.normalize("NFC", text).lower().strip()
        name, *arguments = plain.removeprefix("(").removesuffix(")").split() or [""]
        index = self.grounding.action_index(name, tuple(arguments))
        if index is None:
            hint = self._why_no_action(name, arguments)
            raise InputError(f"{text} is not an action that can occur in this task.{hint}")
        return self.action_at(index)

    def action_at(self, index: int) -> Action:
        if index not in self._actions:
            grounding, count = self.grounding, self.operators.action_count
            if not isinstance(index, Integral) or not 0 <= index < count:
                raise InputError(f"Actions are numbered from 0 to {count - 1}, not {index!r}.")
            schema = int(grounding.first_action.searchsorted(index, "right")) - 1
            row = grounding.actions[schema].rows[index - grounding.first_action[schema]]
            arguments = grounding.objects.named(row.tolist())
            self._actions[index] = Action(grounding.schemas[schema].name, arguments, index)
        return self._actions[index]

    def bits_of(self, state: State) -> bytes:
        """A state's packed form. One from another task is translated by its atoms' names."""
        if not isinstance(state, State):
            raise InputError(
                f"Expected a state, not {type(state).__name__}. Make one with task.state([...])."
            )
        if state.task is self:
            return state.bits
        true = dict.fromkeys(state.task.atoms(state))
        translated = self.state(list(true))
        for atom in self._state_text.static_texts:
            if atom not in true:
                raise InputError(
                    f"The state is of another task, where the static atom {atom} is false."
                )
        return translated.bits

    def words_of(self, state: State) -> Words:
        """The same, as an array for kernels."""
        return np.frombuffer(self.bits_of(state), np.int64).copy()

    def applicable_index(self, action: Action | str, bits: bytes) -> int:
        if not isinstance(action, Action) or self._actions.get(action.index) is not action:
            action = self.action(str(action))
        if self._queries.holds(self.operators.goal, bits):
            raise InputError(f"{action} is not applicable: the state is a goal, which is terminal.")
        if not self._queries.holds(action.index, bits):
            raise InputError(f"{action} is not applicable in this state.")
        return action.index

    def _why_no_action(self, name: str, arguments: list[str]) -> str:
        forms = [schema.parameters for schema in self.grounding.schemas if schema.name == name]
        if not forms:
            names = dict.fromkeys(schema.name for schema in self.grounding.schemas)
            return suggestion(name, names) or f" The actions are: {', '.join(names)}."
        vocabulary = Vocabulary(self.problem.domain, self.problem.objects, [])

        def complaint(parameters: tuple[Variable, ...]) -> str:
            pairs = zip(arguments, parameters, strict=True)
            return next(filter(None, (vocabulary.misfit(*pair, name) for pair in pairs)), "")

        complaints = [complaint(form) for form in forms if len(form) == len(arguments)]
        if not complaints:
            spelled = (str(Atom(name, tuple(variable for variable, _ in form))) for form in forms)
            return f" The form is {' or '.join(spelled)}."
        return f" {complaints[0]}" if all(complaints) else " Its precondition can never hold."


_by_pickle: WeakValueDictionary[bytes, Task] = WeakValueDictionary()
# A worker that is sent states one at a time holds none of them in between.
_last_ground: deque[Task] = deque(maxlen=1)


def _unpickled(pickled: bytes) -> Task:
    """The tables hold addresses, so a process that lacks the task grounds it afresh."""
    task = _by_pickle.get(pickled)
    if task is None:
        task = _by_pickle[pickled] = Task(*pickle.loads(pickled))
        task._pickled = pickled
        _last_ground.append(task)
    return task


def _checked(rng: random.Random) -> random.Random:
    if not hasattr(rng, "random"):
        raise InputError(f"Expected a generator such as random.Random(0), not {rng!r}.")
    return rng
