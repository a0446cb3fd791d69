"""What passes between the command and its workers. A worker needs no file of the user's."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from thts_lab.experiments.config.problems import ListedProblem


class Pair(NamedTuple):
    problem: ListedProblem
    planner: str
    settings: dict[str, Any]  # with the algorithm
    functions: dict[str, tuple[str, str]]  # by setting: a module and a name in it
    checkpoint: Path | None
    critic: str | None  # a built-in one


@dataclass(frozen=True)
class Payload:
    """Paths are those of the user's machine. A worker has the same tree in a folder of its own."""

    version: str
    pairs: list[Pair]
    play: dict[str, Any]
    files: dict[Path, bytes]
    import_folders: list[Path]
    working_folder: Path


def in_copy(copy: Path, path: Path) -> Path:
    return copy / path.relative_to(path.anchor)


class Check(NamedTuple):
    """Asks a worker to build a pair's planner, which compiles all that it needs."""

    pair: int


class Checked(NamedTuple):
    discounted: bool
    settings: dict[str, Any]  # resolved, but for those at their defaults
    warnings: list[str]


class Job(NamedTuple):
    pair: int
    seed: int
    round: int


class Played(NamedTuple):
    ending: str
    figures: dict[str, Any]
    wall_seconds: float


class Failed(NamedTuple):
    ending: str
    message: str
    wall_seconds: float = 0.0


Outcome = Played | Failed
