#!/usr/bin/env bash
# local_slurm.sh FOLDER COMMAND...: runs the command beside a Slurm cluster of two nodes. The
# daemons live in namespaces of their own, and end with the command.
set -euo pipefail

if [[ $$ -ne 1 ]]; then
    exec unshare --net --uts --pid --mount-proc --fork --kill-child "$0" "$@"
fi

state=$(realpath "$1")/slurm
mkdir -p "$state"/{{spool,tmp}/node{1,2},state}
hostname node1
echo '127.0.0.1 localhost node1 node2' >"$state/hosts"
mount --bind "$state/hosts" /etc/hosts
mount -t tmpfs tmpfs /run
ip link set lo up
# mpirun wants an interface besides the loopback.
ip link add inner type veth peer name outer
ip address add 10.77.1.1/24 dev inner
ip link set inner up
ip link set outer up

head -c 128 /dev/urandom >"$state/munge.key"
chmod 600 "$state/munge.key"
mkdir /run/munge
munged --force --key-file "$state/munge.key" --log-file "$state/munge.log" --seed-file "$state/munge.seed" 2>/dev/null

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=node1(127.0.0.1)
SlurmUser=root
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool/%n
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/%n.log
TmpFS=$state/tmp/%n
SlurmdPidFile=/run/%n.pid
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=node1 NodeAddr=127.0.0.1 Port=17001 CPUs=4
NodeName=node2 NodeAddr=127.0.0.1 Port=17002 CPUs=4
PartitionName=all Nodes=node[1-2] Default=YES State=UP
EOF
slurmctld
slurmd -N node1
unshare --uts sh -c 'hostname node2 && slurmd -N node2'
for _ in $(seq 100); do
    [[ $(sinfo --noheader --format=%T 2>/dev/null) != idle ]] || break
    sleep 0.2
done
"${@:2}"
