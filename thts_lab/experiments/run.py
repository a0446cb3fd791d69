"""`thts experiment`: check everything, train, set outdated rows aside, and play what is missing."""

import shlex
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from thts.errors import InputError, unknown_name
from thts_lab.experiments.config.experiment import Experiment, read_experiment
from thts_lab.experiments.folder import OUTDATED_FILE, HeldFolder, check_ours, held_folder
from thts_lab.experiments.preparation import check_all, manifest_of, pack, row_keys
from thts_lab.experiments.progress import Pace, Progress, say
from thts_lab.experiments.rows import Label, make_row
from thts_lab.experiments.workers.cluster import connected, play_on_cluster
from thts_lab.experiments.workers.hardware import usable_cores
from thts_lab.experiments.workers.local import play_locally
from thts_lab.experiments.workers.messages import Checked, Failed, Job, Outcome
from thts_lab.experiments.workers.worker import Worker
from thts_lab.results import ROUNDS_FILE, Machine, Manifest
from thts_lab.summary import counted


class Subset(NamedTuple):
    """What to play now. Rows outside it stay as they are."""

    planners: list[str]
    problems: list[str]
    rounds: int | None
    retry_failed: bool


def run_experiment(
    config: Path,
    out: Path,
    part: Subset,
    ready_policies: list[str],
    workers: int | None,
    scheduler: str | None,
) -> None:
    if scheduler is not None and workers:
        raise InputError("--workers is for this machine. With --scheduler, the cluster decides.")
    check_ours(out)
    experiment = read_experiment(config, out, ready_policies)
    chosen = _chosen_pairs(experiment, part)
    if (part.rounds or 0) > experiment.rounds:
        say(f"The config stops at round {experiment.rounds:,}. For more, raise its rounds.")
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connected(scheduler))
        worker = stack.enter_context(closing(Worker(pack(experiment))))
        checks = check_all(worker)
        folder = stack.enter_context(held_folder(out))
        folder.claim(manifest_of(experiment, checks))
        if _train(experiment, chosen, worker):
            worker = stack.enter_context(closing(Worker(pack(experiment))))
        run = _Run(experiment, row_keys(experiment, checks), folder, chosen, part)
        run.take_stock(manifest_of(experiment, checks))
        if to_play := Counter(job.pair for job in run.missing()):
            count = min(workers or usable_cores(), to_play.total())
            with closing(run.start(to_play, count)) as progress:
                if client:
                    worker.close()
                    play_on_cluster(client, worker.payload, run.missing(), run.record, progress)
                else:
                    _warn_of_crowding(count, [checks[pair] for pair in to_play])
                    play_locally(worker, count, run.missing(), run.record)
            folder.sync()
    run.sum_up(to_play.total(), out)


def _warn_of_crowding(workers: int, checks: list[Checked]) -> None:
    if workers > usable_cores() and any(each.settings.get("seconds") for each in checks):
        warnings.warn(
            f"With {workers} workers on {usable_cores()} usable cores, planners get less done in "
            "their seconds.",
            stacklevel=1,
        )


def _chosen_pairs(experiment: Experiment, part: Subset) -> list[int]:
    planners = _matching("planner", part.planners, {p.name: p.title for p in experiment.planners})
    problems = _matching("problem", part.problems, {p.name: p.family for p in experiment.problems})
    return [
        index
        for index, (problem, planner) in enumerate(experiment.pairs)
        if problem.name in problems and planner.name in planners
    ]


def _matching(kind: str, wanted: list[str], groups: dict[str, str]) -> set[str]:
    """Each is a name; or else a sweep's or a family's; or else a pattern, which UCT* is not."""
    names = set() if wanted else set(groups)
    for word in wanted:
        found = (
            ({word} & groups.keys())
            or {name for name, group in groups.items() if group == word}
            or {name for name in groups if fnmatchcase(name, word)}
        )
        if not found:
            raise unknown_name(kind, word, groups)
        names |= found
    return names


def _train(experiment: Experiment, chosen: list[int], idle: Worker) -> bool:
    """Only what the chosen pairs need. Gives whether there was anything."""
    pairs = experiment.pairs
    needed = {pairs[index][1].policy for index in chosen}
    untrained = [p for name, p in experiment.policies.items() if name in needed and not p.is_ready]
    for policy in untrained:
        idle.close()
        policy.make_ready()
    return bool(untrained)


class _Run:
    """Which rounds the folder has, and which it lacks."""

    def __init__(
        self,
        experiment: Experiment,
        keys: list[str | None],
        folder: HeldFolder,
        chosen: list[int],
        part: Subset,
    ) -> None:
        self._experiment, self._keys, self._folder = experiment, keys, folder
        self._names = [(problem.name, planner.name) for problem, planner in experiment.pairs]
        self._pairs = {names: index for index, names in enumerate(self._names)}
        self._chosen, self._retries = dict.fromkeys(chosen), part.retry_failed
        self._seeds = set(experiment.seeds)
        self._last_round = min(part.rounds or experiment.rounds, experiment.rounds)
        self._failing_planners: set[str] = set()
        self._failures = 0
        self.pace = Pace()

    def take_stock(self, manifest: Manifest) -> None:
        left, returned = self._folder.bring_up_to_date(manifest, self._is_current, self._is_retried)
        if left:
            say(f"Moved {counted(left, 'row')} of another config or thts to {OUTDATED_FILE}.")
        if returned:
            say(f"Took {counted(returned, 'row')} of this config back from {OUTDATED_FILE}.")
        for label, row in self._folder.rows.items():
            self._failures += row.has_failed
            if not row.has_failed:
                self.pace.add(self._pairs[label[:2]], row.seconds)

    def _is_current(self, label: Label) -> bool:
        pair = self._pairs.get(label[:2])
        is_planned = label.seed in self._seeds and 1 <= label.round <= self._experiment.rounds
        return pair is not None and label.key == self._keys[pair] and is_planned

    def _is_retried(self, label: Label) -> bool:
        is_chosen = self._pairs[label[:2]] in self._chosen and label.round <= self._last_round
        return self._retries and is_chosen

    def _label(self, job: Job) -> Label:
        return Label(*self._names[job.pair], job.seed, job.round, self._keys[job.pair] or "")

    def missing(self) -> Iterator[Job]:
        """Round 1 of everything comes first, so that a run cut short is a balanced sample."""
        for number in range(1, self._last_round + 1):
            for seed in self._experiment.seeds:
                for pair in self._chosen:
                    if self._label(job := Job(pair, seed, number)) not in self._folder.rows:
                        yield job

    def start(self, to_play: Counter[int], workers: int) -> Progress:
        self._progress = Progress(to_play, self.pace, workers)
        return self._progress

    def record(self, job: Job, outcome: Outcome, machine: Machine | None) -> None:
        label = self._label(job)
        row = make_row(label, outcome)
        self._folder.add(row, machine)
        self._failures += row.has_failed
        self._progress.add(job.pair, outcome.wall_seconds, row.has_failed)
        if isinstance(outcome, Failed) and label.planner not in self._failing_planners:
            self._failing_planners.add(label.planner)
            say(f'"{label.planner}" failed on {label.problem}: {outcome.message}')

    def sum_up(self, played: int, out: Path) -> None:
        planned = len(self._keys) * len(self._seeds) * self._experiment.rounds
        held = len(self._folder.rows) + played
        print(
            f"Played {counted(played, 'round')}. {out / ROUNDS_FILE} has {held:,} of {planned:,}."
        )
        if self._failures:
            print(f"{self._failures:,} of them failed; --retry-failed plays those again.")
        print(f"For the report: thts report {shlex.quote(str(out))}")
