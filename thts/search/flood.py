"""Expanding every state that can be reached, in the order found, with no trials."""

from thts.compiled.kernels import kernel
from thts.search.context import DONE, PAUSED, Search, should_pause
from thts.search.dp.sweep import begin_sweep
from thts.search.expansion import expand
from thts.search.states import NONE


@kernel
def flood(search: Search) -> int:
    """When DONE, a sweep has begun that solves all."""
    graph = search.graph
    while search.flooded + 1 < graph.node_count:
        if should_pause(search):
            return PAUSED
        node = graph.nodes[search.flooded + 1]
        if node.first_edge == NONE and not node.solved:
            status = expand(search, search.flooded + 1)
            if status != DONE:
                return status
        search.flooded += 1
    begin_sweep(search, False)
    return DONE
