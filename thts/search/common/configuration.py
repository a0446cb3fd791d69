"""The search's settings: those that never change, and those that `auto` steers."""

from thts.compiled.records import Record, record


@record
class Config(Record):
    """Written once, by `build`. The first fields are named as in `Settings`."""

    simulation: int
    other_simulation: int
    other_share: float
    backup: int
    recommendation: int
    trust: int
    prior_values: bool
    initialise: bool
    grow: bool
    merge: bool
    scale_exploration: bool
    trial_length: int
    exploration: float
    nominal_share: float  # 1 unless outcome selection is adversarial
    dive_share: float
    pruning: float

    has_prior: bool  # and some ingredient reads it
    selection_reads_prior: bool
    is_greedy: bool  # in action selection
    tries_each_action: bool  # before it compares them
    skips_solved: bool  # in outcome selection
    simulates_root: bool


# The heuristics that a search may have.
FIRST_HEURISTIC, SECOND_HEURISTIC, ADMISSIBLE_HEURISTIC, HEURISTIC_COUNT = range(4)


@record
class Steering(Record):
    """Written only by `auto/schedule`. Under the other presets it keeps its first values."""

    heuristic: int  # the one in force
    heuristic_weight: float
    is_guided: bool  # leaves are marked down by the prior's risks; see `prior_risk`
    optimism: float  # of leaves in a reward problem; see `objective`
    penalty: float  # for giving up; it rises to the objective's
    samples: int  # of an action that has too many outcomes to list
    is_trusted: bool  # the prior is
    trust: float  # from 0 to 1

    # Only the schedule reads these.
    may_prove: bool
    last_heuristic: int
    lowest_cost: float  # the objective's, when the optimism last rose
    next_review: int  # the trials' work at which to see whether they have stalled; 0 for never
