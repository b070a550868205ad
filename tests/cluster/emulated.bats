#!/usr/bin/env bats

load ../helpers

emulate() {
    timeout 120 "$BATS_TEST_DIRNAME/../../harness/scripts/emulate.sh" "$@"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    run emulate --hosts 1 true
    [[ $status -eq 0 ]] || skip "cannot emulate hosts here: $output"
}

nothing_is_left() {
    ! pgrep -f "$BATS_TEST_TMPDIR" && [[ $(ls /sys/class/net) == "$1" ]]
}

@test "a join runs over TCP on separate hosts, and the result says they were emulated" {
    emulate --hosts 3 --link 200mbit "$SKEWBENCH" join gaussdb --repetitions 1 --json out.json
    holds 'all(.joins[]; .verified) and .context.emulated_cluster == "3 hosts at 200mbit" and [.context.hosts[].host] == ["host1", "host2", "host3"]'
    # 1.8 MB must reach one host, which the link's rate forbids in under 50 ms.
    holds '.joins[0].seconds[0] > 0.05'
}

@test "emulated hosts split the machine's cores" {
    [[ $(count_cores) -ge 2 ]] || skip "needs two cores"
    run -0 emulate --hosts 2 "$SKEWBENCH" placement --threads 1
    [[ $(awk '/^host[0-9]/ { print $5 }' <<<"$output" | sort -u | wc -l) -eq 2 ]]
}

@test "emulated hosts use one congestion control, whatever this machine's is" {
    # Open MPI now and then warns that setpgid failed, when its launch agent starts first.
    run -0 --separate-stderr emulate --hosts 2 cat /proc/sys/net/ipv4/tcp_congestion_control
    [[ $output == $'reno\nreno' ]]
}

@test "the program's exit status comes through" {
    refuses "unknown workload" emulate --hosts 2 "$SKEWBENCH" join nothing
}

@test "a cut link ends the job" {
    SKEWBENCH_STALL_SECONDS=2 run emulate --hosts 2 --cut-after 4 "$SKEWBENCH" join gaussdb --repetitions 100000
    [[ $status -ne 0 && $status -ne 124 ]]
    says "a host or a link may be down"
}

@test "nothing outlives the command, even when it is killed" {
    interfaces=$(ls /sys/class/net)
    "$BATS_TEST_DIRNAME/../../harness/scripts/emulate.sh" --hosts 2 "$SKEWBENCH" suite quick --json "$BATS_TEST_TMPDIR/out.json" 3>&- &
    eventually test -s out.json
    kill -KILL $!
    eventually nothing_is_left "$interfaces"
}

@test "calibrate finds the hosts, their ranks and no more than their links' rate" {
    run emulate --hosts 3 --ranks 6 --link 100mbit "$SKEWBENCH" calibrate --seconds 1 --json out.json
    skip_if_busy
    holds '.ranks == 6 and .ranks_per_host == 2 and .network.gigabits < 0.21
        and [.fabric[].hosts] == [2, 3] and all(.fabric[]; .congestion >= 1)'
}

@test "by-host relays between real hosts" {
    emulate --hosts 2 --ranks 5 "$SKEWBENCH" join gaussdb --strategy redistribute,broadcast --exchange by-host \
        --repetitions 1 --json out.json
    holds 'all(.joins[]; .verified and .exchange == "by-host")'
}
