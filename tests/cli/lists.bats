#!/usr/bin/env bats

load ../helpers

small=(zipf --left-rows 200K --right-rows 50K)

@test "lists give the record of each combination, as it would be alone" {
    run -0 skewbench predict "${small[@]}" --nodes 64,4,16,4 --link-rate 100,0.1 --strategy redistribute,auto --json out.json
    fits_100_columns
    says "Predicted time on links of 0.1 Gbit/s"
    says "Predicted time on links of 100 Gbit/s"
    holds '[.joins[] | [.ranks, .strategy, .link_rate]] == [[[4, 16, 64], ["redistribute", "auto"], [0.1, 100]] | combinations]'
    holds '([.joins[].name] | unique | length) == 12 and .joins[0].predicted_seconds > 2 * .joins[1].predicted_seconds'
    skewbench predict "${small[@]}" --nodes 16 --link-rate 100 --strategy redistribute,auto --json alone.json
    jq -s 'map([.joins[] | select(.ranks == 16 and .link_rate == 100) | {name, plan, per_rank}])' out.json alone.json >both.json
    holds '.[0] == .[1] and (.[0] | length) == 2' both.json
}

@test "the plot shows where more nodes stop helping" {
    run -0 skewbench predict gaussdb --left-rows 10G --right-rows 1M --nodes 4,16,64 --link-rate 10 --strategy redistribute,partial
    fits_100_columns
    [[ $output =~ redistribute\ stops\ gaining\ at\ (4|16)\ nodes ]]
    says "partial      still gains on 64 nodes"
    [[ $(grep '|' <<<"$output" | tr -cd X) == X && $(grep '|' <<<"$output" | tr -cd o) == ooooo ]]
}

@test "a query takes lists, and a plan that does not fit has no time" {
    run -0 skewbench predict --query chain --scale 0.002 --nodes 2,8 --link-rate 1,10 --strategy balanced --json out.json
    holds '[.queries[] | [.ranks, .link_rate]] == [[2, 1], [2, 10], [8, 1], [8, 10]] and ([.queries[].output_rows] | unique | length) == 1'
    holds '.queries[0].predicted_seconds > .queries[1].predicted_seconds'
    run -0 skewbench predict "${small[@]}" --nodes 2,8 --memory-limit 1Ki
    fits_100_columns
    says ">limit"
}

@test "a predicted join or query that does not fit has that status, its figures, and no time" {
    for job in "${small[*]}" "--query chain --scale 0.005" "--query star --scale 0.005 --method modelled"; do
        read -ra words <<<"$job --memory-limit 20Ki --strategy redistribute,balanced"
        run -0 skewbench predict "${words[@]}" --nodes 1,2 --json out.json
        [[ $(grep -c '>limit  *>limit' <<<"$output") -eq 2 ]]
        holds '.joins + .queries | length == 4 and all(.status == "does-not-fit" and .needed_bytes > 20480
            and .load_ratio > 0 and .output_rows > 0) and ([.. | .predicted_seconds? // empty] == [])'
        skewbench report out.json --output out.html
        run -0 skewbench predict "${words[@]}" --nodes 2
        says "- >limit"
    done
}

@test "a predicted query fits about where a run does" {
    job=(chain --scale 0.02 --strategy redistribute --threads 1)
    for nodes in 1 2; do
        skewbench predict --nodes $nodes --query "${job[@]}" --memory-limit 100Ki --json out.json
        needed=$(jq '.queries[0].needed_bytes' out.json)
        skewbench predict --nodes $nodes --query "${job[@]}" --memory-limit "$needed" --json out.json
        holds '.queries[0] | .status == "ok" and .predicted_seconds > 0'
        on $nodes query "${job[@]}" --memory-limit "$needed" --repetitions 1
        run -3 on $nodes query "${job[@]}" --memory-limit "$((needed / 8))" --repetitions 1
    done
}

@test "bad lists are refused" {
    refuses "not ''" skewbench predict zipf --nodes 4,,8
    refuses "from 1 to 65536, not 0" skewbench predict zipf --nodes 4,0
    refuses "at least 0.000001" skewbench predict zipf --nodes 4 --link-rate 10,0
    refuses "at least 0.000001" skewbench predict zipf --nodes 4 --link-rate 1e-300
    refuses "not 'fast'" skewbench predict zipf --nodes 4 --link-rate 10,fast
    refuses "1 to 64 values" skewbench predict zipf --nodes "$(seq -s, 65)"
    refuses "standard input" skewbench predict --nodes 2,4 --left - --left-key k --right r.csv --right-key k </dev/null
}

@test "a suite predicts beside its runs, once, and passes compare" {
    cat >both.suite <<END
join ${small[*]} --strategy balanced
predict ${small[*]} --strategy balanced --nodes 2
predict ${small[*]} --strategy redistribute,balanced --nodes 8,32 --link-rate {25,100}
predict --query groups --scale 0.002 --nodes 4 --strategy auto
END
    run -0 on 2 suite both.suite --rounds 2 --repetitions 1 --json out.json
    says "Predicted time on links of 25 Gbit/s"
    holds '(.joins | length) == 10 and (.joins[0] | .verified and (.seconds | length) == 2) and .queries[0].predicted'
    holds 'all(.joins[1:][]; .predicted_seconds > 0) and .joins[0].load_ratio == .joins[1].load_ratio'
    [[ $(on 2 suite both.suite --list | sort) == $(jq -r '.joins[].name, .queries[].name' out.json | sort) ]]
    on 2 suite both.suite --filter 'balanced/ranks:32' --json old.json
    holds '[.joins[].link_rate] == [25, 100]' old.json
    run -0 skewbench compare old.json old.json
    jq '.joins[0].load_ratio *= 1.5' old.json >new.json
    run -1 skewbench compare old.json new.json
    echo "predict zipf" >bad.suite
    refuses "bad.suite, line 1: predict needs --nodes" skewbench suite bad.suite
}
