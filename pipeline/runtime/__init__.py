"""Where work runs and what it leaves: Ray, run folders, checkpoints, MLflow and SLURM."""
