"""The figures of each problem and planner, as a row of CSV."""

import csv
import io
from typing import Any

from thts_lab.reports.analysis import MEASURES, Report
from thts_lab.reports.confidence import Estimate
from thts_lab.results import to_cell

_PUBLISHED = ("goals", "rounds", "cost", "seconds", "p_value")


def to_csv(report: Report) -> str:
    problems = {problem.name: problem for problem in report.experiment.problems}
    differences = {(each.problem, each.planner): each.measures for each in report.differences}
    published = {(each.problem, each.planner): each for each in report.published}
    rows = []
    for result in report.results:
        problem = problems[result.problem or ""]
        key = problem.name, result.planner
        row: dict[str, Any] = {
            "problem": problem.name,
            "family": problem.family,
            "size": problem.size,
            "planner": result.planner,
            "rounds": result.rounds,
            "goals": result.goals,
            "failed": result.failed,
            "missing": result.missing,
        }
        for measure in MEASURES:
            row |= _columns(measure, result.measures[measure])
        row["baseline"] = report.baseline
        for measure in MEASURES:
            row |= _columns(f"{measure}_difference", differences.get(key, {}).get(measure))
        rows.append(
            row | {f"published_{n}": getattr(published.get(key), n, None) for n in _PUBLISHED}
        )
    text = io.StringIO()
    # Quotes tell a spreadsheet that a name such as 007 is text.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    writer.writerows([to_cell(v) if isinstance(v, str) else v for v in r.values()] for r in rows)
    return text.getvalue()


def _columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    fields = {name: "mean", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: getattr(estimate, field, None) for column, field in fields.items()}
