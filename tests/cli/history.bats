#!/usr/bin/env bats
# The history command, and the Markdown summaries. tests/unit/test_trend.c has the search itself.
# shellcheck disable=SC2016,SC2154

load ../helpers

stored=$BATS_TEST_DIRNAME/../data/format-1.json

# nights COUNT FILTER: fills runs/ with copies of a version 1 file, a day apart, whose commits are
# c0, c1 and so on, and whose names are out of order. The filter changes each, and knows it as $i.
nights() {
    rm -rf runs
    mkdir runs
    jq -c --argjson count "$1" '
        def slower($factor): .seconds[] *= $factor | .rounds[].phase_seconds.probe += (.median_seconds * ($factor - 1));
        def from($night; $i; change): if $i >= $night then change else . end;
        del(.benchmarks) | range($count) as $i
        | .context.date = (1767225600 + 86400 * $i | todate) | .context.commit = "c\($i)"
        | .joins[].seconds[] *= 1 + 0.01 * (7 * $i | sin) | '"$2" "$stored" |
        awk '{ print >("runs/" (NR * 37 % 101) ".json") }'
}

history() {
    skewbench history runs --json out.json "$@"
}

@test "a step is named with its commit, size and phase, and fails until it is mended or accepted" {
    nights 16 'from(8; $i; .joins[1] |= slower(1.1))'
    run -1 history
    says "REGRESSED zipf/zipf:0.5"
    says "in a step at c8 (2026-01-09)"
    says "5 series in 16 result(s): 1 regressed"
    fits_100_columns
    holds '(.changes | length) == 1 and (.changes[0] | (.name | test("0.5.*balanced")) and .commit == "c8" and
        .previous.commit == "c7" and (.change - 0.1 | fabs) < 0.01 and .phase == "probe" and .kind == "step")'
    run -0 history --threshold 15
    run -1 history --accept-before 2026-01-09
    run -0 history --accept-before 2026-01-10
    holds '[.changes[].standing] == ["accepted"]'
    nights 18 'if $i >= 6 and $i < 12 then .joins[1] |= slower(1.1) else . end'
    run -0 history
    holds '[.changes[] | [.commit, .standing]] == [["c6", "mended"], ["c12", "better"]]'
}

@test "slowdowns that pass compare one by one are found, as steps or as a drift" {
    nights 20 '.joins[0] |= slower(pow(1.1; $i / 5 | floor))'
    run -1 history
    holds '[.changes[].commit] == ["c5", "c10", "c15"]'
    nights 30 '.joins[0] |= slower(pow(1.007; $i))'
    run -1 history
    says "in a drift from"
    holds '(.changes | length) == 1 and (.changes[0] | .kind == "drift" and (.change - 0.22 | fabs) < 0.03)'
}

@test "bytes, memory and balance change in one run, but time does not" {
    nights 10 'from(9; $i; .joins[0].per_rank[].bytes_sent *= 1.02 | .joins[1].per_rank[0].peak_join_bytes *= 2 |
        .joins[2].load_ratio += 0.1 | .joins[3] |= slower(3))'
    run -1 history
    holds '[.changes[] | [.measure, .commit]] == [["bytes", "c9"], ["memory", "c9"], ["balance", "c9"]]'
    says "The latest run is slow"
    nights 3 'if $i == 0 then .joins[0].per_rank[].bytes_sent = 0 else . end'
    run -1 history
    holds '.changes[0] | .before == 0 and .change > 1'
}

@test "other hardware, MPI, compiler, rank count or link starts a new series" {
    for change in 'hosts[0].cpu = "Other"' 'mpi = "Other"' 'compiler = "Other"' 'ranks = 4' 'emulated_cluster = "Other"'; do
        nights 10 "from(5; \$i; .context.$change | .joins[] |= slower(4))"
        run -0 history
        holds '.changes == [] and [.settings[].results] == [5, 5] and (.series | length) == 10'
    done
    says "Setting 2, in 5 result(s) from 2026-01-06: Other"
}

@test "two links in turn are followed apart, and a retired one no longer fails" {
    links='.context.emulated_cluster = ["200mbit", "1gbit"][$i % 2] | if $i % 2 == 0 then .joins[] |= slower(4) else . end'
    nights 24 "$links"' | if $i % 2 == 0 and $i >= 12 then .joins[0] |= slower(1.2) else . end'
    run -1 history
    holds '[.changes[] | [.commit, .setting]] == [["c12", 1]]'
    nights 16 'from(6; $i; .joins[0] |= slower(1.2)) | from(12; $i; .context.mpi = "Other")'
    run -0 history
    holds '[.changes[].standing] == ["ended"]'
}

@test "a slowdown that the machine shares is exit 5" {
    nights 12 'from(6; $i; .joins[0] |= (slower(1.3) | .rounds[].copy_seconds *= 1.3))'
    run -5 history
    says "The machine could be the cause"
    nights 12 'from(6; $i; .joins[0] |= (.queued_seconds = (.seconds | map(. / 2)) | slower(2)))'
    run -5 history
    says "Other work could be the cause"
    nights 12 '.joins[0] |= (.queued_seconds = (.seconds | map(. / 4)) | from(6; $i; slower(1.1)))'
    run -1 history
}

@test "a machine with two states raises no alarm, and hides no step" {
    # As on a real virtual machine: where the copy is slower, the joins are faster.
    other='.joins[] |= (.seconds[] *= 0.8 | .rounds[].copy_seconds *= 2)'
    nights 24 "if \$i >= 8 and \$i < 16 then $other else . end"
    run -0 history
    holds '.changes == []'
    nights 24 "if \$i % 5 < 2 then $other else . end | from(12; \$i; .joins[0] |= slower(1.1))"
    run -1 history
    holds '[.changes[] | [.commit, .phase, (.change * 20 | round)]] == [["c12", "probe", 2]]'
    nights 16 "if \$i < 8 then $other else . end"
    run -5 history
}

@test "a benchmark that is now wrong, or no longer fits, fails" {
    for status in wrong does-not-fit; do
        nights 4 "from(2; \$i; .joins[0] |= (.status = \"$status\" | .expected = {output_rows, checksum} | .needed_bytes = 9))"
        run -1 history
        says "since c2"
    done
    nights 4 '.joins[0] |= (.status = "does-not-fit" | .needed_bytes = 9)'
    run -0 history
}

@test "a damaged or unfinished file is named and left out" {
    nights 8 'from(5; $i; .joins[] |= slower(2) | .complete = false)'
    head -c 900 "$stored" >runs/cut.json
    : >runs/empty.json
    jq 'del(.joins[0].seconds)' "$stored" >runs/partial.json
    jq '.context.date = "soon"' "$stored" >runs/undated.json
    jq '.complete = false' "$stored" >runs/last.json.unfinished
    ln -s nowhere runs/latest.json
    echo notes >runs/README
    run -0 history
    for name in cut.json empty.json partial.json undated.json last.json.unfinished latest.json; do
        says "runs/$name"
    done
    holds '(.left_out | length) == 9 and .changes == [] and .settings[0].results == 5'
    refuses "no finished result" skewbench history runs/cut.json
    refuses "cannot read none" skewbench history none
    refuses "takes a folder" skewbench history
    refuses "takes a date" skewbench history runs --accept-before yesterday
}

@test "its own files may lie in the folder and be replaced, but no others" {
    nights 2 .
    for _ in 1 2; do
        run -0 skewbench history runs --json runs/changes.json --markdown runs/changes.md
    done
    holds '.left_out == []' runs/changes.json
    refuses "also uses" skewbench history runs --json runs/37.json --force
    refuses "also uses" skewbench compare runs/37.json runs/74.json --markdown runs/74.json --force
    echo mine >notes.md
    refuses "--force" skewbench history runs --markdown notes.md
    refuses "standard output" skewbench history runs --json - --markdown -
    skewbench history runs --json - >out.json
    holds '.changes == []'
}

@test "history and compare show the same time for a file that other work disturbed" {
    nights 1 '.joins = [.joins[0] | .seconds = [.00133, .00133, .00499, .00499, .00499] | .queued_seconds = [0, 0, .003, .003, .003]
        | .rounds = [.rounds[0] | .repetitions = 5]]'
    run -0 skewbench compare runs/37.json runs/37.json
    says "1.33 ms"
    run -0 history
    says "1.33 ms"
    holds '.series[0].latest_seconds == 0.00133'
}

@test "real launches make a history" {
    mkdir runs
    for launch in 1 2; do
        skewbench join gaussdb --strategy partial,auto --threads 1 --repetitions 1 --json "runs/$launch.json"
    done
    skewbench query groups --scale 0.001 --strategy balanced --threads 1 --repetitions 1 --json runs/query.json
    skewbench predict gaussdb --nodes 4 --json runs/predicted.json
    run -0 history
    holds '[.series[].runs] == [2, 2, 1] and .changes == [] and .left_out == []'
}

@test "the summaries list what changed, worst first, and keep the exit status" {
    nights 12 'from(6; $i; .joins[0] |= slower(0.5) | .joins[1] |= slower(1.2) | .joins[2] |= slower(1.5))'
    run -1 skewbench history runs --markdown -
    [[ ${lines[0]} == '### skewbench history' && ${#lines[@]} -eq 7 ]]
    [[ ${lines[4]} == '| **REGRESSED** | `zipf/zipf:1.5/'*'` | time +'*' | `c6 (2026-01-07)` | probe: '*' |' ]]
    [[ ${lines[6]} == '| better |'* ]]
    run -1 skewbench compare "$stored" runs/40.json --markdown out.md
    says "2 regressed"
    run -0 cat out.md
    [[ ${lines[4]} == '| **REGRESSED** | `zipf/zipf:1.5/'*'most of it in probe'*' |' && ${lines[6]} == '| faster |'* ]]
    run -0 skewbench compare "$stored" "$stored" --markdown -
    [[ ${#lines[@]} -eq 2 ]]
}

@test "a summary stays short, and users' text stays text in it" {
    jq '.joins = [.joins[0] | .name = "\(range(50))|`<b>@all\n# [x](y)"] | .context.commit = "`@all`"' "$stored" >new.json
    run -1 skewbench compare "$stored" new.json --markdown -
    says "34 more row(s) are not shown"
    says '`0\x7c\x60<b>@all\x0a# [x](y)`'
    run -1 grep '[@<]' <<<"$(awk '{ gsub(/`[^`]*`/, "") } 1' <<<"$output")"
}

@test "runs over another transport are another series, and no other variable is recorded" {
    mkdir runs
    job=(join uniform --left-rows 2K --right-rows 1K --strategy redistribute --repetitions 1)
    OMPI_MCA_a_token=hush SLURM_JWT=hush FI_KEY=hush on 2 "${job[@]}" --json runs/shared.json
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo on 2 "${job[@]}" --json runs/tcp.json
    run -1 grep 'hush\|PSM2_DEVICES' runs/shared.json # Open MPI sets the latter for itself
    holds '.context.environment.OMPI_MCA_btl == "self,tcp"' runs/tcp.json
    run history
    says "2 series in 2 result(s)"
    skewbench report runs/tcp.json --csv out.csv
    grep -q ',"network",' out.csv
    nights 16 'from(8; $i; .context.environment.UCX_TLS = "tcp" | .joins[] |= slower(2))'
    run -0 history
    says "10 series"
    nights 16 'from(8; $i; .context.environment.SLURM_JOB_PARTITION = "old" | .joins[1] |= slower(2))'
    run -1 history
    says "SLURM_JOB_PARTITION differs: unset -> old"
}
