"""`evolve`: learn a descriptor, and then generate with it."""
