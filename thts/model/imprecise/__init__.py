"""Credal sets: the distributions that nature may give each imprecise choice."""
