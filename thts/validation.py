"""Checking settings with Pydantic, the same way in every package."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from thts.errors import InputError, unknown_name

Checked = TypeVar("Checked", bound=BaseModel)
STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def given_values(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A key may have dashes for underscores, and None means not given."""
    return {key.replace("-", "_"): value for key, value in overrides.items() if value is not None}


def validated(model: type[Checked], values: Mapping[str, Any]) -> Checked:
    """Reports the first mistake as an InputError."""
    for key in values:
        if key not in model.model_fields:
            raise unknown_name("setting", key, model.model_fields)
    try:
        return model(**values)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise first["ctx"]["error"] from None
        advice = first["msg"].replace("Input", "it", 1)
        raise InputError(f"Bad value {first['input']!r} for {first['loc'][0]}: {advice}.") from None


def refuse(*rules: tuple[bool, str]) -> None:
    """Raises the message of the first rule that is broken."""
    for is_broken, message in rules:
        if is_broken:
            raise InputError(message)
