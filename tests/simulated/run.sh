#!/usr/bin/env bash
# Usage: run.sh PROGRAM HOSTS...
# Runs a program that smpicc built on so many simulated hosts, each with a full-duplex link to one
# switch. LINK and LATENCY describe those links.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
status=0
for hosts in "${@:2}"; do
    cat >"$folder/cluster.xml" <<EOF2
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="1-$hosts" speed="1Gf"
           bw="${LINK:-25Gbps}" lat="${LATENCY:-1us}" sharing_policy="SPLITDUPLEX"/>
</platform>
EOF2
    TMPDIR=$folder smpirun -np "$hosts" -platform "$folder/cluster.xml" --log=root.thres:warning \
        --cfg=smpi/simulate-computation:no \
        --cfg=smpi/alltoall:bruck --cfg=smpi/allreduce:rdb "$1" || status=1
done
exit "$status"
