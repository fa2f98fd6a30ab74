#!/bin/bash
#SBATCH --job-name=knapscape
#SBATCH --ntasks-per-node=1
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append

# Runs one experiment on a Ray cluster that spans the job, and requeues it before the time limit:
#
#   sbatch --nodes=2 --cpus-per-task=16 --time=4:00:00 slurm/job.sbatch evolve preset=paper
#   sbatch --nodes=2 --cpus-per-task=16 --time=4:00:00 slurm/job.sbatch resume RUN
#
# Activate knapscape's environment first, or name its interpreter in KNAPSCAPE_PYTHON.
# `knapscape submit` fills in this same script.

# SLURM signals the batch process alone, so Python takes its place. -P keeps the working folder off sys.path.
exec "${KNAPSCAPE_PYTHON:-python}" -P -m knapscape submit --inside-job "$@"
