"""The search graph: where it is stored, and how its memory is reclaimed."""
