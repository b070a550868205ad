#!/usr/bin/env bats

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH+=:/usr/sbin
    [[ $EUID -eq 0 ]] || skip "needs root"
    unshare --net --pid --fork true || skip "needs namespaces"
    command -v slurmctld slurmd munged sbatch ip | wc -l | grep -qx 5 || skip "needs slurmctld, slurmd, slurm-client, munge and iproute2"
    project=$(realpath "$BATS_TEST_DIRNAME/../..")
    BUILD=$(dirname "$SKEWBENCH")
    export BUILD
}

with_slurm() {
    timeout --signal=KILL 280 "$BATS_TEST_DIRNAME/local_slurm.sh" . "$@"
}

# sbatch --wait would sleep for up to 32 s between its looks at the queue.
run_job() {
    with_slurm bash -c 'sbatch "$@" && while squeue --noheader | grep -q .; do sleep 0.2; done &&
        ! scontrol show job | grep JobState= | grep -v COMPLETED' run_job --nodes=1 --ntasks-per-node=2 --cpus-per-task=2 "$@"
}

# scaling_job STARTER SBATCH_OPTIONS...
scaling_job() {
    PATH=$BUILD:$PATH MPIRUN=$1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive \
        run_job "${@:2}" "$project/harness/scripts/scaling.sbatch" --rounds 1 --repetitions 1 --left-rows 64Ki
}

@test "the job script runs strong and weak scaling, and says first how long it will take" {
    scaling_job srun
    holds '.complete and all(.joins[]; .verified) and
        [.joins[] | select(.strategy == "balanced") | [.ranks, .threads]] == ([[1, 1], [1, 2], [2, 2]] | . + .)' skewbench-*.json
    holds '.joins[11].left_table_rows == 4 * .joins[6].left_table_rows' skewbench-*.json
    holds '.context.environment | .SLURM_CLUSTER_NAME == "test" and .SLURM_CPUS_PER_TASK == "2"' skewbench-*.json
    [[ $(grep -m1 'Expected duration\|^zipf' skewbench-*.log) == "12 benchmark(s)"* ]]
    run -1 grep $'\e' skewbench-*.log
}

@test "the job array makes a launch for each host count, and one report, with mpirun and with srun" {
    for starter in mpirun srun; do
        scaling_job "$starter" --array=1,2 --nodes=2 --ntasks-per-node=1 --cpus-per-task=1
        for hosts in 1 2; do
            holds ".complete and (.context.hosts | length) == $hosts and all(.joins[]; .verified and .ranks == $hosts) and
                [.joins[].left_table_rows] == [65536, 65536, $hosts * 4194304, $hosts * 4194304]" skewbench-*/hosts-$hosts.json
        done
        grep -q "Strong scaling over ranks" skewbench-*.html
        grep -q "Weak scaling over ranks" skewbench-*.html
        rm -r skewbench-* slurm
    done
}

@test "run.sh takes ranks and threads from the job, and installs nothing" {
    cat >job.sh <<EOF
#!/bin/bash
"$project/run.sh" join gaussdb --strategy partial --json mpirun.json
MPIRUN=srun "$project/run.sh" join gaussdb --strategy partial --json srun.json
CXX=no-such-compiler "$project/run.sh" join gaussdb
echo "status \$?"
EOF
    OMP_WAIT_POLICY=passive run_job --output=log job.sh
    holds '.joins[0] | .ranks == 2 and .threads == 2' mpirun.json
    holds '.joins[0] | .ranks == 2 and .threads == 2' srun.json
    run -0 cat log
    says "nothing is installed from inside a Slurm job: g++"
    says "status 2"
}

@test "a job that Slurm ends keeps the results it has finished" {
    printf 'join gaussdb --strategy partial\njoin zipf --strategy partial --repetitions 50000\n' >long.suite
    printf '#!/bin/bash\nsrun --mpi=pmix "%s" suite long.suite --json out.json\n' "$SKEWBENCH" >job.sh
    with_slurm bash -c 'sbatch --nodes=1 --ntasks=2 job.sh && until [[ -s out.json ]]; do sleep 0.2; done && scancel --user=root && sleep 2'
    holds '.complete == false and .joins[0].verified and .joins[0].ranks == 2'
}
