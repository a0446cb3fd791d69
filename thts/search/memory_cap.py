"""Keeping a search's memory under its cap, without ever missing a deadline for it."""

from collections.abc import Iterator

from thts.compiled.machine import clock
from thts.compiled.memory import Arena
from thts.errors import InputError
from thts.search.adapters.state_space import StateSpace
from thts.search.auto.schedule import is_converged
from thts.search.context import Search, connect
from thts.search.dp.component import EXTRAS, Component, make_component
from thts.search.dp.sweep import WHOLE_GRAPH, begin_sweep
from thts.search.graph.pools import Extras, Graph, is_full, make_graph, used_bytes
from thts.search.graph.reclaim import copy_graph
from thts.search.settings import Settings

_MEGABYTE = 10**6
_GRAPH_SHARE = 0.85  # of the cap; the rest is for the copy that is made when the graph is full
_FILL_SHARE = 1 / 16  # for equations that grow as they are solved
_KEPT_SHARE = 1 / 16  # the most that is copied
# A graph is also cut down between decisions, once it is above both of these.
_CARRIED_SHARE = 1 / 6
_CARRIED_BYTES = 350 * _MEGABYTE
_SHRINKING = 0.8  # of the cap, each time that the system refuses to reserve for it


class MemoryCap:
    def __init__(self, states: StateSpace, settings: Settings, has_prior: bool) -> None:
        self._states, self._discount = states, settings.discount or 1.0
        self._cap = self._stated_cap = settings.memory * _MEGABYTE
        self._sweeps = settings.backup == "bellman"
        self._extras = (EXTRAS if self._sweeps else Extras())._replace(
            state=states.bytes_per_state, has_prior=has_prior, has_nature=states.imprecise
        )
        self._releasing: Iterator[bool] = iter(())
        self.arena = Arena()
        copy_graph.compile()

    @property
    def megabytes(self) -> float:
        """The cap in force."""
        return round(self._cap / _MEGABYTE, 6)

    def fresh_graph(self) -> tuple[Graph, Component]:
        """It leaves as much address space as it takes."""
        self._cap = self._stated_cap
        while True:
            self.arena = Arena()
            try:
                return self._reserve()
            except OSError as error:
                self._cap = int(_SHRINKING * self._cap)
                if self._cap < _MEGABYTE:
                    raise InputError(
                        f"The system has no address space left for a search ({error.strerror}). "
                        "Keep fewer planners at once, lower their memory=, or raise ulimit -v."
                    ) from None

    def _reserve(self) -> tuple[Graph, Component]:
        byte_limit, states, component = int(self._cap * _GRAPH_SHARE), self._states, Component()
        graph = make_graph(self.arena, states.operators, byte_limit, self._discount, self._extras)
        if self._sweeps:
            fill_bytes = int(self._cap * _FILL_SHARE)
            component = make_component(self.arena, graph, fill_bytes, states.imprecise)
        self.arena.check_room_for_another()
        return graph, component

    def is_crowded(self, search: Search) -> bool:
        """Whether to cut the graph down before a decision."""
        large = used_bytes(search.graph) > max(_CARRIED_BYTES, _CARRIED_SHARE * self._cap)
        return is_full(search.graph) or (large and not is_converged(search))

    def reclaim(self, search: Search, deadline: float, resample: bool, keep: bool = True) -> None:
        """Copying may take a third of the time left, since a sweep must follow.

        Without `keep`, only the root's own edges are left.
        """
        releasing = self.arena.release(used_bytes(search.graph))
        graph, component = self.fresh_graph()
        kept_bytes, until = int(self._cap * _KEPT_SHARE) * keep, (2 * clock() + deadline) / 3
        copy_graph(search.graph, graph, search.config, kept_bytes, until, resample)
        search.graph, search.sweep.component, self._releasing = graph, component, releasing
        connect(search)
        if self._sweeps:  # a sweep finds the policy again, in what was kept
            search.sweep.order = 0
            begin_sweep(search.sweep, WHOLE_GRAPH)

    def release_old_graph(self, until: float) -> None:
        while next(self._releasing, False) and clock() < until:
            pass
