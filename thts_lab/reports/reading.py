"""rounds.csv, checked against the manifest, as arrays for each problem and planner."""

import codecs
import csv
import math
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Annotated, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter, ValidationError

from thts.errors import InputError, checked_name, suggestion
from thts_lab import results
from thts_lab.results import COLUMNS, FAILURES, FIGURES, MANIFEST_FILE, Manifest, from_cell

ENDINGS = ("goal", "dead end", "step limit", *FAILURES)
_SAVE_AS = "Save it as CSV in UTF-8, with commas between cells and decimal points."
_Figure = Annotated[float, Field(gt=-1e100, lt=1e100)] | None  # so that squares stay finite
_Text = str | None
# The cells of a row but the key, with None for an empty one.
_Row = tuple[
    _Text, _Text, int, int, bool | int, str,
    _Figure, _Figure, _Figure, _Figure, _Figure, _Figure, _Text,
]  # fmt: skip
_ROW = TypeAdapter(_Row)
_REWARD = FIGURES.index("reward")


@dataclass
class Rounds:
    """Those of one planner on one problem, in the order of the file."""

    lines: dict[tuple[int, int], int] = field(default_factory=dict)  # by seed and round
    endings: bytearray = field(default_factory=bytearray)  # positions in ENDINGS
    figures: "array[float]" = field(default_factory=lambda: array("d"))  # FIGURES, row by row
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)  # by ending and message

    def ended(self, ending: str) -> NDArray[np.bool_]:
        return np.frombuffer(self.endings, np.uint8) == ENDINGS.index(ending)

    def column(self, figure: str) -> NDArray[np.float64]:
        """NaN where the round failed."""
        return np.frombuffer(self.figures)[FIGURES.index(figure) :: len(FIGURES)]


class Folder:
    """Rows that do not belong are refused: leaving them out could skew a figure too."""

    def __init__(self, path: Path) -> None:
        self.half_row: int | None = None  # the line where it starts
        try:
            self.manifest = manifest = results.read_manifest(path)
            file = path / results.ROUNDS_FILE
            # One read, since an experiment may be adding to it, or may not have made it yet.
            lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        _check(manifest, path / MANIFEST_FILE)
        self._discounted = {problem.name: problem.discounted for problem in manifest.problems}
        self._seeds = set(manifest.seeds)
        self.rounds = {
            (problem.name, planner.name): Rounds()
            for problem in manifest.problems
            for planner in manifest.planners
        }
        self._line = 1  # where the row in hand starts
        try:
            for cells in self._rows(lines):
                self._add(_parsed(cells))
        except UnicodeDecodeError:
            raise InputError(f"{file} is not in UTF-8. {_SAVE_AS}") from None
        except (InputError, csv.Error) as error:
            raise InputError(f"{file}, line {self._line}: {error}") from None

    def _rows(self, lines: list[bytes]) -> Iterator[tuple[str, ...]]:
        """The cells of each whole row, in the order of COLUMNS."""
        if len(lines) <= 1 and ",".join(COLUMNS).encode().startswith(b"".join(lines)):
            return
        csv.field_size_limit(2**31 - 1)  # a message may be long
        # An incremental decoder holds back a letter that a kill cut in two.
        decode = codecs.getincrementaldecoder("utf-8-sig")().decode
        reader = csv.reader(map(decode, lines), strict=True)
        header = [name.strip().lower() for name in next(reader)]
        places = _places(header)
        pick, width, key = itemgetter(*places), max(places) + 1, ""
        self._line = reader.line_num + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    if reader.line_num == len(lines) and (
                        len(cells) < width
                        # An editor may drop the last line's end, but only a kill cuts its key.
                        or (not lines[-1].endswith(b"\n") and len(cells[places[-1]]) < len(key))
                    ):
                        self.half_row = self._line
                        return
                    if len(cells) < width or any(cells[len(header) :]):
                        raise InputError(
                            f"the header has {len(header)} cells, and this row has {len(cells)}."
                        )
                    key = cells[places[-1]]
                    yield pick(cells)
                self._line = reader.line_num + 1
        except csv.Error:
            if reader.line_num < len(lines):
                raise
            self.half_row = self._line

    def _add(self, row: _Row) -> None:
        problem, planner, seed, number, goal, ending, *figures, message = row
        problem, planner = from_cell(problem or ""), from_cell(planner or "")
        if (rounds := self.rounds.get((problem, planner))) is None:
            raise self._stranger(problem, planner)
        if seed not in self._seeds or not 1 <= number <= self.manifest.rounds:
            raise InputError(f"{MANIFEST_FILE} has no round {number} of seed {seed}.")
        if (first := rounds.lines.setdefault((seed, number), self._line)) != self._line:
            raise InputError(
                f"it repeats the problem, planner, seed and round of line {first}. "
                "Delete one of the two."
            )
        checked_name("ending", ending, ENDINGS)
        if goal != (ending == "goal"):
            raise InputError(f'goal is {goal:d}, but the ending is "{ending}".')
        if ending in FAILURES:
            rounds.failures[ending, from_cell(message or "")] += 1
            figures = [math.nan] * len(FIGURES)
        elif not self._discounted[problem]:
            figures[_REWARD] = math.nan
        if None in figures:
            raise InputError(f"{FIGURES[figures.index(None)]} is empty in a round that was played.")
        rounds.endings.append(ENDINGS.index(ending))
        rounds.figures.fromlist(cast("list[float]", figures))

    def _stranger(self, problem: str, planner: str) -> InputError:
        kind, name, known = "problem", problem, list(self._discounted)
        if problem in known:
            kind, name, known = "planner", planner, [each.name for each in self.manifest.planners]
        return InputError(
            f'{MANIFEST_FILE} has no {kind} "{name}".{suggestion(name, known)} '
            "A spreadsheet may have changed the name, or the row is from another experiment."
        )


def _places(header: list[str]) -> list[int]:
    for separator, name in {";": "semicolons", "\t": "tabs", "|": "bars"}.items():
        if len(header) == 1 and separator in header[0]:
            raise InputError(f"its cells are separated by {name}. {_SAVE_AS}")
    for column in COLUMNS:
        if header.count(column) != 1:
            raise InputError(
                f"the first line must be the header, and it has {header.count(column) or 'no'} "
                f'columns named "{column}".'
            )
    return [header.index(column) for column in COLUMNS]


def _parsed(cells: tuple[str, ...]) -> _Row:
    try:
        return _ROW.validate_python([cell or None for cell in cells[:-1]])
    except ValidationError as error:
        place = int(error.errors()[0]["loc"][0])
        column, cell = COLUMNS[place], cells[place]
        kinds = {"seed": "a whole number", "round": "a whole number", "goal": "1 or 0"}
        kind = (kinds | {"ending": "given"}).get(column, "a plain number, such as 1234.5")
        raise InputError(f'{column} must be {kind}, not "{cell[:50]}".') from None


def _check(manifest: Manifest, path: Path) -> None:
    """What the manifest's types leave open."""
    lists: dict[str, Iterable[Hashable]] = {
        "problem": (problem.name for problem in manifest.problems),
        "planner": (planner.name for planner in manifest.planners),
        "seed": manifest.seeds,
        "published entry": ((entry.problem, entry.planner) for entry in manifest.published),
    }
    for kind, names in lists.items():
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{path} lists the {kind} {name!r} {count} times.")
    if not (manifest.problems and manifest.planners and manifest.seeds and manifest.rounds > 0):
        raise InputError(f"{path} needs at least one problem, planner, seed and round.")
    for problem in manifest.problems:
        if not math.isfinite(problem.size):
            raise InputError(f'{path} gives "{problem.name}" the size {problem.size}.')
    for entry in manifest.published:
        goals, rounds = entry.goals or 0, math.inf if entry.rounds is None else entry.rounds
        finite = math.isfinite((entry.cost or 0) + (entry.seconds or 0))
        if not (finite and 0 <= goals <= rounds and rounds > 0):
            raise InputError(f"{path} has published figures that cannot be right: {entry}.")
