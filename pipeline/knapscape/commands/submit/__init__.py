"""`submit`: an experiment as a SLURM job."""
