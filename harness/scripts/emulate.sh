#!/usr/bin/env bash
# Runs a program with mpirun across hosts that are network namespaces of this machine, joined by
# rate-limited links. The switch, the hosts and every process live inside one new network and PID
# namespace. Nothing touches the machine's own network, and when that namespace's first process
# ends, however it ends, the kernel removes all of it.
set -euo pipefail

readonly SUBNET=10.77.0

usage() {
    cat <<'EOF'
Usage: skewbench-emulate [options] PROGRAM [ARGUMENTS...]

  --hosts N          hosts, from 1 to 200 (default 4)
  --link RATE        each host's link, each way, such as 500mbit (default 1gbit)
  --ranks N          ranks in all (default: one for each host)
  --cut-after SECS   take the last host's link down after this long, to try a fault

Needs Open MPI, iproute2, and either root or unprivileged user namespaces.
EOF
}

fail() {
    echo "skewbench-emulate: $*" >&2
    exit 2
}

parse_options() {
    hosts=4 link=1gbit ranks='' cut_after=''
    while [[ ${1:-} == -* ]]; do
        [[ $1 != --help && $1 != -h ]] || { usage && exit 0; }
        [[ $# -ge 2 ]] || fail "$1 needs a value"
        case $1 in
        --hosts) hosts=$2 ;;
        --link) link=${2,,} ;;
        --ranks) ranks=$2 ;;
        --cut-after) cut_after=$2 ;;
        *) fail "unknown option '$1'" ;;
        esac
        shift 2
    done
    [[ $hosts =~ ^[1-9][0-9]{0,2}$ && $hosts -le 200 ]] || fail "--hosts takes a number from 1 to 200"
    [[ ${ranks:=$hosts} =~ ^[1-9][0-9]{0,4}$ ]] || fail "--ranks takes a number from 1"
    [[ $link =~ ^[1-9][0-9]{0,5}[mg]bit$ ]] || fail "--link takes a rate such as 1gbit or 500mbit"
    [[ $cut_after =~ ^[0-9]*$ ]] || fail "--cut-after takes whole seconds"
    [[ $# -gt 0 ]] || fail "name the program to run; --help says how"
    program=("$@")
}

# Limits one direction of a link. The bucket holds 2 ms of traffic, and at least one large segment.
limit() {
    local megabits=${link%?bit}
    [[ $link == *mbit ]] || megabits=$((megabits * 1000))
    "${@:2}" tc qdisc add dev "$1" root tbf rate "$link" burst $((megabits * 250 > 80000 ? megabits * 250 : 80000)) latency 50ms
}

add_host() {
    local number=$1 holder
    unshare --net --uts sleep infinity &
    holder=$!
    while [[ $(readlink "/proc/$holder/ns/net") == "$(readlink /proc/self/ns/net)" ]]; do
        sleep 0.01
    done
    local inside=(nsenter --target "$holder" --net --uts)
    ip link add "port$number" type veth peer name eth0 netns "$holder"
    ip link set "port$number" master switch up
    "${inside[@]}" hostname "host$number"
    "${inside[@]}" ip link set lo up
    "${inside[@]}" ip address add "$SUBNET.$number/24" dev eth0
    "${inside[@]}" ip link set eth0 up
    # Every kernel has Reno. BBR paces by its last estimate, which can halve a round's rate.
    "${inside[@]}" sh -c 'echo reno >/proc/sys/net/ipv4/tcp_congestion_control'
    limit "port$number" env
    limit eth0 "${inside[@]}"
    export "SKEWBENCH_HOST_$number=$holder"
}

# What mpirun calls in place of ssh.
enter_host() {
    while [[ $1 == -* ]]; do
        shift
    done
    local holder=SKEWBENCH_HOST_${1##*.}
    exec nsenter --target "${!holder}" --net --uts sh -c "${*:2}"
}

run_cluster() {
    local number host_list=''
    # Open MPI's session files, and a link to this script by a path without spaces.
    mount -t tmpfs tmpfs /run/lock
    ln -s "$(realpath "$0")" /run/lock/enter-host
    # mpirun waits for a lost host as long as TCP does, which by default is a quarter of an hour.
    echo 6 >/proc/sys/net/ipv4/tcp_retries2
    ip link set lo up
    ip link add switch type bridge
    ip address add "$SUBNET.254/24" dev switch
    ip link set switch up
    for ((number = 1; number <= hosts; number++)); do
        add_host "$number"
        host_list+=${host_list:+,}$SUBNET.$number:$(((ranks + hosts - 1) / hosts))
    done
    if [[ -n $cut_after ]]; then
        (sleep "$cut_after" && ip link set "port$hosts" down) &
    fi
    export SKEWBENCH_EMULATED_CLUSTER="$hosts hosts at $link" OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive}
    # Inside a batch job, mpirun would ask the scheduler for these hosts.
    unset "${!SLURM_@}"
    local status=0
    TMPDIR=/run/lock mpirun --allow-run-as-root --host "$host_list" -np "$ranks" --map-by node \
        --bind-to none --mca plm_rsh_agent /run/lock/enter-host --mca plm_rsh_no_tree_spawn 1 \
        --mca routed direct --mca rtc ^hwloc --mca pml ob1 --mca btl self,tcp \
        --mca mpi_yield_when_idle 1 "${program[@]}" || status=$?
    exit "$status"
}

start() {
    local tool isolate=(unshare --net --pid --mount-proc --fork --kill-child)
    PATH+=:/usr/sbin:/sbin
    for tool in ip tc unshare nsenter setpriv mpirun; do
        command -v "$tool" >/dev/null || fail "needs '$tool' (iproute2, util-linux and Open MPI)"
    done
    [[ $(mpirun --version 2>&1) == *"Open"* ]] || fail "needs Open MPI's mpirun"
    [[ $EUID -eq 0 ]] || isolate+=(--user --map-root-user)
    "${isolate[@]}" true 2>/dev/null || fail "cannot make network namespaces here; run it as root"
    # unshare ignores the gentle signals while it waits, so they are turned into one that it cannot.
    setpriv --pdeathsig KILL "${isolate[@]}" "$0" --inside "$@" <&0 &
    trap 'kill -KILL $! 2>/dev/null; exit 143' INT TERM HUP
    wait $!
}

if [[ $0 == */enter-host ]]; then
    enter_host "$@"
elif [[ ${1:-} == --inside ]]; then
    parse_options "${@:2}"
    run_cluster
else
    parse_options "$@"
    start "$@"
fi
