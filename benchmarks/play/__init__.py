"""How well the planner plays."""
