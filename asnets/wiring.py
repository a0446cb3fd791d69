"""A problem's half of the network: which actions and propositions are related, and how.

A port is where one link meets one proposition. All the actions of a schema that have the same
proposition in a slot share a port, so each weight matrix is applied once per port and not once
per action. The port of a quantified slot has every proposition that the slot can stand for.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from asnets.signature import QUANTIFIED, canonical_form, predicates_of, signature_of
from thts.memo import remembered
from thts.model.arrays import Indices, distinct_rows, joined, keys_of, ungrouped
from thts.model.grounding.atoms import ALWAYS, NEVER
from thts.model.grounding.grounder import Grounding
from thts.model.operators import Operators
from thts.model.task import Task
from thts.ppddl.lifted import Atom


@dataclass(frozen=True)
class Wiring:
    action_schema: Indices  # [action]
    port_link: Indices  # [port] in rising order
    proposition_predicate: Indices  # [proposition]
    proposition_atom: Indices  # [proposition] its number, NEVER or ALWAYS
    proposition_goal: Indices  # [proposition] 1 if the goal asks for it, -1 if for its negation
    slot_action: Indices  # with `slot_port`, a pair for each slot of each action
    slot_port: Indices
    member_port: Indices  # with `member_proposition`, a pair for each proposition of each port
    member_proposition: Indices


@remembered
def wire(task: Task) -> Wiring:
    grounding = task.grounding
    object_count = len(grounding.objects.names)
    port_link: list[Indices] = []
    slot_action: list[Indices] = []
    slot_port: list[Indices] = []
    members: dict[str, list[tuple[Indices, Indices]]] = defaultdict(list)  # ports and arguments
    port_count = 0
    for index, (schema, actions) in enumerate(
        zip(grounding.schemas, grounding.actions, strict=True)
    ):
        slots, order = canonical_form(schema)
        for slot in slots:
            terms = tuple(order[int(t[1:])] if t[0] == "?" else t for t in slot.arguments)
            bound = actions.arguments(Atom("", tuple(t for t in terms if t != QUANTIFIED)))
            distinct, port_of_action = distinct_rows(bound, object_count)
            ports, arguments = _members(grounding, Atom(slot.predicate, terms), distinct)
            members[slot.predicate].append((port_count + ports, arguments))
            slot_action.append(grounding.first_action[index] + np.arange(len(actions)))
            slot_port.append(port_count + port_of_action)
            port_link.append(np.full(len(distinct), len(port_link)))
            port_count += len(distinct)

    member_port: list[Indices] = []
    member_proposition: list[Indices] = []
    atoms: list[Indices] = []  # by predicate
    for predicate in predicates_of(signature_of(task.problem.domain)):
        member_port += [ports for ports, _ in members[predicate]]
        arguments = np.concatenate([arguments for _, arguments in members[predicate]])
        distinct, proposition_of_member = distinct_rows(arguments, object_count)
        member_proposition.append(sum(map(len, atoms)) + proposition_of_member)
        atoms.append(grounding.atoms.numbers(predicate, distinct))
    return Wiring(
        action_schema=np.repeat(np.arange(len(grounding.schemas)), np.diff(grounding.first_action)),
        port_link=joined(port_link),
        proposition_predicate=joined([np.full(len(part), i) for i, part in enumerate(atoms)]),
        proposition_atom=joined(atoms),
        proposition_goal=_goal_flags(grounding.operators)[joined(atoms)],
        slot_action=joined(slot_action),
        slot_port=joined(slot_port),
        member_port=joined(member_port),
        member_proposition=joined(member_proposition),
    )


def _members(grounding: Grounding, slot: Atom, ports: Indices) -> tuple[Indices, Indices]:
    """Pairs of a port and a proposition's arguments. `ports` has the slot's bound arguments."""
    columns = [index for index, term in enumerate(slot.arguments) if term != QUANTIFIED]
    if len(columns) == len(slot.arguments):
        return np.arange(len(ports)), ports
    object_count = len(grounding.objects.names)
    candidates = grounding.atoms.relations[slot.name].rows
    port_keys, keys = keys_of(ports, object_count), keys_of(candidates[:, columns], object_count)
    matches = np.isin(keys, port_keys)
    # A port that matches no true atom gets a false one, so that none is empty.
    empty = np.flatnonzero(~np.isin(port_keys, keys))
    false = np.zeros((len(empty), len(slot.arguments)), np.int64)
    false[:, columns] = ports[empty]
    return (
        joined([port_keys.searchsorted(keys[matches]), empty]),
        np.concatenate([candidates[matches], false]),
    )


def _goal_flags(operators: Operators) -> Indices:
    """By atom, with room at the end for the indices NEVER and ALWAYS."""
    flags = np.zeros(operators.atom_count - min(NEVER, ALWAYS), np.int64)
    nodes = np.array([operators.goal])
    while len(nodes):
        _, tests = ungrouped(operators.test_start, operators.tests, nodes)
        flags[tests[tests >= 0] // 2] = 1 - 2 * (tests[tests >= 0] % 2)
        _, nodes = ungrouped(operators.child_start, operators.children, ~tests[tests < 0])
    return flags
