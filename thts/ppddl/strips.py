"""Probabilistic STRIPS operators, given in Python, to a lifted domain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from typing import TypeVar

from thts.errors import InputError
from thts.ppddl.expressions import AmountError
from thts.ppddl.from_python.inference import Inference, Texts
from thts.ppddl.from_python.partition import check_partition
from thts.ppddl.from_python.probabilities import Probability, bounds_of, exact, is_interval
from thts.ppddl.intervals import tightened
from thts.ppddl.lifted import (
    Choice,
    Cost,
    Domain,
    Effect,
    Interval,
    Literal,
    Schema,
    Together,
    When,
)

_TOLERANCE = 1e-6  # on a sum of probabilities, which single precision may have rounded

Item = TypeVar("Item")


@dataclass(frozen=True)
class Change:
    """One set of changes, with its probability. Its cost is added to the operator's."""

    probability: Probability  # a number, or a pair of bounds
    _: KW_ONLY
    add: Texts = ()
    delete: Texts = ()
    cost: float | Fraction = 0


@dataclass(frozen=True)
class Context:
    """Where the condition holds, exactly one of the changes happens."""

    condition: Texts
    changes: Sequence[Change]


@dataclass(frozen=True)
class Operator:
    """Wherever the precondition holds, exactly one of the contexts must."""

    name: str
    contexts: Sequence[Context]
    _: KW_ONLY
    parameters: Mapping[str, str] | Sequence[str] = field(default_factory=dict)
    precondition: Texts = ()
    cost: float | Fraction = 1


def make_domain(operators: Iterable[Operator], constants: Mapping[str, str], name: str) -> Domain:
    inference = Inference(name, constants)
    schemas: dict[str, Schema] = {}
    for operator in _list_of(Operator, operators, "The operators"):
        schema = _schema(operator, inference)
        if schema.name in schemas:
            raise InputError(f'There is already an operator "{schema.name}". Rename one.')
        schemas[schema.name] = schema
    return inference.domain(tuple(schemas.values()))


def _schema(operator: Operator, inference: Inference) -> Schema:
    name, parameters = inference.begin(operator.name, operator.parameters)
    precondition = inference.condition(operator.precondition)
    effects: list[Effect] = [_cost(operator.cost, f'Operator "{name}"')]
    contexts = _list_of(Context, operator.contexts, f'The contexts of operator "{name}"')
    conditions = [inference.condition(context.condition) for context in contexts]
    for number, (context, condition) in enumerate(zip(contexts, conditions, strict=True), 1):
        where = f'Operator "{name}", context {number}'
        effects.append(When(condition, _distribution(context, inference, where)))
    check_partition(name, precondition, conditions)
    return Schema(name, parameters, precondition, Together(tuple(effects)))


def _distribution(context: Context, inference: Inference, where: str) -> Effect:
    changes = _list_of(Change, context.changes, f"{where}: the changes")
    given = [change.probability for change in changes]
    shares = (_intervals if any(map(is_interval, given)) else _shares)(given, where)
    branches = []
    for share, change in zip(shares, changes, strict=True):
        parts: list[Effect] = [Literal(atom) for atom in inference.atoms(change.add)]
        parts += [Literal(atom, positive=False) for atom in inference.atoms(change.delete)]
        cost = _cost(change.cost, where)
        branches.append((share, Together((*parts, cost) if cost.amount else tuple(parts))))
    return Choice(tuple(branches)) if len(branches) > 1 else branches[0][1]


def _shares(given: list[Probability], where: str) -> Sequence[Fraction | Interval]:
    shares = [exact(probability, f"{where}: a probability") for probability in given]
    if min(shares) < 0:
        raise InputError(f"{where}: a probability cannot be below 0, as {float(min(shares))} is.")
    total = sum(shares)
    if abs(float(total) - 1) > _TOLERANCE:
        hint = f" For no change, add Change({float(1 - total):.9g})." if total < 1 else ""
        raise InputError(f"{where}: the probabilities add up to {float(total):.9g}, not 1.{hint}")
    return [share / total for share in shares]


def _intervals(given: list[Probability], where: str) -> Sequence[Fraction | Interval]:
    bounds = [bounds_of(probability, f"{where}: a probability") for probability in given]
    try:
        tightened(bounds)
    except AmountError as error:
        raise InputError(f"{where}: {error}") from None
    return [Interval(*pair) for pair in bounds]


def _cost(amount: object, where: str) -> Cost:
    return Cost(exact(amount, f"{where}: a cost"), "total-cost")


def _list_of(kind: type[Item], given: object, what: str) -> list[Item]:
    items = list(given) if isinstance(given, Iterable) else []
    if not items or not all(isinstance(item, kind) for item in items):
        raise InputError(f"{what} must be a list of one or more thts.{kind.__name__}.")
    return items
