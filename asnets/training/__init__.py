"""Imitation of the planner. `trainer` drives the rest."""
