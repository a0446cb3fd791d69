"""h(s) = 0."""

from thts.compiled.entries import Entry, PlugIn
from thts.compiled.records import Record, record
from thts.heuristics.interface import StateBatch
from thts.heuristics.options import HeuristicOptions


@record
class NoData(Record):
    pass


@Entry
def estimate(_: NoData, batch: StateBatch) -> None:
    for lane in range(batch.count):
        batch.values[lane] = 0.0


def make(options: HeuristicOptions) -> PlugIn:
    return PlugIn.of(estimate, NoData())
