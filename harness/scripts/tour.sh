# shellcheck shell=bash
# What run.sh shows without arguments. It supplies `run`, `ranks` and `root`.

# side_by_side PREDICTED MEASURED: from the output of a predict with a list of nodes and of a join,
# each strategy's times beside its rows on each rank. All bars have one scale.
side_by_side() {
    awk '
        NR == FNR && $1 == "nodes" && !columns { for (columns = 1; columns < NF; columns++) column[$(columns + 1)] = columns; next }
        NR == FNR && columns && !ended { ended = !NF; if (NF) table[++counts] = $0; next }
        NR == FNR { next }
        $2 == "(verified)" { names[++strategies] = $1; rank = 0 }
        $1 ~ /^[0-9]+$/ && $2 ~ /^\|/ {
            shown[strategies, ++rank] = rows = $NF
            gsub(",", "", rows)
            load[strategies, rank] = rows += 0
            if (rows > most) most = rows
        }
        END {
            printf "%-13s %-45s %s\n", "", "MEASURED on this machine:", "PREDICTED by a model: the time"
            printf "%-13s %-45s %s\n", "", "rows in and out on each rank", "on hosts with 10 Gbit/s links"
            for (s = 1; s <= strategies; s++) {
                print ""
                for (r = 1; r <= rank; r++) {
                    bar = substr("##########################", 1, 26 * load[s, r] / most + 0.5)
                    printf "%-13s %d |%-26s| %11s", r == 1 ? names[s] : "", r - 1, bar, shown[s, r]
                    at = 2 * column[names[s]]
                    if (split(table[r], cell)) printf "   %3s hosts %6s %s", cell[1], cell[at], cell[at + 1]
                    print ""
                }
            }
        }' "$1" "$2"
}

# Keeps a command's output in a file, and its messages too unless it fails.
keep() {
    run "${@:2}" >"$1" 2>"$1.log" || { cat "$1.log" >&2 && return 1; }
}

command_line() {
    printf '$ ./run.sh %s%s\n' "${ranks:+-n $ranks }" "$*"
}

# Ranks on one machine share its cores and have no links, so their times would hide the cost of skew.
show_why() {
    local join=(gaussdb --left-rows 8Mi --right-rows 8Mi --strategy "redistribute,partial,balanced")
    local measured=(join "${join[@]}") predicted=(predict "${join[@]}" --nodes "4,16,64" --link-rate 10)
    printf '\n== Why skew matters: a join in which all the rows of one table have the same key\n\n'
    ranks=4 keep results/tour/measured.txt "${measured[@]}"
    keep results/tour/predicted.txt "${predicted[@]}"
    side_by_side results/tour/{predicted,measured}.txt
    cat <<'END'

Hashing (redistribute) sends that key to one node, and the others wait for it however many they are.
The other two strategies spread the key, and give the same verified result.

END
    ranks=4 command_line "${measured[@]}"
    command_line "${predicted[@]}"
}

show() {
    printf '\n== %s\n\n' "$1"
    command_line "${@:2}"
    run "${@:2}"
}

# shellcheck disable=SC2154
tour() {
    cd "$root" || return
    mkdir -p results/tour
    show_why
    show "Where more nodes stop helping, predicted for Zipf keys" predict zipf --left-rows 4Gi \
        --right-rows 1Gi --strategy redistribute,broadcast,flow,balanced --nodes 8,32,128,512 \
        --json results/tour/nodes.json
    show "All strategies, measured: ranks on one machine have no links to save time on" \
        join zipf --brief --json results/tour.json
    show "A whole query, measured: two joins and an aggregate" \
        query chain --scale 0.1 --strategy redistribute,balanced --brief
    run generate greenplum --output results/tour >/dev/null
    show "A table that is stored on one segment" inspect results/tour/sales.csv --nodes 96 \
        --node-column gp_segment_id --key sale_id
    run report results/tour.json results/tour/nodes.json --output results/tour.html
    printf '\nPlots of the Zipf joins are in %s\n' "$root/results/tour.html"
}
