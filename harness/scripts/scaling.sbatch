#!/usr/bin/env bash
#SBATCH --job-name=skewbench-scaling
#SBATCH --time=00:30:00
#SBATCH --output=skewbench-%j.log
#
# Strong and weak scaling over the job's ranks and threads, in one launch:
#
#   sbatch --nodes=8 --ntasks-per-node=2 --cpus-per-task=16 harness/scripts/scaling.sbatch [options]
#
# Submit it from a built checkout, or anywhere if skewbench is installed. Options go to
# `skewbench suite`. MPIRUN=srun launches with srun. The result is saved as it grows, so a job that
# reaches its time limit keeps what it has finished.
set -euo pipefail

result=skewbench-$SLURM_JOB_ID
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

if [[ -x run.sh && -d kernels ]]; then
    launch=(./run.sh)
    alone=(./run.sh)
elif [[ ${MPIRUN:-} == srun ]]; then
    launch=(srun "--mpi=${SLURM_MPI_TYPE:-pmix}" "--cpus-per-task=$OMP_NUM_THREADS" skewbench)
    alone=(skewbench)
else
    launch=("${MPIRUN:-mpirun}" --bind-to none skewbench)
    alone=(skewbench)
fi

[[ " $*" == *" --threads"* ]] || set -- --threads "$OMP_NUM_THREADS" "$@"
"${launch[@]}" placement
"${launch[@]}" suite scaling --json "$result.json" "$@"
"${alone[@]}" report "$result.json" --output "$result.html"
