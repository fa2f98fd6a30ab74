"""What several commands share: the life of a run, the trial of its solvers, and the command line."""
