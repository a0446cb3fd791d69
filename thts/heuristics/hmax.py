"""h-max: a set of facts is as far away as the farthest of them."""

from thts.compiled.entries import Entry
from thts.heuristics.exploration import report_goal_distances, settle_maximum, start
from thts.heuristics.relaxation import Batch, Relaxation


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    start(relaxation, batch, 0, batch.count)
    settle_maximum(relaxation, relaxation.cost)
    report_goal_distances(relaxation, batch)
