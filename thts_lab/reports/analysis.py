"""Every figure of a report. `--json` prints these records as they are."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thts.errors import unknown_name
from thts_lab.reports import confidence
from thts_lab.reports.confidence import Estimate, Values
from thts_lab.reports.reading import ENDINGS, Folder, Rounds
from thts_lab.results import FIGURES, Manifest, ProblemEntry, PublishedEntry

MEASURES = ("coverage", *FIGURES)
NOISE_LEVEL = 0.05

Measures = dict[str, Estimate | None]


@dataclass(frozen=True)
class Result:
    problem: str | None  # None for the total over the goal problems, which has only coverage
    planner: str
    rounds: int
    goals: int
    failed: int
    missing: int
    endings: dict[str, int]
    measures: Measures


@dataclass(frozen=True)
class Difference:
    """The planner minus the baseline."""

    problem: str | None  # None for the total
    planner: str
    measures: Measures


@dataclass(frozen=True)
class Comparison:
    problem: str
    planner: str
    goals: int | None
    rounds: int | None
    cost: float | None
    seconds: float | None
    p_value: float | None  # of Fisher's exact test, on these goals and ours
    beyond_noise: bool


@dataclass(frozen=True)
class Failure:
    planner: str
    ending: str
    message: str
    rounds: int
    problems: list[str]


@dataclass(frozen=True)
class Report:
    experiment: Manifest
    baseline: str | None
    rounds: int
    failed: int
    missing: int
    half_row: int | None  # the line where it starts
    results: list[Result]
    totals: list[Result]
    differences: list[Difference]
    total_differences: list[Difference]
    published: list[Comparison]
    failures: list[Failure]


def applies(measure: str, problem: ProblemEntry) -> bool:
    return measure not in (("coverage", "cost") if problem.discounted else ("reward",))


def analyse(folder: Folder, baseline: str | None) -> Report:
    manifest = folder.manifest
    planners = [planner.name for planner in manifest.planners]
    baseline = manifest.baseline if baseline is None else baseline
    if baseline is not None and baseline not in planners:
        raise unknown_name("baseline", baseline, planners)
    results = {
        (problem.name, planner): _result(folder, problem, planner)
        for problem in manifest.problems
        for planner in planners
    }
    goal_problems = [problem.name for problem in manifest.problems if not problem.discounted]
    differences = [] if baseline is None else list(_differences(folder, baseline))
    return Report(
        manifest,
        baseline,
        rounds=sum(result.rounds for result in results.values()),
        failed=sum(result.failed for result in results.values()),
        missing=sum(result.missing for result in results.values()),
        half_row=folder.half_row,
        results=list(results.values()),
        totals=[
            _total(planner, [results[problem, planner] for problem in goal_problems])
            for planner in planners
            if goal_problems
        ],
        differences=[each for each in differences if each.problem is not None],
        total_differences=[each for each in differences if each.problem is None],
        published=[
            _comparison(entry, results.get((entry.problem, entry.planner)))
            for entry in manifest.published
        ],
        failures=_failures(folder),
    )


def _values(rounds: Rounds, problem: ProblemEntry) -> dict[str, Values]:
    """As in the papers, means cover only rounds that reach the goal, if that is the aim."""
    goals = rounds.ended("goal")
    values = {"coverage": goals.astype(float)} | {
        figure: np.where(goals | problem.discounted, rounds.column(figure), np.nan)
        for figure in FIGURES
    }
    return {measure: values[measure] for measure in MEASURES if applies(measure, problem)}


def _result(folder: Folder, problem: ProblemEntry, planner: str) -> Result:
    rounds = folder.rounds[problem.name, planner]
    endings = {ending: int(rounds.ended(ending).sum()) for ending in ENDINGS}
    count, goals, failed = len(rounds.lines), endings["goal"], rounds.failures.total()
    measures: Measures = dict.fromkeys(MEASURES)
    for measure, values in _values(rounds, problem).items():
        is_share = measure == "coverage"
        measures[measure] = confidence.share(goals, count) if is_share else confidence.mean(values)
    missing = folder.manifest.rounds * len(folder.manifest.seeds) - count
    return Result(problem.name, planner, count, goals, failed, missing, endings, measures)


def _total(planner: str, results: list[Result]) -> Result:
    endings = {ending: sum(result.endings[ending] for result in results) for ending in ENDINGS}
    count, goals = sum(endings.values()), endings["goal"]
    failed, missing = sum(each.failed for each in results), sum(each.missing for each in results)
    coverage = confidence.share(goals, count)
    return Result(None, planner, count, goals, failed, missing, endings, {"coverage": coverage})


def _differences(folder: Folder, baseline: str) -> Iterator[Difference]:
    for planner in (each.name for each in folder.manifest.planners if each.name != baseline):
        pooled = defaultdict(list)
        for problem in folder.manifest.problems:
            ours, theirs = (folder.rounds[problem.name, name] for name in (planner, baseline))
            gaps = _gaps(ours, theirs, problem)
            yield _difference(problem.name, planner, gaps)
            for measure, values in gaps.items():
                pooled[measure].append(values)
        yield _difference(None, planner, {key: np.concatenate(pooled[key]) for key in pooled})


def _gaps(ours: Rounds, theirs: Rounds, problem: ProblemEntry) -> dict[str, Values]:
    """One for each seed and round that both have."""
    places = {identity: place for place, identity in enumerate(theirs.lines)}
    partners = np.array([places.get(identity, -1) for identity in ours.lines], dtype=int)
    paired, their_values = partners >= 0, _values(theirs, problem)
    return {
        measure: confidence.subtract(values[paired], their_values[measure][partners[paired]])
        for measure, values in _values(ours, problem).items()
    }


def _difference(problem: str | None, planner: str, gaps: dict[str, Values]) -> Difference:
    measures: Measures = dict.fromkeys(MEASURES)
    for measure, values in gaps.items():
        estimate = confidence.paired_share if measure == "coverage" else confidence.mean
        measures[measure] = estimate(values)
    return Difference(problem, planner, measures)


def _comparison(entry: PublishedEntry, ours: Result | None) -> Comparison:
    p_value = None
    if ours and ours.rounds and entry.goals is not None and entry.rounds:
        from scipy.stats import fisher_exact  # slow to import

        counts = [[ours.goals, ours.rounds - ours.goals], [entry.goals, entry.rounds - entry.goals]]
        p_value = float(fisher_exact(counts).pvalue)
    return Comparison(
        **entry.model_dump(include=set(PublishedEntry.model_fields)),
        p_value=p_value,
        beyond_noise=p_value is not None and p_value < NOISE_LEVEL,
    )


def _failures(folder: Folder) -> list[Failure]:
    """The commonest first."""
    found: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for (problem, planner), rounds in folder.rounds.items():
        for (ending, message), count in sorted(rounds.failures.items()):
            found[planner, ending, message][problem] = count
    failures = [Failure(*kind, counts.total(), list(counts)) for kind, counts in found.items()]
    return sorted(failures, key=lambda failure: -failure.rounds)
