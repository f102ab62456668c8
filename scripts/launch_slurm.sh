#!/usr/bin/env bash
# Train with one process for each GPU of a Slurm job. This script has not been run on a cluster.
# usage: sbatch scripts/launch_slurm.sh --data DIR -o RUN [more options of ecpn train]
# Slurm's SIGTERM before the time limit saves a checkpoint; submit the same command again to resume.
#SBATCH --job-name=ecpn
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@180
set -euo pipefail
srun python3 -m ecpn_jax train --distributed "$@"
