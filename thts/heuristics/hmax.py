"""h-max: a set of facts is as far away as the farthest of them."""

from thts.compiled.entries import Entry
from thts.heuristics.exploration import explore, report_goal_distances
from thts.heuristics.relaxation import Batch, Relaxation


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    explore(relaxation, batch, False)
    report_goal_distances(relaxation, batch)
