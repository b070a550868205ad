# shellcheck shell=bash
# Chooses the launcher's command line. skewbench pins its own threads within whatever a rank is
# given, so the launcher is only asked not to get in the way.

# The cores that this process may use, or fewer if a cgroup above it rations CPU time.
count_cores() {
    local cores group quota period
    cores=$(env -u OMP_NUM_THREADS nproc)
    group=$(sed -n 's/^0:://p' /proc/self/cgroup 2>/dev/null)/
    while [[ $group == */* ]]; do
        group=${group%/*}
        if read -r quota period 2>/dev/null <"/sys/fs/cgroup$group/cpu.max" && [[ $quota != max ]]; then
            cores=$((quota / period < cores ? quota / period : cores))
        fi
    done
    echo $((cores > 0 ? cores : 1))
}

default_ranks() {
    if [[ -n ${SLURM_JOB_ID:-} ]]; then
        echo "${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:-1}}"
    elif [[ $(count_cores) -ge 4 || "$*" =~ ^suite\ (cases|papers) ]]; then
        echo 4
    else
        echo 2
    fi
}

add_open_mpi_flags() {
    launcher+=(--oversubscribe --bind-to none)
    [[ $EUID -ne 0 ]] || launcher+=(--allow-run-as-root)
    [[ -z $2 ]] || launcher+=(-x OMP_NUM_THREADS)
    [[ $1 != crowded ]] || launcher+=(-x OMP_WAIT_POLICY --mca mpi_yield_when_idle 1)
}

# choose_launcher RANKS THREADS [COMMAND...] sets the array `launcher`. The counts may be empty.
choose_launcher() {
    local ranks=${1:-$(default_ranks "${@:3}")} threads=${2:-${SLURM_CPUS_PER_TASK:-}}
    local mpirun=${MPIRUN:-mpirun} room=roomy flags
    launcher=(env ${threads:+"OMP_NUM_THREADS=$threads"})
    if [[ -z ${SLURM_JOB_ID:-} && $((ranks * ${threads:-1})) -gt $(count_cores) ]]; then
        # A thread that spins while it waits keeps the one that it waits for off the core.
        room=crowded
        launcher+=("OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive}")
    fi
    launcher+=("$mpirun" -n "$ranks")
    if [[ -n ${MPIRUN_FLAGS+set} ]]; then
        read -ra flags <<<"$MPIRUN_FLAGS"
        launcher+=("${flags[@]}")
    elif [[ ${mpirun##*/} == srun ]]; then
        # Some versions of srun do not inherit --cpus-per-task from the job.
        launcher+=("--mpi=${SLURM_MPI_TYPE:-pmix}" "--cpus-per-task=${threads:-1}")
    elif [[ $("$mpirun" --version 2>&1) == *Open* ]]; then
        add_open_mpi_flags "$room" "$threads"
    fi
}

# MPICH's launcher forwards standard input without flow control, and ends the job when a rank falls
# a pipe's length behind. A table there goes to an unnamed file, which the first rank reads instead.
hand_over_standard_input() {
    local copy name
    [[ " $* " =~ \ --((left|right|sql)[\ =]|table[\ =][^=]+=)-\  && $("${MPIRUN:-mpirun}" --version 2>&1) == *HYDRA* ]] || return 0
    name=$(mktemp)
    exec {copy}>"$name"
    rm "$name"
    cat >&"$copy"
    # shellcheck disable=SC2016
    launcher+=(sh -c '[ "$PMI_RANK" != 0 ] || exec <"$0"; exec "$@"' "/proc/$BASHPID/fd/$copy")
}

# Open MPI follows every failing exit status with two banners, which bury skewbench's one message.
# Its own --quiet would also hide why a launch failed.
drop_exit_banners() {
    local line banner=''
    while IFS= read -r line; do
        if [[ -z $banner && $line != ----------* ]]; then
            printf '%s\n' "$line"
        elif [[ -n $banner && $line == ----------* ]]; then
            [[ $banner == *"non-zero"* ]] || printf '%s%s\n' "$banner" "$line"
            banner=''
        else
            banner+=$line$'\n'
        fi
    done
    printf '%s' "$banner"
}

# Runs a command. A signal that would end this shell ends the command first.
supervise() {
    local child signal caught='' status=0
    "$@" <&0 &
    child=$!
    for signal in HUP INT TERM; do
        # shellcheck disable=SC2064
        trap "caught=$signal; kill -TERM $child 2>/dev/null || true" "$signal"
    done
    wait "$child" || status=$?
    [[ -z $caught ]] || wait "$child" || true
    trap - HUP INT TERM
    [[ -z $caught ]] || kill -s "$caught" "$BASHPID"
    return "$status"
}

without_exit_banners() {
    local errors filter status=0
    exec {errors}> >(drop_exit_banners >&2)
    filter=$!
    supervise "$@" 2>&"$errors" || status=$?
    exec {errors}>&-
    wait "$filter" 2>/dev/null || true
    return "$status"
}
