"""The problems in a set of files. Each is read with its domain alone, so their names may repeat."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from thts.errors import InputError
from thts.ppddl import Definitions
from thts.ppddl.lifted import Problem
from thts.ppddl.source import Source as Text


class FiledProblem(NamedTuple):
    problem: Problem
    texts: list[Text]  # the one with its domain, if that is another, and then its own


def problems_in(
    texts: Sequence[Text], domains: Sequence[Text] = (), names: Sequence[str] = ()
) -> Iterator[FiledProblem]:
    """All, or those with the `names`. The files in `domains` give their domains only."""
    alone = {text: Definitions([text]) for text in [*texts, *domains]}
    holders = {text.text: text for text in alone if alone[text].domain_names}
    wanted = {name.lower() for name in names}
    for text in texts:
        for name in alone[text].problem_names:
            if not wanted or name in wanted:
                yield _with_domain(name, text, list(holders.values()), alone)


def _with_domain(
    name: str, text: Text, holders: list[Text], alone: dict[Text, Definitions]
) -> FiledProblem:
    others = [each for each in holders if each.text != text.text]
    if alone[text].domain_names:
        try:
            return FiledProblem(alone[text].problem(name), [text])
        except InputError:  # its domain may be in another file all the same
            if not any(
                {*alone[each].domain_names} - {*alone[text].domain_names} for each in others
            ):
                raise
    problem = Definitions([*others, text]).problem(name)
    holder = next(each for each in others if problem.domain.name in alone[each].domain_names)
    return FiledProblem(problem, [holder, text])


def distinct_names(named: Sequence[tuple[str, str]]) -> list[str]:
    """From names and their files. One that files share gets the part of the path that differs."""
    files: dict[str, set[Path]] = {}
    for name, file in named:
        files.setdefault(name, set()).add(Path(file).absolute())
    roots = {name: os.path.commonpath(paths) for name, paths in files.items() if len(paths) > 1}
    return [
        f"{name} ({os.path.relpath(file, roots[name])})" if name in roots else name
        for name, file in named
    ]
