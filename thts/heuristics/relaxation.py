"""The delete relaxation of the all-outcomes determinisation, as flat tables.

A fact is a literal that something tests, a disjunction, or the goal. A rule reaches some facts
from others: there is one for each effect node that makes a tested literal true, one for each
option of a disjunction, and one for the goal.
"""

import numpy as np
from numpy.typing import NDArray

from thts.compiled.records import Ints, Record, Words, record
from thts.compiled.vectors import Vectors8
from thts.heuristics.interface import FAR
from thts.heuristics.relaxed_operators import Pairs, RuleTable, make_rules
from thts.heuristics.rule_splitting import split_rules
from thts.memo import remembered
from thts.model.applicability import pack
from thts.model.arrays import Indices, distinct_pairs, ungrouped
from thts.model.costs import charges, cost_of_retries
from thts.model.grounding.grounder import Grounding
from thts.model.operators import DISJUNCTION, Operators


@record
class Relaxation(Record):
    word_count: int
    action_count: int
    goal: int  # fact
    literal_fact: Ints  # [literal] -1 if nothing tests it
    tested_true: Words  # [word] the atoms whose positive literal is a fact
    tested_false: Words

    node: Ints  # [rule] in the operators
    action: Ints  # [rule] the action count for disjunctions and the goal
    rules: RuleTable  # a cost is that of the effect nodes from the action down to the rule's own
    split: RuleTable  # they give the same distances sooner, but belong to no action

    distance: Vectors8  # [fact] from each state of the batch
    explored: bool  # `distance` is that of the whole of the last batch
    dirty: Words  # a bit for each rule that must be looked at again


def path_tests(operators: Operators, nodes: Indices) -> tuple[Indices, Indices]:
    """The tests of each node and of all above it, with the node's position in `nodes`."""
    owners, above = _ancestry(operators, nodes)
    positions, tests = ungrouped(operators.test_start, operators.tests, above)
    return owners[positions], tests


def _ancestry(operators: Operators, nodes: Indices) -> tuple[Indices, Indices]:
    """Pairs of a position in `nodes` and that node or one above it."""
    owners, levels = [np.arange(len(nodes))], [nodes]
    while len(levels[-1]):
        parents = operators.parent[levels[-1]].astype(np.int64)
        owners.append(owners[-1][parents >= 0])
        levels.append(parents[parents >= 0])
    return np.concatenate(owners), np.concatenate(levels)


class Facts:
    """Numbers the tests: disjunctions, which are below 0, come first."""

    def __init__(self, operators: Operators) -> None:
        self.tests = np.unique(operators.tests)
        self.goal = len(self.tests)
        self.count = self.goal + 1

    def of(self, tests: NDArray[np.integer]) -> Indices:
        return self.tests.searchsorted(tests)


@remembered
def split_tables(tables: Relaxation) -> Relaxation:
    return tables.copied(split=split_rules(tables.rules))


@remembered
def priced_tables(
    grounding: Grounding, unit_costs: bool, retries: bool, least_cost: float
) -> Relaxation:
    """Not split, and without an exploration's arrays."""
    tables = _plain_tables(grounding)
    operators, action = grounding.operators, tables.action
    cost = tables.rules.cost
    if not unit_costs:
        owners, above = _ancestry(operators, tables.node)
        cost = np.maximum(
            np.bincount(owners, charges(operators)[above]), least_cost * cost.astype(float)
        )
        if retries:
            cost += np.append(cost_of_retries(operators), 0)[action]
        # Sums of such costs round in float32, and must not end above the true cost.
        cost = np.where(cost * 256 % 1 == 0, cost, cost * (1 - 1e-5)).clip(max=FAR)
    rules = tables.rules.copied(cost=cost)
    return tables.copied(rules=rules, split=rules)


def unit_cost_tables(grounding: Grounding, rank: Indices | None = None) -> Relaxation:
    """Not split. `rank` orders the actions found equally late."""
    operators = grounding.operators
    facts = Facts(operators)
    literal_fact = np.full(2 * operators.atom_count, -1)
    literals = facts.tests[facts.tests >= 0]
    literal_fact[literals] = facts.of(literals)

    gainers, gains = _gains(operators, facts, literal_fact)
    nodes = np.flatnonzero(np.bincount(gainers))
    action = np.full(len(nodes), operators.action_count)
    np.minimum.at(action, *_ancestry(operators, nodes))

    # In the order that exploration found them, one pass over the rules does most of the work.
    tie_break = action if rank is None else np.append(rank, len(rank))[action]
    order = np.lexsort((tie_break, np.append(grounding.depth, np.inf)[action]))
    rule_of = np.argsort(order)
    needers, tests = path_tests(operators, nodes[order])
    rules = make_rules(
        (action[order] < operators.action_count).astype(float),
        np.zeros(len(nodes), bool),
        Pairs(*distinct_pairs(needers, facts.of(tests))),
        Pairs(*distinct_pairs(rule_of[nodes.searchsorted(gainers)], gains)),
        facts.count,
    )
    return Relaxation(
        word_count=operators.word_count,
        action_count=operators.action_count,
        goal=facts.goal,
        literal_fact=literal_fact,
        tested_true=pack(literal_fact[0::2] >= 0, operators.word_count),
        tested_false=pack(literal_fact[1::2] >= 0, operators.word_count),
        node=nodes[order],
        action=action[order],
        rules=rules,
        split=rules,
    )


_plain_tables = remembered(unit_cost_tables)


def _gains(operators: Operators, facts: Facts, literal_fact: Indices) -> tuple[Indices, Indices]:
    """Pairs of a node and a fact that it reaches."""
    nodes = np.arange(len(operators.kind))
    changers, changes = ungrouped(operators.change_start, operators.changes, nodes)
    tested = literal_fact[changes] >= 0
    gates = np.flatnonzero(operators.kind == DISJUNCTION)
    positions, options = ungrouped(operators.child_start, operators.children, gates)
    return (
        np.concatenate([changers[tested], options, [operators.goal]]),
        np.concatenate([literal_fact[changes[tested]], facts.of(~gates[positions]), [facts.goal]]),
    )
