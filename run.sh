#!/usr/bin/env bash
# Installs what is missing, builds, and launches skewbench with the right flags.
set -euo pipefail

root=$(dirname "$(realpath "$0")")
# shellcheck source=harness/scripts/packages.sh
source "$root/harness/scripts/packages.sh"
# shellcheck source=harness/scripts/launch.sh
source "$root/harness/scripts/launch.sh"
# shellcheck source=harness/scripts/tour.sh
source "$root/harness/scripts/tour.sh"

usage() {
    cat <<'EOF'
Usage: ./run.sh                              a short tour
       ./run.sh test                         every test
       ./run.sh [options] COMMAND [...]      any skewbench command; see ./run.sh help

  -n RANKS       default: those of the Slurm job, or else 2 to 4 by the number of cores
  -t THREADS     per rank; default: the Slurm job's CPUs per task, or the rank's share of the cores
  --hosts N      run across N hosts emulated on this machine, one rank on each unless -n is given
  --link RATE    their links, such as 500mbit (default 1gbit)

MPIRUN names the launcher (mpirun, or srun), and MPIRUN_FLAGS replaces the flags chosen for it.
EOF
}

fail() {
    echo "run.sh: $*" >&2
    exit 2
}

parse_options() {
    ranks='' threads='' emulation=()
    while [[ ${1:-} == -* && $1 != --version ]]; do
        [[ $1 != --help && $1 != -h ]] || { usage && exit 0; }
        [[ $1 =~ ^(-n|-t|--hosts|--link)$ ]] || fail "unknown option '$1'; a command's own options follow its name"
        [[ $# -ge 2 ]] || fail "$1 needs a value"
        [[ $1 == --link || $2 =~ ^[1-9][0-9]{0,5}$ ]] || fail "$1 takes a number from 1, not '$2'"
        case $1 in
        -n) ranks=$2 ;;
        -t) threads=$2 ;;
        *) emulation+=("$1" "$2") ;;
        esac
        shift 2
    done
    words=("$@")
}

build() {
    [[ -x $program ]] || echo "run.sh: building skewbench" >&2
    supervise make --silent --no-print-directory -C "$root" -j "$(count_cores)" BUILD="$build_folder" "$@" >&2
}

run() {
    if [[ ${#emulation[@]} -gt 0 ]]; then
        without_exit_banners env ${threads:+"OMP_NUM_THREADS=$threads"} "$root/harness/scripts/emulate.sh" \
            "${emulation[@]}" ${ranks:+--ranks "$ranks"} "$program" "$@"
    elif [[ $1 =~ ^(join|query|calibrate|suite|generate|placement)$ ]]; then
        choose_launcher "$ranks" "$threads" "$@"
        hand_over_standard_input "$@"
        without_exit_banners "${launcher[@]}" "$program" "$@"
    else
        supervise env ${threads:+"OMP_NUM_THREADS=$threads"} "$program" "$@"
    fi
}

parse_options "$@"
build_folder=${BUILD:-build}
program=$(cd "$root" && realpath -m "$build_folder/skewbench")
need_build_packages
case ${words[0]:-} in
test) need_test_packages ;;
'' | report) want gnuplot-nox command -v gnuplot ;;
esac
[[ ${#emulation[@]} -eq 0 ]] || need iproute2 has_command ip
install_missing
if [[ ${words[0]:-} == test ]] || uses_duckdb "${words[@]}"; then
    install_duckdb "$root"
fi

case ${words[0]:-} in
test)
    build all unit-tests
    exec "$root/tests/run.sh" "$(dirname "$program")" "${words[@]:1}"
    ;;
'')
    build all
    tour
    ;;
*)
    build all
    run "${words[@]}"
    ;;
esac
