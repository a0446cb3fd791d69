"""Bundled domains with seeded generators, named by specs such as "cosanostra:30"."""

from envs.bundled import NAMES, domain_text, is_bundled, load, load_all, problem_text, sizes

__all__ = ["NAMES", "domain_text", "is_bundled", "load", "load_all", "problem_text", "sizes"]
