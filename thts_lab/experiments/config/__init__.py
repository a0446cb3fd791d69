"""Reading an experiment's file. `experiment` puts its parts together."""
