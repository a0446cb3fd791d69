"""The domains and problems found in some files or strings, and the choice among them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable

from thts.errors import InputError, suggestion, unknown_name
from thts.ppddl.grammar.domain_definition import read_domain
from thts.ppddl.grammar.problem_definition import domain_section, read_problem
from thts.ppddl.lifted import Domain, Problem
from thts.ppddl.source import PPDDLWarning, Source, open_source
from thts.ppddl.syntax import Group, Slip, parse


def read_files(*paths: str | os.PathLike[str]) -> Definitions:
    """Domains and problems may be in one file or several, in any order."""
    return Definitions(open_source(path) for path in paths)


def read_text(*texts: str) -> Definitions:
    """Like `read_files`, for the contents. Errors call them <text>, or <text 1>, <text 2>..."""
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"Expected PPDDL text as a str, not {type(text).__name__}.")
    return Definitions(
        Source(f"<text {number}>" if len(texts) > 1 else "<text>", text)
        for number, text in enumerate(texts, 1)
    )


class Definitions:
    """Each definition is checked when it is asked for, so an unused problem costs little."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._found: dict[str, dict[str, Group]] = {"domain": {}, "problem": {}}
        self._domains: dict[str, Domain] = {}
        self._slips: list[Slip] = []
        self._source_names: list[str] = []
        for source in sources:
            self._add(source)
        if not self._source_names:
            raise InputError("No PPDDL was given. Give a domain and a problem.")

    @property
    def problem_names(self) -> list[str]:
        """In the order written."""
        return list(self._found["problem"])

    @property
    def domain_names(self) -> list[str]:
        return list(self._found["domain"])

    def domain(self) -> Domain:
        """The only domain."""
        domain = self._domain(self._only("domain", "Give only one."))
        self._warn()
        return domain

    def problem(self, name: str | None = None) -> Problem:
        """The problem of that name in any letter case, or else the only one."""
        if name is None:
            name = self._only("problem", "Pick one with problem= or --problem.")
        if not isinstance(name, str):
            raise InputError(f"A problem's name is a str, not {type(name).__name__}.")
        name = name.lower()
        definition = self._some("problem").get(name)
        if definition is None:
            raise unknown_name("problem", name, self.problem_names)
        problem = read_problem(name, definition, self._domain_of(definition), self._slips)
        self._warn()
        return problem

    def _add(self, source: Source) -> None:
        everything = parse(source)
        if not everything:
            raise InputError(f"{source.name} is empty: it has no (define ...).")
        self._source_names.append(source.name)
        for index, definition in enumerate(everything):
            if not isinstance(definition, Group) or definition.head != "define":
                raise everything.expected("(define ...)", index)
            title = definition.group(1, "(domain NAME) or (problem NAME)")
            if title.head not in self._found:
                raise title.expected('"domain" or "problem"', 0)
            title.require_length(2, f"({title.head} NAME)")
            name = title.name(1, "a name")
            first = self._found[title.head].setdefault(name, definition)
            if first is not definition and first != definition:
                message = f'{first.source.name} already has a different {title.head} "{name}".'
                raise title.error(f"{message} Give only one of them, or rename one.", 1)

    def _some(self, kind: str) -> dict[str, Group]:
        if not self._found[kind]:
            places = ", ".join(self._source_names)
            raise InputError(f"There is no {kind} in {places}. Give the {kind} file too.")
        return self._found[kind]

    def _only(self, kind: str, advice: str) -> str:
        names = list(self._some(kind))
        if len(names) > 1:
            raise InputError(f"There are {len(names)} {kind}s: {', '.join(names)}. {advice}")
        return names[0]

    def _domain(self, name: str) -> Domain:
        if name not in self._domains:
            self._domains[name] = read_domain(name, self._found["domain"][name], self._slips)
        return self._domains[name]

    def _domain_of(self, problem: Group) -> Domain:
        section = domain_section(problem)
        if section is None:
            name = self._only("domain", "Say which in the problem, with (:domain NAME).")
            self._slips.append(Slip(f'This problem names no domain; using "{name}".', problem, 1))
            return self._domain(name)
        name = section.name(1, "the domain's name")
        given = self._found["domain"]
        if name not in given:
            others = ", ".join(f'"{other}"' for other in given)
            fault = f"not {others}" if given else "which was not given"
            hint = suggestion(name, given) or " Give that domain's file too."
            raise section.error(f'This problem is for the domain "{name}", {fault}.{hint}', 1)
        return self._domain(name)

    def _warn(self) -> None:
        """One warning, however many slips there were."""
        if self._slips:
            (message, group, item), *others = self._slips
            self._slips.clear()
            more = f" (Harmless slips not shown: {len(others)}.)" if others else ""
            warnings.warn(str(group.error(message + more, item)), PPDDLWarning, stacklevel=3)
