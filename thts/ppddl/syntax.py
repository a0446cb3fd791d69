"""Brackets to nested groups, and the small shapes that every part of the language shares."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from thts.errors import suggestion
from thts.ppddl.source import Place, PPDDLError, Source

MAX_NESTING = 100

_NAME = re.compile(r"\w[\w.-]*")
_VARIABLE = re.compile(r"\?\w[\w.-]*")
# The lengths are bounded so that every number is quick to build and fits a float.
_NUMBER = re.compile(
    r"[+-]?(\d{1,40}/\d{1,40}|(\d{1,40}(\.\d{0,60})?|\.\d{1,60})(e[+-]?0?\d{1,2})?)", re.ASCII
)
_WORDS_AT_DEPTH_TWO = frozenset(
    {":types", ":constants", ":predicates", ":functions", ":action", ":parameters"}
    | {":precondition", ":effect", ":requirements", ":domain", ":objects", ":init", ":goal"}
    | {":goal-reward", ":metric"}
)

_UNSUPPORTED = {
    keyword: feature
    for feature, keywords in {
        "Durative actions": ":durative-action",
        "Derived predicates": ":derived :axiom",
        "Processes and events": ":process :event",
        "Observations": ":observe :observation :observations",
        "Constraints and preferences": ":constraints preference",
        "Numeric state variables": "assign scale-up scale-down < <= > >= + - * /",
        "Unobserved atoms": "unknown",
    }.items()
    for keyword in keywords.split()
}


class Group(list["Group | str"]):
    """What one pair of brackets holds. A word has no place of its own: it is `group[index]`."""

    __slots__ = ("opening", "source")
    source: Source
    opening: int  # the token number of "(", or -1 for the group that holds a whole source

    @property
    def head(self) -> str:
        """The first word, or nothing if the group does not start with one."""
        return self[0] if self and isinstance(self[0], str) else ""

    @property
    def place(self) -> Place:
        return Place(self.source, self.opening)

    def error(self, message: str, index: int | None = None) -> PPDDLError:
        """An error at an item, at ")" if the index is past the last, or without one at "("."""
        if index is None:
            return self.place.error(message)
        tokens = self.source.tokens()
        depth = items = 0
        for number in range(self.opening + 1, len(tokens)):
            token = tokens[number]
            if depth == 0 and token[0] != ";":
                if items == index or token == ")":
                    break
                items += 1
            depth += (token == "(") - (token == ")")
        return self.source.error(number, message)

    def expected(self, what: str, index: int) -> PPDDLError:
        if index >= len(self):
            return self.error(f"Expected {what} here.", index)
        item = self[index]
        found = item if isinstance(item, str) else f"({item.head} ...)" if item else "()"
        return self.error(f'Expected {what}, not "{found}".{_lookalike(found)}', index)

    def unknown(self, kind: str, index: int, known: Collection[str]) -> PPDDLError:
        """The error for a word that is none of `known`, which may be an unsupported keyword."""
        word = self[index] if index < len(self) else None
        if not isinstance(word, str):
            return self.expected(f"the name of the {kind}", index)
        if word in _UNSUPPORTED:
            return self.error(f'{_UNSUPPORTED[word]} ("{word}") are not supported.', index)
        return self.error(f'Unknown {kind} "{word}".{suggestion(word, known)}', index)

    def require_length(self, length: int, form: str) -> None:
        if len(self) != length:
            amount = "much" if len(self) > length else "little"
            raise self.error(f"Too {amount} in these brackets. The form is {form}.", length)

    def group(self, index: int, what: str) -> Group:
        if index < len(self) and isinstance(item := self[index], Group):
            return item
        raise self.expected(what, index)

    def name(self, index: int, what: str) -> str:
        return self._word(index, _NAME, what)

    def variable(self, index: int) -> str:
        return self._word(index, _VARIABLE, 'a variable such as "?x"')

    def number(self, index: int, what: str = "a number") -> Fraction:
        try:
            return Fraction(self._word(index, _NUMBER, what))
        except ZeroDivisionError:
            raise self.error("This fraction divides by zero.", index) from None

    def _word(self, index: int, pattern: re.Pattern[str], what: str) -> str:
        if index < len(self) and isinstance(item := self[index], str) and pattern.fullmatch(item):
            return item
        raise self.expected(what, index)


class Slip(NamedTuple):
    """A harmless mistake. Only the one that is shown is ever given a line and column."""

    message: str
    group: Group
    item: int


def _lookalike(word: str) -> str:
    """Text pasted from a paper has dashes and minus signs that pass for "-" in a message."""
    odd = next((each for each in word if not (each.isascii() or each.isalnum())), "")
    name = odd and unicodedata.name(odd, "")
    return f" It has the character U+{ord(odd):04X}, {name.lower()}." if name else ""


def is_name(word: str) -> bool:
    return _NAME.fullmatch(word) is not None


def parse(source: Source) -> Group:
    """The group of everything in the source."""
    current = Group()
    current.source, current.opening = source, -1
    enclosing: list[Group] = []
    for number, token in enumerate(source.tokens()):
        if token == "(":
            if len(enclosing) == MAX_NESTING:
                raise source.error(number, f"Brackets nest deeper than the limit, {MAX_NESTING}.")
            inner = Group()
            inner.source, inner.opening = source, number
            current.append(inner)
            enclosing.append(current)
            current = inner
        elif token == ")":
            if not enclosing:
                raise _unbalanced(source, number, 'This ")" closes nothing.')
            current = enclosing.pop()
        elif token[0] != ";":
            current.append(token)
    if enclosing:
        raise _unbalanced(source, current.opening, 'This "(" is never closed.')
    return current


def _unbalanced(source: Source, noticed_at: int, message: str) -> PPDDLError:
    """Counting notices a bad bracket only at the end; a keyword at the wrong depth is nearer."""
    depth = 0
    for number, token in enumerate(source.tokens()):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            break
        proper = 2 if token in _WORDS_AT_DEPTH_TWO else 1 if token == "define" else depth
        if depth != proper:
            fault = 'a ")" is missing' if depth > proper else 'there is a ")" too many'
            return source.error(number, f'Unbalanced brackets: {fault} before "{token}".')
    return source.error(noticed_at, f"Unbalanced brackets. {message}")


def read_sections(
    definition: Group, keywords: Collection[str], repeatable: str | None = None
) -> dict[str, list[Group]]:
    """For each keyword, the sections of a `define` that start with it."""
    sections: dict[str, list[Group]] = {keyword: [] for keyword in keywords}
    for index in range(2, len(definition)):
        section = definition.group(index, "a section in brackets")
        if section.head not in sections:
            raise section.unknown("section", 0, keywords)
        if sections[section.head] and section.head != repeatable:
            raise section.error(f'There is already a "{section.head}" section. Merge the two.', 0)
        sections[section.head].append(section)
    return sections
