"""Heuristics on the all-outcomes determinisation.

Each is a module with `make(options) -> PlugIn`: an entry `estimate(context, batch)`, and a record
of the heuristic's own for its context. It is compiled only when it is used.
"""

from typing import NamedTuple


class Heuristic(NamedTuple):
    module: str
    admissible: bool


HEURISTICS = {
    "zero": Heuristic("thts.heuristics.zero", admissible=True),
    "h-max": Heuristic("thts.heuristics.hmax", admissible=True),
    "h-add": Heuristic("thts.heuristics.hadd", admissible=False),
    "h-ff": Heuristic("thts.heuristics.hff", admissible=False),
    "lm-cut": Heuristic("thts.heuristics.lmcut", admissible=True),
}
