"""Figures as the text of a table's cells."""

import math
from collections.abc import Iterable

from thts_lab.reports.analysis import Result
from thts_lab.reports.confidence import Estimate
from thts_lab.reports.document import Cell

NOTHING = "\N{EN DASH}"
NOTABLE, FAILED, MISSING = "*", "†", "‡"


def number(value: float, scale: float | None = None, sign: str = "") -> str:
    """With the decimals that give `scale`, or else the value, about three digits."""
    scale = abs(value if scale is None else scale)
    if scale and not 1e-4 <= scale < 1e9:
        return f"{value:{sign}.3g}"
    decimals = 0 if not 0 < scale < 1000 else max(1, 2 - math.floor(math.log10(scale)))
    return f"{value:{sign if value else ''}z,.{decimals}f}"


def percent(share: float) -> str:
    """Only all is 100, and only none is 0."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(100 * share, 0.1), 99.9):.1f}"
    return f"{100 * share:.0f}"


def marks(*results: Result) -> str:
    return FAILED * any(x.failed for x in results) + MISSING * any(x.missing for x in results)


def key_to_marks(results: Iterable[Result]) -> str:
    """Sentences to add to a table's note."""
    used = "".join(map(marks, results))
    meanings = {FAILED: "Some rounds failed.", MISSING: "Some rounds are missing."}
    return "".join(f" {mark} {meaning}" for mark, meaning in meanings.items() if mark in used)


def result_cell(result: Result, measure: str) -> Cell:
    estimate = result.measures[measure]
    if estimate is None:
        return Cell(NOTHING + marks(result))
    if measure == "coverage":
        low, high = percent(estimate.low or 0), percent(estimate.high or 0)
        return Cell(f"{result.goals}/{result.rounds}{marks(result)}", f"{low}\N{EN DASH}{high}%")
    text, detail = _mean(estimate)
    return Cell(text + marks(result), detail)


def difference_cell(estimate: Estimate | None, measure: str, marked: str = "") -> Cell:
    if estimate is None:
        return Cell(NOTHING + marked)
    if measure == "coverage":
        shares = estimate.mean, estimate.low or 0, estimate.high or 0
        text, low, high = (_points(share, estimate.count) for share in shares)
        detail = f"{low} to {high}"
    else:
        text, detail = _mean(estimate, "+")
        detail = f"{detail} ({estimate.count})".lstrip()
    return Cell(text + NOTABLE * estimate.excludes_zero + marked, detail, estimate.excludes_zero)


def _points(share: float, count: int) -> str:
    """Only 0 is written as 0."""
    points, decimals = 100 * share, 0 if count <= 100 else 1
    if round(points, decimals):
        return f"{points:+.{decimals}f}"
    return f"{points:+.1g}" if points else "0"


def _mean(estimate: Estimate, sign: str = "") -> tuple[str, str]:
    if estimate.high is None:
        return number(estimate.mean, sign=sign), ""
    radius = estimate.high - estimate.mean
    scale = max(abs(estimate.mean), radius)
    return number(estimate.mean, scale, sign), f"±{number(radius, scale)}"
