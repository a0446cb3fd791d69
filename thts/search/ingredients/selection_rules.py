"""Rules of action selection. Each scores one action, and a trial takes the highest score.

N counts visits, and Q is a cost. But for UCB1, a rule is compiled by itself, when it is used.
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
def _bonus(arm: Arm) -> float:
    """B sqrt(log N(s))"""
    visits = np.uint64(arm.state_visits)  # so that indexing need not test its sign
    root = _ROOTS_OF_LOGS[visits] if arm.state_visits < _TABULATED else math.sqrt(math.log(visits))
    return arm.exploration * root


@inline
def _rarity(arm: Arm) -> float:
    """1 / sqrt(N(s,a))"""
    visits = np.uint64(arm.visits)
    return _INVERSE_ROOTS[visits] if arm.visits < _TABULATED else 1 / math.sqrt(visits)


@inline
def ucb1(arm: Arm) -> float:
    """B sqrt(log N(s) / N(s,a)) - Q(s,a)"""
    if arm.visits == 0:
        return arm.gain
    return arm.gain + _rarity(arm) * _bonus(arm)


@inline
def simple_asnet(arm: Arm) -> float:
    """B sqrt(log N(s) / N(s,a)) + M pi(a|s) / N(s,a) - Q(s,a)"""
    if arm.visits == 0:
        return arm.gain
    return arm.gain + _rarity(arm) * (_bonus(arm) + _rarity(arm) * arm.influence * arm.prior)


@inline
def ranked_asnet(arm: Arm) -> float:
    """Simple-ASNet, with untried actions in order of pi."""
    return simple_asnet(arm) if arm.visits else arm.prior


@inline
def puct(arm: Arm) -> float:
    """B pi(a|s) sqrt(N(s)) / (1 + N(s,a)) - Q(s,a)"""
    growth = math.sqrt(max(arm.state_visits, 1))
    return arm.gain + arm.exploration * growth * arm.prior / (1 + arm.visits)
