"""Files of rows. A row is one line, so all before the last line end is whole."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from thts.errors import InputError
from thts_lab.experiments.config.parsing import read_bytes
from thts_lab.experiments.workers.messages import Failed, Outcome
from thts_lab.interrupts import write_result
from thts_lab.results import COLUMNS, FAILURES, FIGURES, from_cell, to_cell

_HEADER = ",".join(COLUMNS) + "\n"


class Label(NamedTuple):
    """Which round a row is, and what it was made from."""

    problem: str
    planner: str
    seed: int
    round: int
    key: str


class Row(NamedTuple):
    line: str
    has_failed: bool
    seconds: float


def make_row(label: Label, outcome: Outcome) -> Row:
    cells: dict[str, Any] = label._asdict() | {
        "goal": int(outcome.ending == "goal"),
        "ending": outcome.ending,
    }
    if isinstance(outcome, Failed):
        cells["message"] = outcome.message
    else:
        cells |= {name: outcome.figures[name] for name in FIGURES}
        cells["seconds"] = round(cells["seconds"], 6)
    line = _line(to_cell(c) if isinstance(c := cells.get(name), str) else c for name in COLUMNS)
    return Row(line, isinstance(outcome, Failed), cells.get("seconds", 0.0))


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def read_rows(path: Path) -> dict[Label, Row]:
    if not path.exists():
        return {}
    data, rows, number = read_bytes(path), {}, 1
    try:
        header, *lines = data[: data.rfind(b"\n") + 1].decode("utf-8-sig").split("\n")
        if data and next(csv.reader([header])) != list(COLUMNS):
            raise InputError(
                f"{path} does not have the columns that thts experiment writes. To go on, save it "
                f"with commas and just these: {_HEADER.strip()}"
            )
        for line in lines:
            number += 1
            if line.strip(",\r"):
                cells = dict(zip(COLUMNS, next(csv.reader([line])), strict=True))
                names = from_cell(cells["problem"]), from_cell(cells["planner"])
                label = Label(*names, int(cells["seed"]), int(cells["round"]), cells["key"])
                figures = {name: float(cells[name] or 0) for name in FIGURES}
                if label in rows:
                    raise InputError(f"Line {number} of {path} repeats a round. Delete that line.")
                rows[label] = Row(f"{line}\n", cells["ending"] in FAILURES, figures["seconds"])
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8.") from None
    except (ValueError, csv.Error) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is damaged in line {number}. Delete that line.") from None
    return rows


def write_rows(path: Path, rows: dict[Label, Row]) -> None:
    write_result(path, "".join([_HEADER, *(row.line for row in rows.values())]).encode())


class Appender:
    """Nothing is buffered, so a row is safe from any kill once it is added."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("r+b", buffering=0)
        data = self._file.readall()
        if not data.endswith(b"\n"):  # half a row
            self._file.truncate(data.rfind(b"\n") + 1)
        self._file.seek(0, os.SEEK_END)

    def add(self, row: Row) -> None:
        data = row.line.encode()
        while data:
            data = data[self._file.write(data) :]

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
