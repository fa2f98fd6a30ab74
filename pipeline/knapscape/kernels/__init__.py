"""What all compiled code shares: the decorators, their cache, random numbers and vectors.

A *kernel* is a function that numba compiles to machine code.
"""
