"""Rules of action selection. Each scores one action, and a trial takes the highest score.

N counts visits, and Q is a cost. Each rule is compiled by itself, and only if it is used.
"""

import math

import numpy as np

from thts.compiled.kernels import inline
from thts.compiled.records import Record, record

# By visit count, since logarithms, roots and divisions would slow every step of a trial.
_TABULATED = 1 << 13
_COUNTS = np.maximum(np.arange(_TABULATED), 1)
_ROOTS_OF_LOGS, _INVERSE_ROOTS = np.sqrt(np.log(_COUNTS)), _COUNTS**-0.5


@record
class Arm(Record):
    """The action to score."""

    gain: float  # -Q(s,a)
    visits: int  # N(s,a), trials in flight included
    state_visits: int  # N(s)
    prior: float  # pi(a|s); uniform if there is none
    exploration: float  # B
    influence: float  # M


@inline
def greedy(arm: Arm) -> float:
    """-Q(s,a)"""
    return arm.gain


@inline
def _upper_confidence_bound(arm: Arm, influence: float) -> float:
    total, own = arm.state_visits, arm.visits
    if own == 0:
        return arm.gain
    growth = _ROOTS_OF_LOGS[total] if total < _TABULATED else math.sqrt(math.log(total))
    rarity = _INVERSE_ROOTS[own] if own < _TABULATED else 1 / math.sqrt(own)
    return arm.gain + rarity * (arm.exploration * growth + rarity * influence * arm.prior)


@inline
def ucb1(arm: Arm) -> float:
    """B sqrt(log N(s) / N(s,a)) - Q(s,a)"""
    return _upper_confidence_bound(arm, 0.0)


@inline
def simple_asnet(arm: Arm) -> float:
    """B sqrt(log N(s) / N(s,a)) + M pi(a|s) / N(s,a) - Q(s,a)"""
    return _upper_confidence_bound(arm, arm.influence)


@inline
def ranked_asnet(arm: Arm) -> float:
    """Simple-ASNet, with untried actions in order of pi."""
    return simple_asnet(arm) if arm.visits else arm.prior


@inline
def puct(arm: Arm) -> float:
    """B pi(a|s) sqrt(N(s)) / (1 + N(s,a)) - Q(s,a)"""
    growth = math.sqrt(max(arm.state_visits, 1))
    return arm.gain + arm.exploration * growth * arm.prior / (1 + arm.visits)
