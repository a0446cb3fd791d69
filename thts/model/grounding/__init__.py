"""From a lifted problem to its atoms, actions and operator tables. `grounder` drives the rest."""
