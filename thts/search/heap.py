"""A sweep's binary heap of nodes, best value first. A node's `low` is its place, or 0.

A node leaves the heap once a lap. Otherwise an inner cycle would converge in full for every small
change of the cycles round it.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.context import Search
from thts.search.values import Value, score

# The order only saves work, so a penalty that keeps costs visible stands in for a larger one.
_LARGEST_PENALTY = 1e7
_STEP_COST = 1e-6


@inline
def _place(search: Search, place: int, node: int, key: float) -> None:
    search.sweep.heap[place], search.sweep.heap_key[place] = node, key
    search.graph.nodes[node].low = place


@kernel
def push(search: Search, node: int, value: Value) -> None:
    """Adds a node, or moves it up."""
    sweep, penalty = search.sweep, min(search.recipe.penalty, _LARGEST_PENALTY)
    lap = search.graph.nodes[node].lap = max(sweep.lap, search.graph.nodes[node].lap)
    key = 2 * penalty * lap + min(score(value, penalty) + _STEP_COST * value.steps, 1.9 * penalty)
    place = search.graph.nodes[node].low
    if place == 0:
        sweep.heap_size += 1
        place = sweep.heap_size
    while place > 1 and sweep.heap_key[place >> 1] > key:
        _place(search, place, sweep.heap[place >> 1], sweep.heap_key[place >> 1])
        place >>= 1
    _place(search, place, node, key)


@kernel
def pop(search: Search) -> int:
    sweep = search.sweep
    best = sweep.heap[1]
    node, key = sweep.heap[sweep.heap_size], sweep.heap_key[sweep.heap_size]
    sweep.heap_size -= 1
    place = 1
    while 2 * place <= sweep.heap_size:
        child = 2 * place
        child += child < sweep.heap_size and sweep.heap_key[child + 1] < sweep.heap_key[child]
        if sweep.heap_key[child] >= key:
            break
        _place(search, place, sweep.heap[child], sweep.heap_key[child])
        place = child
        search.work += 1
    _place(search, place, node, key)
    sweep.lap = search.graph.nodes[best].lap
    search.graph.nodes[best].low, search.graph.nodes[best].lap = 0, sweep.lap + 1
    return best
