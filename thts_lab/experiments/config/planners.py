"""A config's planners: defaults, sweeps, and settings that grow with the problem."""

import itertools
import math
import typing
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from thts.errors import InputError, checked_name, unknown_name
from thts.search.settings import PLUGGABLE, Settings
from thts.validation import STRICT, validated
from thts_lab.experiments.config.parsing import (
    check_names,
    filled,
    listed,
    placeholders,
    table,
    within,
)
from thts_lab.experiments.config.plug_ins import PlugIns

_GUIDES = ("prior", "value")  # the planner takes them beside its settings
_KEYS = (*Settings.model_fields, *_GUIDES, "policy", "needs", "defaults")
_PLUGGABLE = (*_GUIDES, *PLUGGABLE)
# A planner that gives one of a pair takes neither from the defaults.
_ALTERNATIVES = ({"seconds", "trials"}, {"policy", "prior"})
_MOST_PLANNERS = 10_000
_OF_THE_EXPERIMENT = {"seed": "seeds"} | {
    key: key for key in ("title", "rounds", "seeds", "step_limit", "baseline", "problems")
}


class _Linear(BaseModel):
    model_config = STRICT

    per_size: float
    plus: float = 0

    def at(self, size: float) -> Fraction:
        """In decimals, so that 0.29 of 100 rounds down to 29."""
        return Fraction(str(self.per_size)) * Fraction(str(size)) + Fraction(str(self.plus))


@dataclass(frozen=True, eq=False)
class ListedPlanner:
    """One planner of the experiment."""

    name: str
    title: str  # of its table, which a sweep shares
    given: dict[str, Any]  # the algorithm, settings and plug-ins
    policy: str | None
    plug_ins: PlugIns

    @property
    def critic(self) -> str | None:
        """The name of a built-in one."""
        is_named = "value" in self.given and "value" not in self.plug_ins.functions
        return str(self.given["value"]) if is_named else None

    def settings_at(self, size: float) -> dict[str, Any]:
        return {
            key: _at(key, value, size) if isinstance(value, dict) else value
            for key, value in self.given.items()
            if key not in (*_GUIDES, *self.plug_ins.functions)
        }


def _at(key: str, rule: dict[str, Any], size: float) -> float:
    with within(key):
        value = validated(_Linear, table(rule)).at(size)
        if abs(value) > 1e300:
            raise InputError(f"It is too large at size {size:g}.")
    kind = Settings.model_fields[key].annotation
    return math.floor(value) if int in (kind, *typing.get_args(kind)) else float(value)


def read_planners(
    tables: dict[str, Any], defaults: dict[str, Any], policies: Collection[str], folder: Path
) -> list[ListedPlanner]:
    with within("defaults"):
        defaults = _checked(defaults)
    planners = []
    for title, entry in tables.items():
        with within(f'planner "{title}"'):
            values = _with_defaults(_checked(entry), defaults)
            needs = listed(values.pop("needs", []))
            for name, given in _swept(title, values):
                policy = given.pop("policy", None)
                if policy is not None and str(policy) not in policies:
                    if not policies:
                        raise InputError(f'Name "{policy}" in a [policies] table first.')
                    raise unknown_name("policy", str(policy), policies)
                plug_ins = PlugIns(_references(given), needs, folder)
                policy = None if policy is None else str(policy)
                planners.append(ListedPlanner(name, title, given, policy, plug_ins))
    check_names("planner", (each.name for each in planners), "Rename one, or list a value once.")
    return planners


def _checked(entry: object) -> dict[str, Any]:
    values = table(entry)
    for key, value in values.items():
        if key in _OF_THE_EXPERIMENT:
            name = _OF_THE_EXPERIMENT[key]
            raise InputError(f'"{name}" is for the whole experiment. Put it above every table.')
        if key[:1].isdigit() and isinstance(value, dict):
            raise InputError('A name with a dot needs quotes, as in [planners."UCT-0.5"].')
        checked_name("setting", key, _KEYS)
    if {"policy", "prior"} <= values.keys():
        raise InputError("Give a policy or a prior, not both.")
    if not isinstance(values.get("defaults", True), bool):
        raise InputError("defaults is true or false.")
    return values


def _with_defaults(own: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    replaced = {key for pair in _ALTERNATIVES if pair & own.keys() for key in pair}
    shared = defaults if own.get("defaults", True) else {}
    values = {"algorithm": "auto"} | {k: v for k, v in shared.items() if k not in replaced} | own
    values.pop("defaults", None)
    return values


def _swept(title: str, values: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Every combination of the listed values. The name shows those that the title does not."""
    lists = {key: value for key, value in values.items() if isinstance(value, list)}
    count = math.prod(map(len, lists.values()))
    if not 1 <= count <= _MOST_PLANNERS:
        raise InputError(
            f"Its lists make {count:,} planners; the range is 1 to {_MOST_PLANNERS:,}."
        )
    unnamed = [key for key in lists if key not in placeholders(title)]
    template = title + "".join(f" {key}={{{key}}}" for key in unnamed)
    planners = []
    for choice in itertools.product(*lists.values()):
        given = values | dict(zip(lists, choice, strict=True))
        planners.append((filled(template, {k: _shown(v) for k, v in given.items()}), given))
    return planners


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        rule = table(value)
        return f"{rule.get('per_size')}n" + (f"+{rule['plus']}" if "plus" in rule else "")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _references(given: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in given.items()
        if key == "prior" or (key in _PLUGGABLE and {":", "."} & set(str(value)))
    }
