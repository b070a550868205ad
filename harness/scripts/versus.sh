#!/usr/bin/env bash
# Compares two builds by launching them in turn, so that both meet the same moods of the machine.
set -euo pipefail

if [[ $# -lt 3 || $1 == -* ]]; then
    cat >&2 <<'EOF'
Usage: skewbench-versus FOLDER OLD_COMMAND NEW_COMMAND [SUITE [options]]

Each command is a shell command line that starts skewbench, such as 'mpirun -n 4 old/skewbench'.
LAUNCHES (default 5) of each run 3 rounds of the suite (default quick) into FOLDER/old and
FOLDER/new, which must not exist yet. The exit status is that of 'skewbench compare'.
EOF
    exit 2
fi

folder=$1
declare -A commands=([old]=$2 [new]=$3)
suite=("${4:-quick}" "${@:5}")
[[ " ${suite[*]}" == *" --rounds"* ]] || suite+=(--rounds 3)

run() {
    bash -c "${commands[$1]}"' "$@"' skewbench "${@:2}" &
    wait $!
}

trap 'kill -TERM $! 2>/dev/null; wait; exit 143' HUP INT TERM

mkdir -p "$folder"
mkdir "$folder/old" "$folder/new" || exit 2
order=(old new)
for ((launch = 1; launch <= ${LAUNCHES:-5}; launch++)); do
    for side in "${order[@]}"; do
        echo "... launch $launch of the $side build" >&2
        # A wrong result is in the file, for compare to report.
        run "$side" suite "${suite[@]}" --json "$folder/$side/$launch.json" >/dev/null ||
            [[ -s $folder/$side/$launch.json ]] || exit 2
    done
    order=("${order[1]}" "${order[0]}")
done
run new compare "$folder/old" "$folder/new"
