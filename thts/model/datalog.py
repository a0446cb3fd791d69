"""Semi-naive evaluation of Datalog rules over integers, in time linear in the joins' sizes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from thts.ppddl.lifted import Atom

Row = tuple[int, ...]
_START = Atom("(start)", ())


class Rule(NamedTuple):
    """Every argument is a variable, and none repeats within an atom of `body`."""

    head: Atom
    body: tuple[Atom, ...]
    absent: tuple[Atom, ...]  # on relations that no rule derives
    origin: str  # for messages


class TooManyRows(Exception):
    """A join passed the limit. The argument is the rule's origin."""


def _picker(positions: Sequence[int]) -> Callable[[Row], Row]:
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


class _Index:
    """The rows of a relation by their values in some columns."""

    def __init__(self, columns: tuple[int, ...], arity: int) -> None:
        self._key = _picker(columns)
        self._rest = _picker([column for column in range(arity) if column not in columns])
        self.groups: dict[Row, list[Row]] = {}

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.groups.setdefault(self._key(row), []).append(self._rest(row))


class _Step(NamedTuple):
    key: Callable[[Row], Row]
    lookup: _Index | None  # None: test the key's membership of `rows` instead
    rows: dict[Row, int]
    wanted: bool


@dataclass
class _Plan:
    rule: Rule
    steps: list[_Step]
    head: Callable[[Row], Row]


class Database:
    def __init__(self, row_limit: int) -> None:
        self.relations: dict[str, dict[Row, int]] = defaultdict(dict)  # row -> round that found it
        self._indexes: dict[str, dict[tuple[int, ...], _Index]] = defaultdict(dict)
        self._row_limit = row_limit

    def add(self, relation: str, rows: Iterable[Row], depth: int = 0) -> list[Row]:
        """Adds rows, and gives those that are new."""
        known = self.relations[relation]
        new = {row: depth for row in rows if row not in known}
        known.update(new)
        for index in self._indexes[relation].values():
            index.extend(new)
        return list(new)

    def saturate(self, rules: Sequence[Rule]) -> None:
        derived = {rule.head.name for rule in rules}
        plans: dict[str, list[_Plan]] = defaultdict(list)
        for rule in rules:
            for trigger in (_START, *(atom for atom in rule.body if atom.name in derived)):
                plans[trigger.name].append(self._plan(rule, trigger))
        fresh: dict[str, list[Row]] = {_START.name: [()]}
        depth = 0
        while fresh:
            depth += 1
            found: dict[str, list[Row]] = defaultdict(list)
            for relation, rows in fresh.items():
                for plan in plans[relation]:
                    heads = found[plan.rule.head.name]
                    heads.extend(map(plan.head, self._join(plan, rows)))
            fresh = {name: new for name in found if (new := self.add(name, found[name], depth))}

    def _join(self, plan: _Plan, rows: list[Row]) -> list[Row]:
        room = self._row_limit - len(self.relations[plan.rule.head.name])
        for key, index, members, wanted in plan.steps:
            if index is None:
                rows = [row for row in rows if (key(row) in members) == wanted]
            else:
                matches = [index.groups.get(key(row), ()) for row in rows]
                if sum(map(len, matches)) > room:
                    raise TooManyRows(plan.rule.origin)
                pairs = zip(rows, matches, strict=True)
                rows = [row + rest for row, match in pairs for rest in match]
            if not rows:
                break
        return rows

    def _plan(self, rule: Rule, trigger: Atom) -> _Plan:
        """Joins tests first, then atoms linked to what is bound, the most constrained first."""
        bound = list(trigger.arguments)

        def preference(item: tuple[Atom, bool]) -> tuple[bool, bool, bool, int, int]:
            atom, wanted = item
            free = sum(variable not in bound for variable in atom.arguments)
            unlinked = free == len(atom.arguments)
            return (free > 0, not wanted, unlinked, len(self.relations[atom.name]), free)

        left = [(atom, True) for atom in rule.body if atom != trigger]
        left += [(atom, False) for atom in rule.absent]
        steps = []
        while left:
            atom, wanted = min(left, key=preference)
            left.remove((atom, wanted))
            columns = tuple(i for i, variable in enumerate(atom.arguments) if variable in bound)
            key = _picker([bound.index(atom.arguments[column]) for column in columns])
            index = self._index(atom, columns) if len(columns) < len(atom.arguments) else None
            steps.append(_Step(key, index, self.relations[atom.name], wanted))
            bound += [variable for variable in atom.arguments if variable not in bound]
        return _Plan(rule, steps, _picker([bound.index(name) for name in rule.head.arguments]))

    def _index(self, atom: Atom, columns: tuple[int, ...]) -> _Index:
        indexes = self._indexes[atom.name]
        if columns not in indexes:
            indexes[columns] = _Index(columns, len(atom.arguments))
            indexes[columns].extend(self.relations[atom.name])
        return indexes[columns]
