"""The format of a results folder, which `thts experiment` writes and `thts report` reads."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from thts.errors import InputError

FORMAT = 1
ROUNDS_FILE, MANIFEST_FILE = "rounds.csv", "experiment.json"
IDENTITY = ("problem", "planner", "seed", "round")
FIGURES = ("cost", "steps", "seconds", "reward", "expansions", "trials")
COLUMNS = (*IDENTITY, "goal", "ending", *FIGURES, "message", "key")
FAILURES = ("error", "out of memory")  # endings, besides those of a round that was played

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def to_cell(text: str) -> str:
    """A spreadsheet would run some names as formulas."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'")


class _Part(BaseModel):
    # JSON has no infinity, and null would say that a setting was not given.
    model_config = ConfigDict(extra="allow", frozen=True, ser_json_inf_nan="strings")


class ProblemEntry(_Part):
    name: str
    family: str  # the problems of one family share a plot
    size: float
    discounted: bool = False


class PlannerEntry(_Part):
    name: str
    settings: dict[str, Any]  # as the config gave them
    policy: str | None = None


class PublishedEntry(_Part):
    problem: str
    planner: str
    goals: int | None = None
    rounds: int | None = None
    cost: float | None = None
    seconds: float | None = None


class Machine(_Part):
    processor: str
    cores: int
    memory: float  # megabytes
    system: str


class Manifest(_Part):
    format: int = FORMAT
    title: str
    baseline: str | None = None
    rounds: int
    seeds: list[int]
    problems: list[ProblemEntry]
    planners: list[PlannerEntry]
    published: list[PublishedEntry] = []
    source: str | None = None  # of the published figures
    versions: dict[str, str] = {}
    hardware: list[Machine] = []


class _Version(BaseModel):
    format: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the folder that thts experiment wrote.")
    if not path.is_file():
        raise InputError(f"{folder} holds no {MANIFEST_FILE}, so it is not from thts experiment.")
    text = path.read_bytes()
    try:
        if (found := _Version.model_validate_json(text).format) != FORMAT:
            raise InputError(f"{path} has format {found}, and this thts reads format {FORMAT}.")
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged: {place} {first['msg']}.") from None
