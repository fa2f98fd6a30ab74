"""CMA-ES over the weights of a descriptor."""
