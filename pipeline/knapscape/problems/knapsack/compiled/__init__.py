"""Knapsacks as genomes, and the kernels with which the fused loop varies and evaluates them."""
