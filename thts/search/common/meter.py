"""The budget. Work is counted, never timed, so that runs repeat.

One unit of work is about one outcome's backup.
"""

import math

from thts.compiled.kernels import inline
from thts.compiled.machine import now
from thts.compiled.records import Record, record

# Why a kernel returns.
DONE, PAUSED, NEEDS_PRIOR, OUT_OF_MEMORY, NEEDS_SAMPLES, NEEDS_CLEAN_SLATE, ANSWERED = range(7)

NO_LIMIT = 1 << 62  # on work
WORK_PER_TRIAL = 20_000  # what a budget allows, for each of its trials, to sweeps and to traversals
WORK_BETWEEN_CLOCK_CHECKS = 2000


@record
class Counts(Record):
    trials: int
    expansions: int
    expanded_states: int  # distinct ones
    evaluations: int  # of the heuristic
    prior_evaluations: int


@record
class Meter(Record):
    """The runner sets the limits, and every part adds its work."""

    work: int
    counts: Counts
    trials_left: int  # to start
    deadline: float  # of the decision
    may_skip_root: bool  # or else it is expanded however late that makes the decision
    pause_at: float
    pause_at_work: int  # 0 for never
    next_clock_check: int


@inline
def halt(meter: Meter) -> None:
    """Makes the kernel return at its next chance."""
    meter.pause_at, meter.next_clock_check = -math.inf, 0


@inline
def should_pause(meter: Meter) -> bool:
    if meter.work < meter.next_clock_check:
        return False
    meter.next_clock_check = meter.work + WORK_BETWEEN_CLOCK_CHECKS
    return 0 < meter.pause_at_work <= meter.work or now() >= meter.pause_at
