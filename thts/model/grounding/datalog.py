"""Semi-naive evaluation of Datalog rules over integers, in time linear in the joins' sizes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse, repeat
from operator import itemgetter
from typing import NamedTuple

from thts.model.grounding.limits import SizeLimit
from thts.ppddl.lifted import Atom

Row = tuple[int, ...]
_START = Atom("(start)", ())


class Rule(NamedTuple):
    """Every argument is a variable, and none repeats within an atom of `body`."""

    head: Atom
    body: tuple[Atom, ...]
    absent: tuple[Atom, ...]  # on relations that no rule derives
    origin: str  # for messages


def _without_settled_atoms(rule: Rule) -> Rule:
    """An atom that shares no variable asks only that its relation has a row."""
    uses = Counter(
        name for atom in (rule.head, *rule.body, *rule.absent) for name in atom.arguments
    )
    return rule._replace(body=tuple(a for a in rule.body if any(uses[x] > 1 for x in a.arguments)))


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


class _JoinStep(NamedTuple):
    key: Callable[[Row], Row]
    lookup: _Index | None  # None: test the key's membership of `rows` instead
    rows: dict[Row, int]
    wanted: bool


@dataclass
class _Plan:
    rule: Rule
    steps: list[_JoinStep]
    head: Callable[[Row], Row]


class Database:
    def __init__(self, limit: SizeLimit) -> None:
        self.relations: dict[str, dict[Row, int]] = defaultdict(dict)  # row -> round that found it
        self._indexes: dict[str, dict[tuple[int, ...], _Index]] = defaultdict(dict)
        self._limit = limit

    def add(self, relation: str, rows: dict[Row, int]) -> None:
        """The rows must be new."""
        self.relations[relation].update(rows)
        for index in self._indexes[relation].values():
            index.extend(rows)

    def saturate(self, rules: Sequence[Rule]) -> None:
        """A rule sleeps until each relation in its body has a row, and then sees all of them."""
        derived = {rule.head.name for rule in rules}
        plans: dict[str, list[_Plan]] = defaultdict(list)
        asleep = {_START.name: list(rules)}  # by the relation that each waits for
        fresh: dict[str, list[Row]] = {_START.name: [()]}
        depth = 0
        while fresh:
            depth += 1
            work = [(plan, rows) for name, rows in fresh.items() for plan in plans[name]]
            for rule in [rule for name in fresh for rule in asleep.pop(name, ())]:
                empty = [atom.name for atom in rule.body if not self.relations[atom.name]]
                if empty:
                    asleep.setdefault(empty[0], []).append(rule)
                    continue
                rule = _without_settled_atoms(rule)
                work.append((self._plan(rule, _START), [()]))
                for atom in rule.body:
                    if atom.name in derived:
                        plans[atom.name].append(self._plan(rule, atom))
            found: dict[str, dict[Row, int]] = defaultdict(dict)
            for plan, rows in work:
                self._derive(plan, rows, found[plan.rule.head.name], depth)
            fresh = {name: list(new) for name, new in found.items() if new}
            for name in fresh:
                self.add(name, found[name])

    def _derive(self, plan: _Plan, rows: list[Row], new: dict[Row, int], depth: int) -> None:
        known, before = self.relations[plan.rule.head.name], len(new)
        heads = map(plan.head, self._join(plan, rows))
        new.update(zip(filterfalse(known.__contains__, heads), repeat(depth)))
        if len(new) > before:
            self._limit.check(plan.rule.origin, len(known) + len(new))
            self._limit.rows.spend(plan.rule.origin, len(new) - before)

    def _join(self, plan: _Plan, rows: list[Row]) -> list[Row]:
        origin = plan.rule.origin
        for key, index, members, wanted in plan.steps:
            if index is None:
                rows = [row for row in rows if (key(row) in members) == wanted]
            else:
                matches = [index.groups.get(key(row), ()) for row in rows]
                count = sum(map(len, matches))
                self._limit.check(origin, count)
                self._limit.rows.check(origin, count)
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
            steps.append(_JoinStep(key, index, self.relations[atom.name], wanted))
            bound += [variable for variable in atom.arguments if variable not in bound]
        return _Plan(rule, steps, _picker([bound.index(name) for name in rule.head.arguments]))

    def _index(self, atom: Atom, columns: tuple[int, ...]) -> _Index:
        indexes = self._indexes[atom.name]
        if columns not in indexes:
            indexes[columns] = _Index(columns, len(atom.arguments))
            indexes[columns].extend(self.relations[atom.name])
        return indexes[columns]
