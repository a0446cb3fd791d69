"""From a lifted problem to a ground task: grounding, packed states, operators and successors."""
