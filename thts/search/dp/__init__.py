"""Dynamic programming on the search graph: Bellman backups, and exact values on cycles."""
