#!/usr/bin/env bats
# No slip on the command line may cost a file. tests/unit/test_claims.c has the ways to name one.
# shellcheck disable=SC2154

load ../helpers

small=(uniform --left-rows 100 --right-rows 10)
quick=("${small[@]}" --strategy redistribute --repetitions 1)

@test "every command leaves a file of another kind alone, unless forced" {
    printf 'k\n1\n' | tee a.csv >b.csv
    cp "$root/tests/data/format-1.json" result.json
    echo "join ${quick[*]}" >own.suite
    for command in "inspect b.csv --nodes 2 --json" "predict --nodes 2 ${small[*]} --json" "join ${quick[*]} --json" \
        "join ${quick[*]} --output" "suite own.suite --rounds 1 --json" "report result.json --csv"; do
        read -ra words <<<"$command"
        cp b.csv a.csv
        refuses "replace it with --force" skewbench "${words[@]}" a.csv
        cmp a.csv b.csv
        skewbench "${words[@]}" a.csv --force
        skewbench "${words[@]}" a.csv
    done
    cp result.json other.json
    refuses "other.json exists and is not a report" skewbench report --output other.json result.json
    refuses "not a result of inspect" skewbench inspect b.csv --nodes 2 --json other.json
    cmp other.json result.json
    # shellcheck disable=SC2094
    refuses "also uses standard input" skewbench inspect - --nodes 2 --json b.csv --force <b.csv
    refuses "also uses own.suite" skewbench suite own.suite --json own.suite
}

@test "a prediction replaces a prediction, and never a measurement" {
    skewbench join "${quick[@]}" --json measured.json
    cp measured.json kept.json
    for subject in "${small[*]}" "--query star --scale 0.0001"; do
        read -ra words <<<"predict --nodes 2 --strategy redistribute $subject"
        refuses "measured.json exists and is not a result of predict" skewbench "${words[@]}" --json measured.json
        cmp measured.json kept.json
        skewbench "${words[@]}" --json out.json
    done
    cp measured.json out.json.unfinished
    refuses "out.json.unfinished exists" skewbench "${words[@]}" --json out.json
}

@test "report claims its page, its CSV and its plots" {
    result=$root/tests/data/format-1.json
    refuses "also uses both" skewbench report "$result" --output both --csv ./both
    [[ ! -e both ]]
    skewbench report "$result" --output page.html --plots plots
    skewbench report "$result" --output page.html --plots plots
    plot=$(compgen -G 'plots/time-per-phase_*' | head -1)
    echo mine >"$plot"
    refuses "$plot exists" skewbench report "$result" --output page.html --plots plots
    [[ $(<"$plot") == mine ]]
}

@test "generate replaces its own tables, and nobody else's of the same name and header" {
    printf 'order_id,store_id,order_date\n1,7,2025-01-01\n' >orders.csv
    refuses "orders.csv exists" skewbench generate analyticdb --left-rows 5 --output .
    skewbench generate analyticdb --left-rows 5 --output . --force
    skewbench generate analyticdb --left-rows 3 --output .
    printf 'id,key\n1,5\n3,5\n' >right.csv
    refuses "right.csv exists" skewbench generate "${small[@]}" --output .
    [[ ! -e left.csv ]]
    skewbench generate nulls --left-rows 50 --right-rows 5 --output . --force
    skewbench generate "${small[@]}" --output .
    [[ $(wc -l <left.csv) -eq 101 ]]
}

@test "an earlier result outlives a run that fails, is refused or is killed" {
    cp "$root/tests/data/format-1.json" out.json
    printf 'k\n1\n' >t.csv
    for second in "--left missing.csv --left-key k" "--left t.csv --left-key missing"; do
        printf 'join %s\n' "${quick[*]}" "$second --right t.csv --right-key k" >own.suite
        refuses "own.suite, line 2: " skewbench suite own.suite --json out.json
        [[ ! -e out.json.unfinished ]]
    done
    run -3 skewbench join "${quick[@]}" --memory-limit 1 --json out.json
    rm out.json.unfinished
    echo "join ${quick[*]}" >own.suite
    "$SKEWBENCH" suite own.suite --rounds 10000 --json out.json 3>&- &
    eventually test -e out.json.unfinished
    kill -KILL $!
    cmp out.json "$root/tests/data/format-1.json"
    holds '.complete == false and .joins[0].verified' out.json.unfinished
    skewbench join "${quick[@]}" --json out.json
    holds '.complete and (.joins | length) == 1'
    [[ ! -e out.json.unfinished ]]
}

@test "a file may have the longest name that the file system allows" {
    name=$(printf 'n%.0s' {1..250}).json
    skewbench predict uniform --left-rows 1K --right-rows 1K --nodes 2 --json "$name"
    [[ -s $name ]]
}

@test "an option takes one value, however it is spelled" {
    refuses "--right is given twice, as 'a.csv' and as 'b.csv'" skewbench join --right a.csv --right b.csv
    refuses "--type is given twice" skewbench predict --nodes 2 zipf --type left --type full
    refuses "--zipf is given twice" skewbench predict --nodes 2 zipf --zipf 1 --zipf 2
    refuses "--nodes is given twice" skewbench predict --nodes 2 zipf --nodes 3
    skewbench predict --nodes 4 --nodes 4 --seed 1Ki --seed 1024 "${small[@]}" --type left --type LEFT --brief --brief --strategy flow --strategy flow
    echo "join ${quick[*]} --seed 3" >own.suite
    run -0 skewbench suite own.suite --seed 2 --list
    says seed:3
}

is_being_written() {
    [[ -n $(find "$1" -name '*.partial' -size +0) ]]
}

@test "a signal that ends a command removes its temporary files" {
    ulimit -f 4000000 # in case the signal does not end it
    for signal in INT TERM HUP; do
        env --default-signal "$SKEWBENCH" generate uniform --left-rows 1T --threads 1 --output "$signal" 3>&- &
        eventually is_being_written "$signal"
        kill -s "$signal" $!
        status=0
        wait $! || status=$?
        [[ $status -eq $((128 + $(kill -l "$signal"))) && -z $(ls -A "$signal") ]]
    done
}
