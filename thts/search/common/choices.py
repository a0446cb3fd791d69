"""The choices for each ingredient: a name for settings, and its position for the kernel.

"custom" stands for a function that the user gave. Rules of action selection are in `ingredients`.
"""

from typing import Literal

Attitude = Literal["worst", "best", "nominal"]  # of nature
OutcomeSelection = Literal["probability", "unsolved", "adversarial"]
Forgetting = Literal["never", "where-it-pays", "always"]

Simulation = Literal["none", "random", "heuristic", "max-asnet", "stochastic-asnet", "custom"]
NO_SIMULATION, RANDOM, HEURISTIC, MAX_ASNET, STOCHASTIC_ASNET, CUSTOM_SIMULATION = range(6)

Backup = Literal["monte-carlo", "min-monte-carlo", "partial-bellman", "bellman", "custom"]
MONTE_CARLO, MIN_MONTE_CARLO, PARTIAL_BELLMAN, BELLMAN, CUSTOM_BACKUP = range(5)

Recommendation = Literal["lowest-q", "most-visited", "prior", "safest"]
LOWEST_Q, MOST_VISITED, PRIOR, SAFEST = range(4)

Trust = Literal["full", "earned"]
FULL, EARNED = range(2)
