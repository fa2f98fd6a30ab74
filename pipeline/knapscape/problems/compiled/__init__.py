"""What the compiled kernels of the built-in problems share."""
