"""Choosing the action to take once the search stops, and reporting the root's options.

Lowest Q       among the actions that have a Q
Most visited   with the lower Q on a tie
Prior          the arg max of pi
Safest         the policy that we hold, if it once converged or nothing is hoped to reach the goal
               more often; else a trusted prior's choice, if nothing known speaks against it; else
               the most promising action

While some action has no Q at all, a search that has a prior takes its choice.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Rows
from thts.search.action_selection import current_q, favourite
from thts.search.context import Search
from thts.search.convergence import guarantee
from thts.search.dp.bellman import leads_to_solved, q_value
from thts.search.dp.sweep import RESTING
from thts.search.graph import Bound, Node, outcomes_of
from thts.search.ingredients import BELLMAN, MOST_VISITED, PRIOR, SAFEST
from thts.search.states import NONE
from thts.search.values import GIVE_UP, NOTHING, Value, after_step, is_better, plus
from thts.search.weighing import offer_bounds, weigh

_NEARLY = 0.99  # of the hoped-for goal probability


@inline
def recommendation_reads_prior(search: Search) -> bool:
    recipe = search.recipe
    return search.has_prior and (recipe.recommendation in (PRIOR, SAFEST) or not recipe.initialise)


@inline
def _has_nothing_to_compare(search: Search, root: Node) -> bool:
    """The prior's choice still gives way to a searched action, if it has not been tried itself."""
    edges, tried = search.graph.edges, 0
    for index in range(root.first_edge, root.edge_end):
        tried += edges[index].visits > 0
    if search.recipe.initialise or tried == root.edge_end - root.first_edge:
        return False
    return tried == 0 or edges[favourite(search, root)].visits > 0


@inline
def _is_searched(search: Search, index: int) -> bool:
    """In a graph, what an edge leads to may have been searched by another way."""
    graph, edge = search.graph, search.graph.edges[index]
    if edge.visits or search.recipe.backup != BELLMAN:
        return edge.visits > 0
    for position in range(edge.first_outcome, edge.outcome_end):
        following = graph.outcomes[position].node
        if following != edge.node and graph.nodes[following].first_edge != NONE:
            return True
    return graph.nodes[edge.node].visits > 0 and leads_to_solved(graph, index)


@kernel
def _lowest_q(search: Search, root: Node, by_visits: bool) -> int:
    """A Q that is only an estimate comes after those that were searched, unless they are lost."""
    best, best_rank, best_q = NONE, -1, GIVE_UP
    for index in range(root.first_edge, root.edge_end):
        q = current_q(search, index)
        rank = int(_is_searched(search, index) and q.goal_probability > 0)
        rank = search.graph.edges[index].visits if by_visits else rank
        if rank > best_rank or (rank == best_rank and is_better(q, best_q, search.recipe.penalty)):
            best, best_rank, best_q = index, rank, q
    return best


@inline
def _safest(search: Search, root: Node) -> int:
    graph = search.graph
    held = graph.pessimistic[search.root]
    # In the middle of a whole sweep the optimistic values are not to be compared.
    sweeping = search.sweep.phase != RESTING and search.sweep.whole and root.greedy != NONE
    promising = root.greedy if sweeping else _lowest_q(search, root, False)
    hoped = current_q(search, promising).goal_probability
    if held.edge != NONE and root.was_solved:
        return held.edge
    if search.discounting.is_on:  # every policy arrives, so goal probabilities say nothing
        return promising
    if held.edge != NONE and held.value.goal_probability >= _NEARLY * hoped:
        return held.edge
    # Coming back to a state shows that the prior goes in circles.
    if search.is_trusted and root.has_prior and not root.was_root:
        preferred = favourite(search, root)
        if current_q(search, preferred).goal_probability >= _NEARLY * hoped:
            return preferred
    return promising


@kernel
def _best_q(search: Search, root: Node, bounds: Rows[Bound]) -> Value:
    best = GIVE_UP
    for index in range(root.first_edge, root.edge_end):
        q = q_value(search, bounds, index)
        if is_better(q, best, search.recipe.penalty):
            best = q
    return best


@kernel
def _q_of_one_try(search: Search, bounds: Rows[Bound], index: int, at_home: Value) -> Value:
    """A backup repeats an action that leads back to its state. Users expect the best one next."""
    graph, edge, total = search.graph, search.graph.edges[index], NOTHING
    if edge.shape != NONE:
        offer_bounds(search, edge, bounds, at_home)
        weigh(search, edge)
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        following = at_home if outcome.node == edge.node else bounds[outcome.node].value
        total = plus(
            total, outcome.probability, after_step(following, outcome.cost, graph.discount)
        )
    return total


@kernel
def recommend(search: Search) -> None:
    graph, rule = search.graph, search.recipe.recommendation
    root = graph.nodes[search.root]
    search.option_count = root.edge_end - root.first_edge
    search.recommended = -1
    if search.option_count == 0:
        return
    is_responding = search.has_nature and search.sweep.phase != RESTING
    first, count = graph.edges[root.first_edge].first_outcome, outcomes_of(graph, root)
    for position in range(count if is_responding else 0):
        search.component.responses[position] = graph.outcomes[first + position].probability
    hoped = held = GIVE_UP
    if search.recipe.backup == BELLMAN:
        hoped, held = (
            _best_q(search, root, graph.optimistic),
            _best_q(search, root, graph.pessimistic),
        )
    for index in range(root.first_edge, root.edge_end):
        edge, option = graph.edges[index], search.options[index - root.first_edge]
        option.action, option.visits, option.prior = edge.action, edge.visits, edge.prior
        option.optimistic, option.guarantee = edge.q, 0.0
        if search.recipe.backup == BELLMAN:
            option.optimistic = _q_of_one_try(search, graph.optimistic, index, hoped)
            option.guarantee = guarantee(
                search, _q_of_one_try(search, graph.pessimistic, index, held)
            )
    if rule == PRIOR or (root.has_prior and _has_nothing_to_compare(search, root)):
        chosen = favourite(search, root)
    elif rule == SAFEST:
        chosen = _safest(search, root)
    else:
        chosen = _lowest_q(search, root, rule == MOST_VISITED)
    search.recommended = graph.edges[chosen].action
    root.was_root = True
    for position in range(count if is_responding else 0):
        graph.outcomes[first + position].probability = search.component.responses[position]
