#!/usr/bin/env bash
# Measures the reference result anew, and replaces its plots.
set -euo pipefail

cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

../../run.sh --hosts 4 --link 1gbit suite skew --repetitions 3 --json skew.json
sed -i 's|"/.*/build/skewbench"|"build/skewbench"|' skew.json # where the checkout lies is of no interest
../../run.sh report skew.json --output "$scratch/skew.html" --plots "$scratch"
for plot in throughput-against-zipf_ load-ratio-against-zipf_ time-per-phase_zipf-zipf-1.25-; do
    cp "$scratch/$plot"*.svg "${plot%_*}.svg"
done
