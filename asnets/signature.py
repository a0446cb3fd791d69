"""What a network's weights depend on in a domain: its schemas, and the slots of each.

Order, letter case, variable names, probabilities and costs leave no trace here.
"""

from collections.abc import Iterator
from itertools import chain, groupby, islice, permutations, product
from typing import NamedTuple

from thts.ppddl.lifted import EQUALITY, Atom, Domain, Effect, Literal, Schema, When
from thts.ppddl.walk import changes, literals, ordered_schemas, subeffects

QUANTIFIED = "*"
_MOST_ORDERS = 720  # of parameters that look alike


class Slot(NamedTuple):
    """A distinct lifted atom. An argument is "?0", "?1" and so on, a constant, or QUANTIFIED."""

    predicate: str
    arguments: tuple[str, ...]
    roles: tuple[str, ...]

    def __str__(self) -> str:
        return f"{Atom(self.predicate, self.arguments)} as {' and '.join(self.roles)}"


class Shape(NamedTuple):
    parameter_count: int
    slots: tuple[Slot, ...]


Signature = dict[str, Shape]  # by a schema's label, in order of name


def signature_of(domain: Domain) -> Signature:
    schemas = ordered_schemas(domain)
    return {s.label: Shape(len(s.parameters), canonical_form(s)[0]) for s in schemas}


def predicates_of(signature: Signature) -> list[str]:
    return sorted({slot.predicate for slot in links_of(signature)})


def links_of(signature: Signature) -> list[Slot]:
    """A link is one slot of one schema. They are numbered in this order."""
    return [slot for shape in signature.values() for slot in shape.slots]


def canonical_form(schema: Schema) -> tuple[tuple[Slot, ...], tuple[str, ...]]:
    """The slots, and the parameters in the order that numbers them."""
    names = [name for name, _ in sorted(schema.parameters, key=lambda p: sorted(p.types))]
    uses = [(part, "precondition") for part in literals(schema.precondition)]
    uses += _effect_uses(schema.effect)
    roles: dict[Atom, set[str]] = {}
    for literal, role in uses:
        name, terms = literal.atom
        if name != EQUALITY:
            terms = tuple(QUANTIFIED if t[0] == "?" and t not in names else t for t in terms)
            sign = "" if literal.positive else "negated "
            roles.setdefault(Atom(name, terms), set()).add(sign + role)

    def places(parameter: str) -> list[tuple[str, int, list[str]]]:
        return sorted(
            (atom.name, position, sorted(roles[atom]))
            for atom in roles
            for position, term in enumerate(atom.arguments)
            if term == parameter
        )

    def numbered(order: tuple[str, ...]) -> tuple[Slot, ...]:
        number = {name: f"?{index}" for index, name in enumerate(order)}
        return tuple(
            sorted(
                Slot(name, tuple(number.get(t, t) for t in terms), tuple(sorted(uses)))
                for (name, terms), uses in roles.items()
            )
        )

    alike = [list(group) for _, group in groupby(sorted(names, key=places), key=places)]
    orders = product(*(islice(permutations(group), _MOST_ORDERS) for group in alike))
    order = min((tuple(chain(*parts)) for parts in islice(orders, _MOST_ORDERS)), key=numbered)
    return numbered(order), order


def _effect_uses(effect: Effect) -> Iterator[tuple[Literal, str]]:
    for part in subeffects(effect):
        if isinstance(part, Literal):
            yield part, "effect"
        elif isinstance(part, When) and changes(part):  # a condition on a cost is part of the cost
            yield from ((test, "condition") for test in literals(part.condition))


def differences(trained: Signature, given: Signature) -> list[str]:
    """How a domain differs from the one that a network was made for."""
    found = [f'it lacks the action "{name}"' for name in trained if name not in given]
    found += [f'it adds the action "{name}"' for name in given if name not in trained]
    for name in trained.keys() & given.keys():
        old, new = trained[name], given[name]
        if old.parameter_count != new.parameter_count:
            found.append(
                f'"{name}" has {new.parameter_count} parameters, not {old.parameter_count}'
            )
        else:
            found += [f'"{name}" lacks {slot}' for slot in old.slots if slot not in new.slots]
            found += [f'"{name}" adds {slot}' for slot in new.slots if slot not in old.slots]
    return sorted(found)
