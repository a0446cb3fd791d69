"""What a search knows, for Python. Asking changes nothing that the search does next."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from thts.compiled.entries import Entry
from thts.compiled.records import Record, Words, record
from thts.search.adapters.state_space import StateSpace
from thts.search.auto.verdict import is_bounding
from thts.search.common.values import Value
from thts.search.context import Search
from thts.search.decision import ActionValue, PackedOptions, unpacked
from thts.search.dp.sweep import is_revaluing
from thts.search.graph.pools import Graph
from thts.search.graph.state_table import NONE, find_state, hash_of
from thts.search.loop import LIST_OPTIONS, run
from thts.search.policy_graph import PolicyGraph, read_policy
from thts.search.settings import Settings


class ValueBounds(NamedTuple):
    optimistic: Value
    pessimistic: Value
    penalty: float  # under which the first is a bound, if the heuristic is admissible
    is_loose: bool  # nature was given more freedom than it has


@record
class _Wanted(Record):
    words: Words


@Entry
def _find_node(graph: Graph, wanted: _Wanted) -> int:
    rows = graph.states.rows
    state = find_state(graph.states, wanted.words, hash_of(wanted.words))
    return rows[rows[state].abstract].node


class Queries:
    """A tree knows only its root. A graph knows each state that it has valued and still keeps."""

    def __init__(self, search: Search, states: StateSpace, settings: Settings) -> None:
        self._search, self._states = search, states
        self._stated_penalty = None if states.discounted else settings.dead_end_penalty or 0.0
        self.is_adversarial = search.objective.is_adversarial

    @property
    def work(self) -> int:
        return self._search.meter.work

    @property
    def last_batch_work(self) -> int:
        """The heuristic's."""
        return self._search.estimates.last_batch_work

    @property
    def counts(self) -> dict[str, int]:
        counts = self._search.meter.counts
        return {name: getattr(counts, name) for name in counts.numba_type.fields}

    @property
    def trust(self) -> float:
        return self._search.steering.trust

    @property
    def penalty(self) -> float:
        """The one that orders values now."""
        return self._search.steering.penalty

    @property
    def highest_reward(self) -> float:
        """Of any state of a reward problem."""
        return 0.0 - self._search.objective.lowest_cost

    @property
    def has_samples(self) -> bool:
        return self._search.graph.has_samples

    def bounds(self, state: Any) -> ValueBounds:
        search, node = self._search, self._node_of(state)
        optimistic, penalty = search.graph.optimistic[node].value, search.steering.penalty
        if is_revaluing(search.sweep) and node == search.sweep.first_root:
            optimistic, penalty = search.sweep.root_before, search.sweep.penalty_before
        pessimistic = search.graph.pessimistic[node].value
        return ValueBounds(optimistic, pessimistic, penalty, is_bounding(search))

    def action_values(self, state: Any) -> list[ActionValue]:
        """As a decision's options. Empty if the state is not expanded."""
        self._search.report.node = self._node_of(state)
        run(self._search, LIST_OPTIONS)
        return unpacked(*self.packed_options(self._states.namer(state)))

    def policy_graph(self, starts: Iterable[Any]) -> PolicyGraph:
        """All that the pessimistic policy can reach."""
        return read_policy(self._search, list(map(self._node_of, starts)))

    def abstract_bits(self, state: Any) -> bytes:
        """The state as `policy_graph` has it."""
        graph = self._search.graph
        abstract = graph.states.rows[graph.nodes[self._node_of(state)].state].abstract
        return graph.states.words.reshape(-1, graph.states.word_count)[abstract].tobytes()

    def packed_options(self, namer: Callable[[int], Any]) -> PackedOptions:
        """Those last reported."""
        report = self._search.report
        return report.options.memory[: report.option_count].tobytes(), namer, self._stated_penalty

    def _node_of(self, state: Any) -> int:
        graph, bits = self._search.graph, self._states.bits_of(state)
        node = graph.root
        if bits != self._search.root_state.tobytes():
            node = _find_node(graph, _Wanted(words=np.frombuffer(bits, np.int64)))
        if node == NONE:
            raise KeyError(state)
        return node
