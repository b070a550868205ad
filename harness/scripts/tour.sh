# shellcheck shell=bash
# What run.sh shows without arguments. It supplies `run`, `ranks` and `root`.

# side_by_side PREDICTED MEASURED: from the output of a predict with a list of nodes and of a join,
# each strategy's times beside its rows on each rank. All bars have one scale.
side_by_side() {
    awk '
        NR == FNR && $1 == "nodes" && !columns { for (columns = 1; columns < NF; columns++) column[$(columns + 1)] = columns; next }
        NR == FNR && columns && !ended { ended = !NF; if ($1 ~ /^[0-9]/) table[++counts] = $0; next }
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
    ranks=4 keep results/tour/measured.txt "${measured[@]}" --json results/tour/measured.json
    keep results/tour/predicted.txt "${predicted[@]}" --json results/tour/predicted.json
    side_by_side results/tour/{predicted,measured}.txt
    cat <<'END'

Hashing (redistribute) sends that key to one node, and the others wait for it however many they are.
The other two strategies spread the key, and give the same verified result.

END
    ranks=4 command_line "${measured[@]}"
    command_line "${predicted[@]}"
}

show_diagnosis() {
    local tables=(--left results/tour/left.csv --left-key key --right results/tour/right.csv --right-key key)
    local options=(--nodes 16 --database gaussdb --strategy "redistribute,partial" --brief)
    printf '\n== Your own tables: the skew of a join of two CSV files, and the remedy in your SQL\n\n'
    keep results/tour/generated.txt generate gaussdb --left-rows 2M --right-rows 2M --output results/tour
    keep results/tour/diagnosis.txt predict "${tables[@]}" "${options[@]}"
    printf '$ ./run.sh predict %s \\\n    %s \\\n    %s\n\n' "${tables[*]:0:4}" "${tables[*]:4}" "${options[*]}"
    sed -n '/^predicted /,/^$/p; /^Diagnosis/,$p' results/tour/diagnosis.txt
}

# shellcheck disable=SC2154
tour() {
    cd "$root" || return
    mkdir -p results/tour
    show_why
    show_diagnosis
    keep results/tour/report.txt report results/tour/{measured,predicted}.json --output results/tour.html
    cat <<END

== Next

Plots of the first join:  $root/results/tour.html
A first session:          docs/first-session.md
Every command:            ./run.sh help
END
}
