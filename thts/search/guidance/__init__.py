"""What the heuristic and the prior say of states that have not been searched."""
