"""What training reports after each epoch."""

from typing import NamedTuple


class Epoch(NamedTuple):
    """One row of the training curves."""

    epoch: int
    seconds: float
    problems: int  # in the lessons that are kept
    guided_problems: int  # taught so far by the guided planner
    examples: int
    policy_loss: float
    value_loss: float
    agreement: float  # with the teacher
    coverage: float  # of the network alone, in validation
    cost: float | None  # likewise, over the rounds that reach the goal
    kept: bool  # this epoch's network is the best so far
