"""Keeping a search's memory under its cap, without ever missing a deadline for it."""

from collections.abc import Iterator

from thts.compiled.machine import clock
from thts.compiled.memory import Arena
from thts.errors import InputError
from thts.model.worlds import World
from thts.search.collection import collect
from thts.search.context import Search
from thts.search.convergence import is_converged
from thts.search.dp.component import EXTRAS, Component, make_component
from thts.search.graph import Extras, Graph, is_full, make_graph, used_bytes
from thts.search.settings import Settings

_MEGABYTE = 10**6
_GRAPH_SHARE = 0.85  # of the cap; the rest is for the copy that is made when the graph is full
_FILL_SHARE = 1 / 16  # for equations that grow as they are solved
_KEPT_SHARE = 1 / 16  # the most that is copied
# A graph is also cut down between decisions, once it is above both of these.
_CARRIED_SHARE = 1 / 6
_CARRIED_BYTES = 350 * _MEGABYTE
_SHRINKING = 0.8  # of the cap, each time that the system refuses to reserve for it


class Housekeeper:
    def __init__(self, world: World, settings: Settings, has_prior: bool) -> None:
        self._world, self._has_prior = world, has_prior
        self._cap = self._stated_cap = settings.memory * _MEGABYTE
        self._sweeps = settings.backup == "bellman"
        self._discount = settings.discount or 1.0
        self._releasing: Iterator[bool] = iter(())
        self.arena = Arena()
        collect.compile()

    @property
    def megabytes(self) -> float:
        """The cap in force."""
        return round(self._cap / _MEGABYTE, 6)

    def fresh_graph(self) -> Graph:
        """It comes with a new `component`, and leaves as much address space as it takes."""
        self._cap = self._stated_cap
        while True:
            self.arena, self.component = Arena(), Component()
            try:
                return self._reserve()
            except OSError as error:
                self._cap = int(_SHRINKING * self._cap)
                if self._cap < _MEGABYTE:
                    raise InputError(
                        f"The system has no address space left for a search ({error.strerror}). "
                        "Keep fewer planners at once, lower their memory=, or raise ulimit -v."
                    ) from None

    def _reserve(self) -> Graph:
        byte_limit, world = int(self._cap * _GRAPH_SHARE), self._world
        extras = EXTRAS if self._sweeps else Extras()
        graph = make_graph(self.arena, world, byte_limit, self._discount, extras, self._has_prior)
        if self._sweeps:
            fill_bytes = int(self._cap * _FILL_SHARE)
            self.component = make_component(self.arena, graph, fill_bytes, world.imprecise)
        self.arena.check_room_for_another()
        return graph

    def is_crowded(self, search: Search) -> bool:
        """Whether to cut the graph down before a decision."""
        large = used_bytes(search.graph) > max(_CARRIED_BYTES, _CARRIED_SHARE * self._cap)
        return is_full(search.graph) or (large and not is_converged(search))

    def reclaim(self, search: Search, deadline: float, resample: bool, keep: bool = True) -> None:
        """Copying may take a third of the time left, since a sweep must follow.

        Without `keep`, only the root's own edges are left.
        """
        releasing = self.arena.release(used_bytes(search.graph))
        graph = self.fresh_graph()
        graph.bytes_per_state = search.graph.bytes_per_state
        try:
            collect(
                search,
                graph,
                int(self._cap * _KEPT_SHARE) * keep,
                (2 * clock() + deadline) / 3,
                resample,
            )
        finally:  # Ctrl-C is raised as the kernel returns, when the old graph is already spoilt
            search.graph, search.component, self._releasing = graph, self.component, releasing

    def release_old_graph(self, until: float) -> None:
        while next(self._releasing, False) and clock() < until:
            pass
