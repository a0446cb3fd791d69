import math
import random

import numpy as np
import pytest

from thts.heuristics.relaxed_operators import Pairs, make_rules
from thts.heuristics.rule_splitting import split_rules

FACTS = 24


def rules_of(listed):
    """Each is a cost, needs and gains."""
    needs, gains = (
        Pairs(*np.array([(i, f) for i, rule in enumerate(listed) for f in rule[part]]).T)
        for part in (1, 2)
    )
    costs = np.array([rule[0] for rule in listed])
    return make_rules(costs, np.zeros(len(listed), bool), needs, gains, FACTS)


def distances(rules, true, combine):
    found, before = [0 if fact in true else math.inf for fact in range(rules.fact_count)], None
    while found != before:
        before = list(found)
        for rule, cost in enumerate(rules.cost.tolist()):
            needed = [found[f] for f in rules.needs[slice(*rules.need_start[rule : rule + 2])]]
            total = cost + (min(needed) if rules.needs_any[rule] else combine([0, *needed]))
            for fact in rules.gains[slice(*rules.gain_start[rule : rule + 2])]:
                found[fact] = min(found[fact], total)
    return found[:FACTS]


@pytest.mark.parametrize("seed", range(40))
def test_distances_stay_the_same_with_fewer_rules(seed):
    rng, listed = random.Random(seed), []
    parameters = [
        [rng.sample(range(FACTS), width) for _ in range(rng.randint(1, 4))]
        for width in (1, 1, 1, 1, 2, 2)
    ]
    while len(listed) < 300:
        cost, gains = rng.choice([0, 1, 2.5]), rng.sample(range(FACTS), rng.randint(1, 2))
        slots = [rng.choice(parameters) for _ in range(rng.randint(0, 4))]
        listed += [(cost, {f for s in slots for f in rng.choice(s)}, gains) for _ in range(20)]
    rng.shuffle(listed)
    whole = rules_of(listed)
    fewer = split_rules(whole)
    assert len(fewer.cost) < len(whole.cost)
    for _ in range(5):
        true = rng.sample(range(FACTS), rng.randint(1, 4))
        assert distances(fewer, true, sum) == distances(whole, true, sum)
        assert distances(fewer, true, max) == distances(whole, true, max)


def test_each_parameter_of_one_precondition_becomes_one_minimum():
    listed = [(1, (a, b, c), [23]) for a in range(7) for b in range(7, 14) for c in range(14, 21)]
    fewer = split_rules(rules_of(listed))
    assert fewer.needs_any.tolist() == [1, 1, 1, 0]
    assert np.diff(fewer.need_start).tolist() == [7, 7, 7, 3]


def test_a_parameter_of_two_preconditions_is_eliminated_too():
    listed = [(1, (a, a + 7, b), [b, 23]) for a in range(7) for b in range(14, 21)] * 6
    fewer = split_rules(rules_of(listed))
    assert np.diff(fewer.need_start).tolist() == [2] * 7 + [7] + [2] * 7
