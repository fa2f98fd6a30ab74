"""Where tasks run: this process, Ray or SLURM. The journal keeps their results."""
