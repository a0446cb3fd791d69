"""Drawings of the bundled domains' states."""
