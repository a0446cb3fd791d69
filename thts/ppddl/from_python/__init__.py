"""Problems, operators and probabilities that are given as Python values."""
