"""The trials in flight. Each is a record, so that it can be suspended at any step."""

import numpy as np

from thts.compiled.kernels import inline
from thts.compiled.memory import zeros
from thts.compiled.records import Ints, Record, Rows, Words, record
from thts.search.common.values import Value
from thts.search.graph.pools import Edge, Graph

IDLE, DESCENDING, SIMULATING, TRAVERSING = range(4)
PATH_LIMIT = 1 << 15  # a trial this deep ends where it is
WORK_PER_TRIAL_STEP = 8  # down, or up a tree


@record
class Trial(Record):
    phase: int
    number: int
    work: int
    node: int  # where it is
    depth: int
    path: Ints  # the outcomes taken
    steps_left: int  # counted from the first expansion; -1 before it
    first_change: int  # the depth of the first node whose value it changed on the way down
    restarts: int  # times it has gone down again from the middle of its path
    revisits: int  # of nodes on its own path
    has_expanded: bool
    is_trapped: bool  # it has closed a cycle; see `free_cycles`
    cursor: int  # of a traversal: the next outcome of its node to look at

    dive_policy: int  # 0 unless it is a dive; see `dives`
    survival: float  # its chance of having met no dead end
    score: float
    scored_beyond_graph: bool  # as the dive found it

    state: Words  # where its simulation is
    spent: Value  # in its simulation, with the chance that the discount has ended it
    simulation: int  # the function drawn for the next step


@record
class TrialPool(Record):
    rows: Rows[Trial]
    batch_size: int  # they take turns in one or two groups of this many
    current: int  # the one being advanced
    group_end: int
    work: int  # of all trials so far


def make_trial_pool(batch_size: int, groups: int, word_count: int) -> TrialPool:
    count = batch_size * groups
    rows = Rows(Trial, count)
    paths, states = zeros((count, PATH_LIMIT), np.int32), zeros((count, word_count), np.int64)
    rows.owned = paths, states
    for index in range(count):
        rows[index].path, rows[index].state = paths[index], states[index]
    return TrialPool(rows=rows, batch_size=batch_size, group_end=batch_size)


@inline
def step_down(graph: Graph, trial: Trial, outcome: int) -> None:
    graph.edges[graph.outcomes[outcome].edge].in_flight += 1
    trial.path[trial.depth], trial.node = outcome, graph.outcomes[outcome].node
    trial.depth += 1


@inline
def step_up(graph: Graph, trial: Trial) -> Edge:
    """Gives the edge that it leaves."""
    trial.depth -= 1
    edge = graph.edges[graph.outcomes[trial.path[trial.depth]].edge]
    edge.in_flight -= 1
    trial.node = edge.node
    return edge
