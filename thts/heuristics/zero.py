"""h(s) = 0."""

from thts.compiled.entries import Entry
from thts.heuristics.relaxation import Batch, Relaxation


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    for lane in range(batch.count):
        batch.values[lane] = 0.0
