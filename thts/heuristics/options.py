"""What a heuristic is made from. Those made from the same options share one relaxation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thts.compiled.memory import zeros
from thts.compiled.records import Bytes
from thts.heuristics.interface import LANES
from thts.heuristics.relaxation import Relaxation, priced_tables, split_tables
from thts.model.task import Task


@dataclass
class HeuristicOptions:
    task: Task
    unit_costs: bool = False  # every action costs 1
    retries: bool = False  # an action also pays for attempts that change nothing; still admissible
    least_cost: float = 0.0  # of any action; not admissible
    splits_rules: bool = True  # it takes many states to repay

    @cached_property
    def tables(self) -> Relaxation:
        """The relaxation's read-only part, which is kept with the task."""
        tables = priced_tables(self.task.grounding, self.unit_costs, self.retries, self.least_cost)
        return split_tables(tables) if self.splits_rules else tables

    @cached_property
    def relaxation(self) -> Relaxation:
        """The tables, with arrays of its own for an exploration."""
        rules, split = self.tables.rules, self.tables.split
        return self.tables.copied(
            distance=zeros((split.fact_count, LANES), np.float32),
            dirty=np.zeros(max(len(rules.cost), len(split.cost)) // 64 + 1, np.int64),
        )

    @cached_property
    def marks(self) -> Bytes:
        """[lane, action + 1] where h-FF and LM-cut say how each estimate used each action."""
        return np.zeros(LANES * (self.task.operators.action_count + 1), np.uint8)
