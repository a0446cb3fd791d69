"""A config's problems, each with all the text that it needs."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

import thts
from thts.errors import InputError, unknown_name
from thts.ppddl import Definitions
from thts.ppddl.source import Source as Text
from thts.ppddl.source import open_source
from thts.validation import STRICT, validated
from thts_lab.experiments.config.parsing import (
    check_names,
    filled,
    find_files,
    listed,
    table,
    within,
)
from thts_lab.inputs import ProblemSource
from thts_lab.problem_files import distinct_names, problems_in

_MOST_PROBLEMS = 10_000


class _Group(BaseModel):
    """One [[problems]] table. The keys that it shares with `ProblemSource` say how to load."""

    model_config = STRICT

    bundled: list[str] | None = None
    files: list[str] | None = None
    pick: list[str] | None = None
    problem_seed: list[int] = [0]
    name: str = "{name}"
    family: str | None = None
    size: list[float] | None = None
    unit_costs: bool = False
    size_limit: int | None = Field(None, ge=1)
    widen: float = Field(0, ge=0, le=1)


@dataclass(frozen=True, eq=False)
class ListedProblem:
    name: str
    family: str
    size: float
    texts: list[Text]
    own_name: str  # in the texts
    loading: ProblemSource

    def task(self) -> "thts.Task":
        return self.loading.ground(Definitions(self.texts).problem(self.own_name))

    def contents(self) -> list[Any]:
        """For a fingerprint. Defaults are left out, so that a new option outdates nothing."""
        plain = asdict(ProblemSource([], []))
        options = {key: value for key, value in asdict(self.loading).items() if value != plain[key]}
        return [[text.text for text in self.texts], self.own_name, options]


class _Found(NamedTuple):
    name: str
    family: str
    size: float
    texts: list[Text]  # its own comes last


def read_problems(entries: list[Any], folder: Path) -> list[ListedProblem]:
    problems = []
    for number, entry in enumerate(_as_tables(entries), 1):
        with within(f"problems, entry {number}"):
            values = table(entry)
            for key in values.keys() & {"bundled", "files", "pick", "problem_seed", "size"}:
                values[key] = listed(values[key])
            problems += _read_group(validated(_Group, values), folder)
    filed = [each for each in problems if Path(each.texts[-1].name).is_absolute()]  # not bundled
    names = distinct_names([(each.name, each.texts[-1].name) for each in filed])
    renamed = dict(zip(filed, names, strict=True))
    problems = [replace(each, name=renamed.get(each, each.name)) for each in problems]
    advice = 'List each once, or give their tables a name, such as name = "{file}".'
    check_names("problem", (problem.name for problem in problems), advice)
    return problems


def _as_tables(entries: list[Any]) -> list[Any]:
    """Plain paths go together, as one's domain may be in another."""
    import envs

    tables: list[Any] = []
    files: list[str] = []
    for entry in entries:
        if envs.is_bundled(entry):
            tables.append({"bundled": entry})
        elif isinstance(entry, str):
            tables += [] if files else [{"files": files}]
            files.append(entry)
        else:
            tables.append(entry)
    return tables


def _read_group(group: _Group, folder: Path) -> list[ListedProblem]:
    if bool(group.bundled) == bool(group.files):
        raise InputError("Give either bundled or files.")
    if group.files and "problem_seed" in group.model_fields_set:
        raise InputError("problem_seed is for bundled problems.")
    found = _from_files(group.files, folder) if group.files else _generated(group)
    if group.pick is not None:
        names, picked = [each.name for each in found], {name.lower() for name in group.pick}
        if unknown := picked.difference(names):
            raise unknown_name("problem", min(unknown), names)
        found = [each for each in found if each.name in picked]
    if not found:
        raise InputError("There is no problem here.")
    sizes = group.size or [each.size for each in found]
    if len(sizes) not in (1, len(found)):
        raise InputError(f"size has {len(sizes)} numbers, for {len(found)} problems.")
    loading = replace(
        ProblemSource([], []), **group.model_dump(include=set(ProblemSource.__annotations__))
    )
    problems = []
    for each, size in zip(found, sizes * (len(found) // len(sizes)), strict=True):
        parts = {"name": each.name, "file": Path(each.texts[-1].name).stem, "size": f"{size:g}"}
        name, family = filled(group.name, parts), group.family or each.family
        problems.append(ListedProblem(name, family, size, each.texts, each.name, loading))
    return problems


def _generated(group: _Group) -> list[_Found]:
    import envs

    ranges = [envs.sizes(spec) for spec in group.bundled or ()]
    if sum(len(sizes) for _, sizes in ranges) * len(group.problem_seed) > _MOST_PROBLEMS:
        raise InputError(f"That is over {_MOST_PROBLEMS:,} problems.")
    found = {}  # generators that ignore the seed repeat themselves
    for family, sizes in ranges:
        domain = Text(family, envs.domain_text(family))
        for size in sizes:
            for seed in group.problem_seed:
                text = Text(f"{family}-{size}", envs.problem_text(family, size, seed))
                (name,) = Definitions([text]).problem_names
                found[name] = _Found(name, family, size, [domain, text])
    return list(found.values())


def _from_files(patterns: list[str], folder: Path) -> list[_Found]:
    """A problem takes only the file that has its domain, so that others may come and go."""
    paths = dict.fromkeys(path for pattern in patterns for path in find_files(pattern, folder))
    filed = list(problems_in([open_source(path) for path in paths]))
    uses = Counter(problem.name for problem, _ in filed)
    found: list[_Found] = []
    for problem, texts in filed:
        # A name that several problems share says nothing of their sizes.
        telling = problem.name if uses[problem.name] == 1 else Path(texts[-1].name).stem
        numbers = re.findall(r"\d{1,15}", telling)
        size = int(numbers[-1]) if numbers else len(found) + 1
        found.append(_Found(problem.name, problem.domain.name, size, texts))
    return found
