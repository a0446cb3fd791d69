"""Imprecise probabilities: nature's best response to an action."""
