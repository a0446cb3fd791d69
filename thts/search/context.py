"""A running search: a list of parts, which hold all its state, so that it can stop and resume.

A part is a record. Its first fields name the other parts that it needs, and `connect` fills those
in. So a kernel that takes a part can reach only what that part lists.
"""

from functools import cache

from thts.compiled.machine import Random
from thts.compiled.pointers import RecordType
from thts.compiled.records import Record, Words, record
from thts.search.auto.dives import Dives
from thts.search.common.configuration import Config, Steering
from thts.search.common.constants import Tuning
from thts.search.common.meter import Meter
from thts.search.common.objective import Objective
from thts.search.dp.bellman import Backups
from thts.search.dp.sweep import Sweep
from thts.search.graph.pools import Graph
from thts.search.guidance.estimates import Estimates
from thts.search.guidance.prior_queue import PriorQueue
from thts.search.ingredients.action_selection import Selection
from thts.search.ingredients.custom import CustomRules
from thts.search.ingredients.expansion import Expander
from thts.search.ingredients.recommendation import NodeReport
from thts.search.ingredients.simulation import Simulation
from thts.search.ingredients.trials import TrialPool
from thts.search.model_interface import CompiledModel
from thts.search.robust.best_response import BestResponse


@record
class Search(Record):
    config: Config
    tuning: Tuning
    objective: Objective
    steering: Steering
    meter: Meter
    random: Random

    root_state: Words  # where the runner puts the state that it asks about
    graph: Graph
    model: CompiledModel
    nature: BestResponse
    estimates: Estimates
    priors: PriorQueue
    backups: Backups
    sweep: Sweep

    trials: TrialPool
    custom: CustomRules
    selection: Selection
    expander: Expander
    simulation: Simulation
    dives: Dives
    report: NodeReport


_PARTS = {
    name: kind for name, (_, kind) in Search.numba_type.fields.items() if name != "root_state"
}


def connect(search: Search) -> None:
    """Call it again after replacing a part. A component comes and goes with its graph."""
    for part in (*(getattr(search, name) for name in _PARTS), search.sweep.component):
        for name in _parts_needed(part.numba_type):
            setattr(part, name, getattr(search, name))


@cache
def _parts_needed(kind: RecordType) -> list[str]:
    return [name for name, (_, stored) in kind.fields.items() if stored == _PARTS.get(name)]
