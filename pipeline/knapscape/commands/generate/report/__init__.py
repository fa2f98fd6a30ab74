"""The page and the closing words of `generate` and `evolve`."""
