"""Everything that a running search holds, so that it can stop anywhere and resume."""

import math

from thts.compiled.entries import PlugIn
from thts.compiled.kernels import inline
from thts.compiled.machine import Random, now
from thts.compiled.records import Floats, Int32, Ints, Record, Rows, Singles, Words, record
from thts.heuristics.interface import Batch
from thts.model.operators import Operators
from thts.model.successors import Step
from thts.search.discounting import Discounting
from thts.search.dp.component import Component
from thts.search.graph import Graph
from thts.search.nature import Nature
from thts.search.shapes import Draft
from thts.search.values import Value

# Why a kernel returns.
DONE, PAUSED, NEEDS_PRIOR, OUT_OF_MEMORY, NEEDS_SAMPLES, NEEDS_CLEAN_SLATE, ANSWERED = range(7)

PATH_LIMIT = 1 << 15  # a trial this deep ends where it is
NO_LIMIT = 1 << 62  # on work
WORK_PER_TRIAL = 20_000  # what a budget allows, for each of its trials, to sweeps and to traversals


@record
class Recipe(Record):
    """The ingredients and constants, named as in `Settings`."""

    action_selection: int
    outcome_selection: int
    simulation: int
    other_simulation: int
    other_share: float
    backup: int
    recommendation: int
    forgetting: int
    trust: int
    prior_values: bool
    initialise: bool
    grow: bool
    merge: bool
    scale_exploration: bool
    trial_length: int
    samples: int
    exploration: float
    nominal_share: float
    influence: float
    dive_share: float
    pruning: float
    greed: float  # the heuristic's weight
    doubt: float  # how much of the tips' risks counts; see `guidance`
    steps_per_cost: float  # the fewest steps in which a unit of cost can be spent
    penalty: float  # the one in force
    final_penalty: float  # what it is raised towards as values converge
    tips_are_bounds: bool  # their final estimates are never too gloomy
    skips_solved: bool  # in outcome selection
    is_contested: bool  # a hostile nature, in a goal problem; see `bellman`


@record
class Trial(Record):
    phase: int
    number: int
    node: int  # where it is
    depth: int
    path: Ints  # the outcomes taken
    steps_left: int  # counted from the first expansion; -1 before it
    first_change: int  # the depth of the first node whose value it changed on the way down
    turns: int  # times it has gone down again from the middle of its path
    revisits: int  # of nodes on its own path
    has_expanded: bool
    is_trapped: bool  # it has closed a cycle; see `free_cycles`
    cursor: int  # of a traversal: the next outcome of its node to look at
    leader: int  # of a dive; this and the next three are explained in `dives`
    survival: float
    delivered: float
    broke_ground: bool  # it delivered most beyond the graph that it found
    work: int
    state: Words  # where its simulation is
    spent: Value  # in its simulation, with the chance that the discount has ended it
    simulation: int  # the function drawn for the next step


@record
class Diver(Record):
    """The record of one leader of dives."""

    count: int
    success: float  # the running mean of what they delivered
    length: int  # steps allowed after the first expansion
    used: int  # of those, by dives that a deadline cut short
    turn: float  # work over weight; the lowest dives next


@record
class Sweep(Record):
    phase: int
    whole: bool  # over every node, not only those below the root
    next_start: int
    first_order: int  # nodes found by this sweep have at least this
    order: int
    depth: int  # of the path being searched
    height: int  # of the stack of nodes without a component
    cursor: int
    has_open_members: bool  # the component is not solved yet
    is_held_stale: bool  # its pessimistic bound may improve
    root_before: Value  # the root's optimistic value, which a whole sweep spoils while it runs
    penalty_before: float  # the penalty under which that was a bound

    work: int  # of this one or, while resting, of the last
    due: int  # the search's `work` at which the next begins
    fruitless_work: int  # since the last, by trials that expanded nothing
    calls_for_traversal: bool  # the next trial is one; see `traversal`
    allowance: int  # the work that this decision's budget has left for sweeps
    lead: int  # the work that it may do before trials have a turn
    takes_turns: bool  # the graph has changed since it began


@record
class PriorRequest(Record):
    """What a compiled prior is asked: to fill in `probabilities`, one for each action."""

    state: Words
    actions: Ints
    probabilities: Singles
    risk: float  # minus the log of the state's goal probability; left at 0 if it has no view


@record
class Question(Record):
    """What Python is asked about one state, and its answer. See `answers`."""

    state: Words  # of a task
    code: int  # of a model's state
    action: int
    reward: float
    count: int  # of outcomes
    is_sampled: bool
    unfinished: int  # the last so many simulations met the deadline, and say nothing
    codes: Words
    probabilities: Floats
    has_intervals: bool
    lower: Floats
    upper: Floats
    rewards: Floats


@record
class Option(Record):
    """An action of the root, as reported."""

    optimistic: Value
    guarantee: float  # a goal probability
    prior: float
    action: Int32
    visits: int


@record
class Verdict(Record):
    held_action: int  # or -1
    guarantee: float
    is_held: bool  # the pessimistic goal probabilities are guarantees
    has_policy: bool
    converged: bool
    optimal: bool
    dead_end: bool
    gives_up: bool  # under a stated penalty, though there may be a way to the goal


@record
class Counts(Record):
    trials: int
    expansions: int
    expanded_states: int  # distinct ones
    evaluations: int  # of the heuristic
    prior_evaluations: int


@record
class Search(Record):
    operators: Operators
    graph: Graph
    recipe: Recipe
    discounting: Discounting
    random: Random
    counts: Counts
    root: int
    root_state: Words

    heuristic: PlugIn
    other_heuristic: PlugIn  # for a proof, it and h-max change places
    proof: int
    spare_heuristic: PlugIn  # to try if the search stalls; empty once tried
    forgetter: PlugIn
    batch: Batch
    batch_states: Ints  # [lane]
    merged_by_forgetting: int

    prior: PlugIn  # empty if the prior is answered from Python, or there is none
    has_prior: bool
    is_trusted: bool
    divers: Rows[Diver]  # [leader]
    request: PriorRequest
    waiting: Ints  # the states whose priors Python must supply
    waiting_count: int
    sent_count: int  # the first of those, which are being evaluated
    batch_size: int  # the trials take turns in one or two groups of this many

    is_model: bool  # states are the codes of `model.simulator`
    grows_outcomes: bool  # a model is sampled at each visit
    question: Question
    list_outcomes: PlugIn
    draw: PlugIn
    simulate: PlugIn  # for a model, all of a simulation; for a task, the choice of one step
    selection_rule: PlugIn
    backup_rule: PlugIn
    rule_data: Floats
    has_bad_selection: bool  # from a rule
    has_bad_backup: bool
    lowest_q: float  # of those compared in this decision, to scale exploration
    highest_q: float

    has_nature: bool  # it may choose among probabilities, and the next two are set
    nature: Nature
    draft: Draft

    trials: Rows[Trial]
    turn: int  # the trial being advanced
    group_end: int
    trials_left: int  # to start
    sweep: Sweep
    component: Component

    # Work is counted, never timed, so that runs repeat. One unit is about one outcome's backup.
    work: int
    work_per_batch: int  # beside what the heuristic counts for itself
    last_batch_work: int  # what it counted
    work_per_prior: int
    work_in_trials: int
    work_diving: int
    greedier_at: int  # `work_in_trials` at which to think again about greed; 0 for never
    flooded: int  # nodes; see `flood`
    deadline: float  # of the decision
    needs_root: bool  # it is expanded however late that makes the decision
    pause_at: float
    pause_at_work: int  # 0 for never
    next_clock_check: int

    roots_of_logs: Floats  # [visits]
    inverse_roots: Floats
    step: Step
    may_sample: bool  # some action can have too many outcomes to list
    has_sampled: bool  # so the graph is not the task's own, and proves nothing
    first_sample: int  # the seed for the state being expanded
    samples_taken: int
    actions: Ints  # room for the applicable ones

    options: Rows[Option]
    option_count: int
    recommended: int  # action, or -1
    verdict: Verdict


_WORK_BETWEEN_CLOCK_CHECKS = 2000


@inline
def halt(search: Search) -> None:
    """Makes the kernel return at its next chance."""
    search.pause_at, search.next_clock_check = -math.inf, 0


@inline
def should_pause(search: Search) -> bool:
    if search.work < search.next_clock_check:
        return False
    search.next_clock_check = search.work + _WORK_BETWEEN_CLOCK_CHECKS
    return 0 < search.pause_at_work <= search.work or now() >= search.pause_at
