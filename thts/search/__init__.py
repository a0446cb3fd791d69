"""Trial-based heuristic tree search: the graph, the trial loop, its ingredients and the presets."""
