"""What every part of the search shares: values, the objective, settings and the budget."""
