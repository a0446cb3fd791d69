"""Fewer rules that give the same distances, whether needs are summed or maximised.

Rules with the same cost and needs become one. So do rules that differ in just one need, since

    min over x of (rest + distance(x)) = rest + min over x of distance(x)

That minimum is a new fact, which other rules can share. Where rules differ in several needs, those
first become one new fact. Each round so eliminates a parameter that the effect does not mention.
A set is known by the sum of its facts' random 64-bit keys.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thts.compiled.machine import scramble
from thts.heuristics.relaxed_operators import Pairs, RuleTable, make_rules
from thts.model.arrays import Indices, distinct_pairs, joined, ungrouped

_FEWEST_RULES = 256  # fewer take longer to split than they can save
_FEWEST_ALIKE = 3
_MOST_ROUNDS = 6
_NEED, _GAIN, _COST = range(3)

Keys = NDArray[np.uint64]


class _Table(NamedTuple):
    place: Indices  # [rule] among the original rules; a definition's is found last
    cost: NDArray[np.float32]
    needs: Pairs
    gains: Pairs
    needs_any: bool = False


def split_rules(rules: RuleTable) -> RuleTable:
    """The facts keep their numbers, and the new ones follow."""
    if len(rules.cost) < _FEWEST_RULES:
        return rules
    every = np.arange(len(rules.cost))
    needs = Pairs(*ungrouped(rules.need_start, rules.needs, every))
    gains = Pairs(*ungrouped(rules.gain_start, rules.gains, every))
    table, fact_count = _merged(_Table(every, rules.cost, needs, gains)), rules.fact_count
    definitions: list[_Table] = []
    for _ in range(_MOST_ROUNDS):
        step = _with_minima(table, fact_count) or _with_sums(table, fact_count)
        if step is None:
            break
        table, fact_count = _merged(step[0]), fact_count + len(step[1].cost)
        definitions.append(step[1])
    return _in_order([*definitions, table], fact_count)


def _keys(numbers: NDArray[np.integer], role: int) -> Keys:
    return scramble(scramble(numbers.astype(np.uint64) + 1) + role)


def _set_keys(pairs: Pairs, count: int, role: int = _NEED) -> Keys:
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, pairs.rules, _keys(pairs.facts, role))
    return sums


def _with_cost(table: _Table, pairs: Pairs, role: int) -> Keys:
    return _set_keys(pairs, len(table.cost), role) + _keys(table.cost.view(np.int32), _COST)


def _alike(keys: Keys) -> tuple[Indices, Indices]:
    """For each key, the position of the first that equals it, and the number that do."""
    order = keys.argsort()  # `unique` would sort stably, which takes three times as long
    ordered = keys[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=~ordered[:1]))
    counts = np.diff(starts, append=len(keys))
    firsts, sizes = np.empty((2, len(keys)), np.int64)
    firsts[order] = np.minimum.reduceat(order, starts).repeat(counts)
    sizes[order] = counts.repeat(counts)
    return firsts, sizes


def _led_by(table: _Table, leaders: Indices) -> _Table:
    """Only the leaders stay. Each takes over the gains of the rules that it leads."""
    stays = leaders == np.arange(len(leaders))
    number, kept = np.cumsum(stays) - 1, stays[table.needs.rules]
    return table._replace(
        place=table.place[stays],
        cost=table.cost[stays],
        needs=Pairs(number[table.needs.rules[kept]], table.needs.facts[kept]),
        gains=Pairs(*distinct_pairs(number[leaders[table.gains.rules]], table.gains.facts)),
    )


def _merged(table: _Table) -> _Table:
    return _led_by(table, _alike(_with_cost(table, table.needs, _NEED))[0])


def _defined(parts: Pairs, first_fact: int, needs_any: bool) -> tuple[Pairs, _Table]:
    """A new fact for each distinct set of parts: the rules with their facts, and its definition."""
    users, owners = np.unique(parts.rules, return_inverse=True)
    needs = Pairs(*distinct_pairs(owners, parts.facts))
    same, _ = _alike(_set_keys(needs, len(users)))
    facts = first_fact + np.unique(same, return_inverse=True)[1]
    free, gains = np.zeros(len(users), np.float32), Pairs(np.arange(len(users)), facts)
    definitions = _Table(users, free, needs, gains, needs_any)
    return Pairs(users, facts), _led_by(definitions, same)


def _replaced(table: _Table, positions: Indices, new: Pairs) -> _Table:
    """With some positions in `needs` dropped, and new needs added."""
    rules = joined([np.delete(table.needs.rules, positions), new.rules])
    facts = joined([np.delete(table.needs.facts, positions), new.facts])
    return table._replace(needs=Pairs(*distinct_pairs(rules, facts)))


def _with_minima(table: _Table, first_fact: int) -> tuple[_Table, _Table] | None:
    """One rule for each group that differs in just one need, and the new facts' definitions."""
    (rules, facts), count = table.needs, len(table.cost)
    whole = _with_cost(table, table.gains, _GAIN) + _set_keys(table.needs, count)
    without = whole[rules] - _keys(facts, _NEED)
    # Ties go by fact, so that the rules of one schema give up the same precondition.
    merit, best = _alike(without)[1] << 32 | facts, np.zeros(count, np.int64)
    np.maximum.at(best, rules, merit)
    chosen = np.flatnonzero(merit == best[rules])
    firsts, sizes = _alike(without[chosen])
    odd, firsts = chosen[sizes >= _FEWEST_ALIKE], chosen[firsts[sizes >= _FEWEST_ALIKE]]
    if not len(odd):
        return None
    new, definitions = _defined(Pairs(rules[firsts], facts[odd]), first_fact, True)
    leaders = np.arange(count)
    leaders[rules[odd]] = rules[firsts]
    return _led_by(_replaced(table, odd, new), leaders), definitions


def _with_sums(table: _Table, first_fact: int) -> tuple[_Table, _Table] | None:
    """One need for all those that set a rule apart from the others of its cost and gains."""
    (rules, facts), count = table.needs, len(table.cost)
    aims = _with_cost(table, table.gains, _GAIN)
    rivals = _alike(aims)[1]
    is_own = _alike(aims[rules] + _keys(facts, _NEED))[1] < rivals[rules]
    own = Pairs(rules[is_own], facts[is_own])
    recurs = _alike(_set_keys(own, count))[1] >= _FEWEST_ALIKE
    pays = recurs & (rivals >= _FEWEST_ALIKE) & (np.bincount(own.rules, minlength=count) > 1)
    parts = np.flatnonzero(is_own & pays[rules])
    if not len(parts):
        return None
    new, definitions = _defined(Pairs(rules[parts], facts[parts]), first_fact, False)
    return _replaced(table, parts, new), definitions


def _in_order(tables: list[_Table], fact_count: int) -> RuleTable:
    """A new fact's definition comes just before the first rule that needs it."""
    counts = [len(table.cost) for table in tables]
    first_use, places = np.full(fact_count, np.iinfo(np.int64).max), [tables[-1].place]
    for user, used in pairwise(reversed(tables)):
        np.minimum.at(first_use, user.needs.facts, places[0][user.needs.rules])
        places.insert(0, first_use[used.gains.facts])
    order = np.argsort(joined(places), kind="stable")
    numbers = np.split(np.argsort(order), np.cumsum(counts)[:-1])

    def renumbered(parts: list[Pairs]) -> Pairs:
        rules = joined([number[part.rules] for number, part in zip(numbers, parts, strict=True)])
        return Pairs(*distinct_pairs(rules, joined([part.facts for part in parts])))

    return make_rules(
        joined([table.cost for table in tables])[order],
        np.repeat([table.needs_any for table in tables], counts)[order],
        renumbered([table.needs for table in tables]),
        renumbered([table.gains for table in tables]),
        fact_count,
    )
