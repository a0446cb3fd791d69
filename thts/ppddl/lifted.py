"""Domains and problems as read: checked, in lower case, and with variables still free.

A term is an object's name, or a variable's name with its "?". Conditions are in negation normal
form, and no quantifier rebinds a variable of an enclosing scope.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from thts.ppddl.source import Place

ROOT_TYPE = "object"
EQUALITY = "="


class Atom(NamedTuple):
    """A predicate, or a static function, applied to terms."""

    name: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"({' '.join((self.name, *self.arguments))})"


class Variable(NamedTuple):
    name: str
    types: tuple[str, ...]  # several for (either ...)


@dataclass(frozen=True)
class Literal:
    """In a condition, a test. In an effect, an add, or if negative a delete."""

    atom: Atom
    positive: bool = True


@dataclass(frozen=True)
class And:
    parts: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Or:
    parts: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Forall:
    variables: tuple[Variable, ...]
    body: Condition


@dataclass(frozen=True)
class Exists:
    variables: tuple[Variable, ...]
    body: Condition


Condition = Literal | And | Or | Forall | Exists


@dataclass(frozen=True)
class Arithmetic:
    symbol: str  # "+", "-", "*" or "/"
    operands: tuple[Amount, ...]


Amount = Fraction | Atom | Arithmetic  # the atom is a static function


class Interval(NamedTuple):
    lower: Amount
    upper: Amount


@dataclass(frozen=True)
class Constraint:
    """On named probabilities, which are the functions that it reads and that have no value."""

    smaller: Amount
    larger: Amount
    place: Place | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Cost:
    """A negative amount is a reward."""

    amount: Amount
    account: str  # "reward" or "total-cost"
    place: Place | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Together:
    parts: tuple[Effect, ...] = ()


@dataclass(frozen=True)
class When:
    condition: Condition
    effect: Effect


@dataclass(frozen=True)
class ForEach:
    variables: tuple[Variable, ...]
    effect: Effect


@dataclass(frozen=True)
class Choice:
    """At most one branch happens. Probability left over means no change.

    Either every branch has an interval, or none has; see `intervals.with_leftover`.
    """

    branches: tuple[tuple[Amount | Interval, Effect], ...]
    place: Place | None = field(default=None, compare=False, repr=False)
    is_oneof: bool = False


Effect = Literal | Cost | Together | When | ForEach | Choice


@dataclass(frozen=True)
class Schema:
    name: str
    parameters: tuple[Variable, ...]
    precondition: Condition
    effect: Effect
    variant: str = ""  # where several share the name: its number of parameters, or their types

    @property
    def label(self) -> str:
        """Unique within the domain."""
        return f"{self.name}/{self.variant}" if self.variant else self.name


@dataclass(frozen=True)
class Domain:
    name: str
    supertypes: Mapping[str, frozenset[str]]  # type -> itself and all above it, ROOT_TYPE too
    constants: Mapping[str, tuple[str, ...]]  # object -> its declared types
    predicates: Mapping[str, tuple[Variable, ...]]
    functions: Mapping[str, tuple[Variable, ...]]  # static ones: not reward or total-cost
    schemas: tuple[Schema, ...]


@dataclass(frozen=True)
class Problem:
    name: str
    domain: Domain
    objects: Mapping[str, tuple[str, ...]]  # object -> its declared types; no domain constants
    init: tuple[Atom, ...]  # without repeats, in the order written
    function_values: Mapping[Atom, Fraction]
    goal: Condition | None
    init_choices: tuple[Choice, ...] = ()  # independent draws, which add atoms to `init`
    goal_reward: Fraction = Fraction(0)
    metric: str | None = None  # the quantity that it names
    constraints: tuple[Constraint, ...] = ()
    widen: Fraction = Fraction(0)  # the margin that turns precise probabilities into intervals
