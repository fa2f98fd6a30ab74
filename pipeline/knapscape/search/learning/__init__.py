"""The meta-evolution: the evolution strategy CMA-ES tunes the weights of a descriptor's network."""
