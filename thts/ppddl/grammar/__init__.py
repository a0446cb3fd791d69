"""One module for each part of PPDDL's grammar, which it reads into the lifted model."""
