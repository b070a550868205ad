#!/usr/bin/env bats
# shellcheck disable=SC2154

load ../helpers

@test "the tour's first screen sets each strategy's measured rows beside its own predicted times" {
    # shellcheck source=harness/scripts/tour.sh
    source "$root/harness/scripts/tour.sh"
    on 4 join gaussdb --strategy redistribute,partial --repetitions 1 >measured.txt
    skewbench predict gaussdb --strategy partial,redistribute --nodes 4,16 --link-rate 10 >predicted.txt
    run -0 side_by_side predicted.txt measured.txt
    fits_100_columns
    [[ $(grep -c ' |#*  *| \| |#*| ' <<<"$output") -eq 8 && $(grep -c '|##########################| *28[78],' <<<"$output") -eq 1 ]]
    [[ $(grep -o '[a-z0-9]* hosts  ' <<<"$output" | xargs) == '4 hosts 16 hosts 4 hosts 16 hosts' ]]
    read -r _ first_time first_unit second_time second_unit < <(grep -m 1 '^ *4 ' predicted.txt)
    grep "^partial  *0 .* 4 hosts *$first_time $first_unit\$" <<<"$output"
    grep "^redistribute  *0 .* 4 hosts *$second_time $second_unit\$" <<<"$output"
}
