"""A researcher's own action selection or backup, compiled by itself and called by address.

Kernel and rule share one array: the number of actions, the answer, and then Q, visits and prior.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numba
import numpy as np

from thts.compiled.entries import PlugIn, call
from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Floats, Record, Words, record
from thts.errors import InputError
from thts.search.common.configuration import Config
from thts.search.common.meter import Meter, halt

_HEADER = 2


@record
class StepRequest(Record):
    state: Words
    action: int  # the answer, or -1


@record
class CustomRules(Record):
    config: Config
    meter: Meter

    selection: PlugIn
    backup: PlugIn
    data: Floats
    has_bad_selection: bool
    has_bad_backup: bool
    has_bad_score: bool  # from a registered rule

    simulation: PlugIn  # a Python function
    request: StepRequest


def make_custom_rules(functions: Mapping[str, Any], action_count: int) -> CustomRules:
    custom = CustomRules()
    if functions.keys() & {"action_selection", "backup"}:
        custom.data = np.zeros(_HEADER + 3 * action_count)
    for name, slot in (("action_selection", "selection"), ("backup", "backup")):
        if name in functions:
            setattr(
                custom,
                slot,
                PlugIn(_compiled(name, functions[name]).address, custom.data.ctypes.data),
            )
    return custom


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
    custom: CustomRules, count: int, position: int, gain: float, visits: int, prior: float
) -> None:
    """`gain` is a reward, or minus a cost."""
    data = custom.data
    data[_HEADER + position] = gain
    data[_HEADER + count + position] = visits
    data[_HEADER + 2 * count + position] = prior if custom.config.has_prior else 1 / count


@inline
def _ask(custom: CustomRules, rule: PlugIn, count: int) -> float:
    custom.data[0], custom.data[1] = count, math.nan  # which stays if the rule raises
    call(rule, custom)
    return custom.data[1]


@kernel
def ask_selection(custom: CustomRules, count: int) -> int:
    position = _ask(custom, custom.selection, count)
    if 0 <= position < count:
        return int(position)
    custom.has_bad_selection = True
    halt(custom.meter)
    return 0


@kernel
def ask_backup(custom: CustomRules, count: int) -> float:
    """Gives a cost."""
    value = _ask(custom, custom.backup, count)
    if math.isfinite(value):
        return -value
    custom.has_bad_backup = True
    halt(custom.meter)
    return 0.0


def check_answers(custom: CustomRules) -> None:
    if custom.has_bad_selection:
        raise InputError("action_selection= raised, or gave something that is no position in q.")
    if custom.has_bad_score:
        raise InputError("The rule of action selection gave an action the score NaN.")
    if custom.has_bad_backup:
        raise InputError("backup= raised, or gave no finite value.")
