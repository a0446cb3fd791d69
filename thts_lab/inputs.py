"""From what was typed to tasks, settings and a safe place to write."""

from __future__ import annotations

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import thts
from thts.errors import InputError
from thts.files import check_writable

if TYPE_CHECKING:
    from thts.ppddl.lifted import Problem

_DEEPEST_NESTING = 32


@dataclass(frozen=True)
class ProblemSource:
    specs: list[str]  # files, or bundled problems
    names: list[str]
    seed: int = 0
    unit_costs: bool = False
    size_limit: int | None = None
    widen: float = 0
    instances: int = 1

    def bundled(self) -> list[str]:
        """All the specs, or none if they are files."""
        found = list(filter(_is_bundled, self.specs))
        if 0 < len(found) < len(self.specs):
            raise InputError("Give either PPDDL files or bundled problems, not both.")
        return found

    def task(self, command: str) -> thts.Task:
        task, *others = self.tasks()
        if others:
            raise InputError(f"thts {command} takes one problem at a time.")
        return task

    def tasks(self) -> list[thts.Task]:
        """Files with several problems need `names`."""
        from thts.ppddl import read_files, read_text

        if bundled := self.bundled():
            import envs

            # Generators that ignore the seed repeat themselves.
            texts = dict.fromkeys(
                (envs.domain_text(name), envs.problem_text(name, size, self.seed + instance))
                for name, sizes in map(envs.sizes, bundled)
                for size in sizes
                for instance in range(self.instances)
            )
            groups = [read_text(*pair) for pair in texts]
        else:
            groups = [read_files(*self.specs)]
        return [
            self.ground(group.problem(name)) for group in groups for name in self.names or (None,)
        ]

    def ground(self, problem: Problem) -> thts.Task:
        from thts.model.grounding.limits import SIZE_LIMIT
        from thts.ppddl.from_python.probabilities import with_margin

        problem = with_margin(problem, self.widen)
        return thts.Task(problem, self.unit_costs, self.size_limit or SIZE_LIMIT)


def _is_bundled(spec: str) -> bool:
    if os.path.isfile(spec):
        return False
    import envs  # and with it Gymnasium, which files do not need

    return envs.is_bundled(spec)


def assignments(pairs: Iterable[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, and each KEY=VALUE. The settings' own types convert the text."""
    values = {key: value for key, value in flags.items() if value is not None}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f'--set takes KEY=VALUE, not "{pair}".')
        values[key.strip().replace("-", "_")] = value.strip()
    return values


def check_output(out: Path, inputs: Iterable[str | Path]) -> None:
    check_writable(out)
    if any(Path(path).resolve() == out.resolve() for path in inputs):
        raise InputError(f"{out} is one of the inputs, and --out would overwrite it.")


def read_toml(path: Path) -> dict[str, Any]:
    from thts.validation import given_values

    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}.{_culprit(text, error)}") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
    except RecursionError:
        values = None
    # Dotted keys nest without recursion here, and would overflow whatever walks them later.
    if values is None or _nesting(values) > _DEEPEST_NESTING:
        raise InputError(f"{path} has tables or lists nested more than {_DEEPEST_NESTING} deep.")
    return given_values(values)


def _culprit(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Pasted text brings characters that look like a space or a quote, or like nothing."""
    if not (place := re.search(r"line (\d+), column (\d+)\)$", str(error))):
        return ""
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if character.isascii():
        return ""
    name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
    return f" The character there is a {name}; type it again in ASCII, or delete it."


def _nesting(values: dict[str, Any]) -> int:
    level: list[Any] = [values]
    depth = 0
    while level := [
        item
        for each in level
        for item in (each.values() if isinstance(each, dict) else each)
        if isinstance(item, dict | list)
    ]:
        depth += 1
    return depth
