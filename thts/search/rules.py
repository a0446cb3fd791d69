"""A researcher's own action selection or backup, compiled by itself and called by address.

Kernel and rule share one array: the number of actions, the answer, and then Q, visits and prior.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from thts.compiled.entries import PlugIn, call
from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Floats
from thts.errors import InputError
from thts.search.context import Search, halt

_HEADER = 2


def make_rule_data(action_count: int) -> Floats:
    return np.zeros(_HEADER + 3 * action_count)


def rule_plug_in(name: str, function: Callable[..., Any], data: Floats) -> PlugIn:
    return PlugIn(_compiled(name, function).address, data.ctypes.data)


@cache
def _compiled(name: str, function: Callable[..., Any]) -> Any:
    rule = function if numba.extending.is_jitted(function) else numba.njit(function)

    def entry(pointer: Any, _: Any) -> None:
        count = int(pointer[0])
        q, visits, prior = numba.carray(pointer, (_HEADER + 3 * count,))[_HEADER:].reshape(3, count)
        pointer[1] = rule(q, visits, prior)

    try:
        return numba.cfunc(numba.void(numba.types.CPointer(numba.float64), numba.types.voidptr))(
            entry
        )
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise InputError(
            f"{name}= takes a function of (q, visits, prior) that gives a number, and that Numba "
            f"can compile. Numba says:\n{error}"
        ) from error


@inline
def offer(
    search: Search, count: int, position: int, gain: float, visits: int, prior: float
) -> None:
    """`gain` is a reward, or minus a cost."""
    data = search.rule_data
    data[_HEADER + position] = gain
    data[_HEADER + count + position] = visits
    data[_HEADER + 2 * count + position] = prior if search.has_prior else 1 / count


@inline
def _ask(search: Search, rule: PlugIn, count: int) -> float:
    search.rule_data[0], search.rule_data[1] = count, math.nan  # which stays if the rule raises
    call(rule, search)
    return search.rule_data[1]


@kernel
def ask_selection(search: Search, count: int) -> int:
    position = _ask(search, search.selection_rule, count)
    if 0 <= position < count:
        return int(position)
    search.has_bad_selection = True
    halt(search)
    return 0


@kernel
def ask_backup(search: Search, count: int) -> float:
    """Gives a cost."""
    value = _ask(search, search.backup_rule, count)
    if math.isfinite(value):
        return -value
    search.has_bad_backup = True
    halt(search)
    return 0.0


def check_answers(search: Search) -> None:
    if search.has_bad_selection:
        raise InputError("action_selection= raised, or gave something that is no position in q.")
    if search.has_bad_backup:
        raise InputError("backup= raised, or gave no finite value.")
