"""Slow, plain answers to compare with. They share only the PPDDL reader with the planner."""
