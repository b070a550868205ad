#!/usr/bin/env bash
#SBATCH --job-name=skewbench-scaling
#SBATCH --time=00:30:00
#SBATCH --output=skewbench-%j.log
#
# Strong and weak scaling over the job's ranks and threads, in one launch:
#
#   sbatch --nodes=8 --ntasks-per-node=2 --cpus-per-task=16 harness/scripts/scaling.sbatch [options]
#
# As a job array, each index is a number of hosts and gets a launch of its own. Ask for the most:
#
#   sbatch --array=1,2,4,8 --nodes=8 --ntasks-per-node=2 --cpus-per-task=16 harness/scripts/scaling.sbatch [options]
#
# Submit it from a built checkout, or anywhere if skewbench is installed. Options go to
# `skewbench suite`. MPIRUN=srun launches with srun. The result is saved as it grows, so a job that
# reaches its time limit keeps what it has finished.
set -euo pipefail

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
options=("$@")
name=skewbench-${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
result=$name.json
results=$result

# Adds an option, unless the user gave it.
by_default() {
    [[ " ${options[*]}" == *" $1"* ]] || options+=("$1" "$2")
}

# Every task of an array is granted the same nodes, so this one gives back those that it does not
# need. Where Slurm refuses that, they stay idle.
take_hosts() {
    SLURM_JOB_NODELIST=$(scontrol show hostnames | sed -n "1,$1p" | paste -sd,)
    [[ $1 -eq $SLURM_JOB_NUM_NODES ]] || scontrol update "JobId=$SLURM_JOB_ID" "NodeList=$SLURM_JOB_NODELIST" >/dev/null || true
    rm -f "slurm_job_${SLURM_JOB_ID}_resize".{sh,csh}
    export SLURM_JOB_NODELIST SLURM_NODELIST=$SLURM_JOB_NODELIST
    export SLURM_NNODES=$1 SLURM_JOB_NUM_NODES=$1 SLURM_NTASKS=$(($1 * ranks_per_host))
    export SLURM_NPROCS=$SLURM_NTASKS SLURM_TASKS_PER_NODE="$ranks_per_host(x$1)"
}

# All tasks join the same tables: 1Mi left rows for each core of the largest launch, but no more than
# 16Mi for each core of the smallest. Only the smallest also runs on fewer ranks and threads.
join_array() {
    local hosts=$SLURM_ARRAY_TASK_ID fewest=${SLURM_ARRAY_TASK_MIN:?} most=$SLURM_ARRAY_TASK_MAX
    if [[ $fewest -lt 1 || $most -gt $SLURM_JOB_NUM_NODES || -z ${SLURM_NTASKS_PER_NODE:-} ]]; then
        echo "scaling.sbatch: an array's indices are numbers of hosts, from 1 to --nodes, and it needs --ntasks-per-node" >&2
        exit 2
    fi
    ranks_per_host=$SLURM_NTASKS_PER_NODE
    take_hosts "$hosts"
    local mebi=$(((most < 16 * fewest ? most : 16 * fewest) * ranks_per_host * OMP_NUM_THREADS))
    by_default --left-rows "$((mebi > 16 ? mebi : 16))Mi"
    [[ $hosts -eq $fewest ]] || by_default --filter "/ranks:$SLURM_NTASKS/"
    results=$name
    result=$name/hosts-$hosts.json
    mkdir -p "$results"
}

[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || join_array
by_default --threads "$OMP_NUM_THREADS"

if [[ -x run.sh && -d kernels ]]; then
    launch=(./run.sh)
    alone=(./run.sh)
elif [[ ${MPIRUN:-} == srun ]]; then
    launch=(srun "--mpi=${SLURM_MPI_TYPE:-pmix}" "--cpus-per-task=$OMP_NUM_THREADS" skewbench)
    alone=(skewbench)
else
    launch=("${MPIRUN:-mpirun}" ${SLURM_NTASKS:+-n "$SLURM_NTASKS"} --bind-to none skewbench)
    alone=(skewbench)
fi

"${launch[@]}" placement
"${launch[@]}" suite scaling --json "$result" "${options[@]}"
# Each task of an array reports on all that have run, so the last leaves the whole report.
"${alone[@]}" report "$results" --output "$name.html" --plots "$name-plots"
