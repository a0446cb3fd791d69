"""h-add: a set of facts is as far away as the sum of their distances."""

from thts.compiled.entries import Entry, PlugIn
from thts.heuristics.exploration import explore, report_goal_distances
from thts.heuristics.interface import StateBatch
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Relaxation


@Entry
def estimate(relaxation: Relaxation, batch: StateBatch) -> None:
    explore(relaxation, batch, True)
    report_goal_distances(relaxation, batch)


def make(options: HeuristicOptions) -> PlugIn:
    return PlugIn.of(estimate, options.relaxation)
