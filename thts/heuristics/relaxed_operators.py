"""Relaxed operators, or rules for short: each reaches some facts from others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thts.compiled.records import Bytes, Ints, Record, Singles, Words, record
from thts.model.arrays import Indices, Mask, grouped, starts_of


class Pairs(NamedTuple):
    """Of a rule and a fact, in order of rule."""

    rules: Indices
    facts: Indices


@record
class RuleTable(Record):
    fact_count: int
    work: int  # of exploring them for one batch, in the search's units
    cost: Singles  # [rule]
    needs_any: Bytes  # [rule] one of its needs is enough
    need_start: Ints  # [rule + 1]
    needs: Ints  # facts
    gain_start: Ints  # [rule + 1]
    gains: Ints  # facts

    # The rules that need a fact, as masks on words with a bit for each rule.
    wake_start: Ints  # [fact + 1]
    wake_word: Ints
    wake_mask: Words


def make_rules(
    cost: NDArray[np.floating], needs_any: Mask, needs: Pairs, gains: Pairs, fact_count: int
) -> RuleTable:
    _, by_fact = grouped(needs.facts, np.arange(len(needs.facts)), fact_count)
    rules, facts = needs.rules[by_fact], needs.facts[by_fact]
    firsts = np.flatnonzero(np.diff(facts << 32 | rules >> 6, prepend=-1))
    return RuleTable(
        fact_count=fact_count,
        work=(len(needs.facts) + len(gains.facts)) // 2,
        cost=cost,
        needs_any=needs_any,
        need_start=starts_of(needs.rules, len(cost)),
        needs=needs.facts,
        gain_start=starts_of(gains.rules, len(cost)),
        gains=gains.facts,
        wake_start=starts_of(facts[firsts], fact_count),
        wake_word=rules[firsts] >> 6,
        wake_mask=np.bitwise_or.reduceat(np.int64(1) << (rules & 63), firsts),
    )
