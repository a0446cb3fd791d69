"""Offline solvers."""
