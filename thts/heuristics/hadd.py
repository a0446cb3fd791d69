"""h-add: a set of facts is as far away as the sum of their distances."""

from thts.compiled.entries import Entry
from thts.heuristics.exploration import report_goal_distances, settle, start
from thts.heuristics.relaxation import Batch, Relaxation


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    start(relaxation, batch, 0, batch.count)
    settle(relaxation, relaxation.cost, True, False)
    report_goal_distances(relaxation, batch)
