#!/usr/bin/env bash
# Usage: benchmarks/run.sh SEED [PATTERN]. Measures each row of docs/results.md whose name matches, on 100 seeds
# from SEED, into benchmarks/results/. Rows that are there already are kept.
# For the scans, set SCANS to a folder that has meshes in items/ and containers/. tables.py prints the tables.
set -euo pipefail
seed=$1 pattern=${2:-.} results=$(dirname "$0")/results

row() {
    local name=$1
    shift
    [[ $name =~ $pattern && ! -e $results/$name.json ]] || return 0
    echo "$name"
    gem eval --episodes 100 --seed "$seed" --json "$results/$name.json" "$@"
}

skills=(pick put rotate insert)
each() {
    local name=$1
    shift
    for skill in "${skills[@]}"; do row "$skill-$name" --skill "$skill" "$@"; done
}

# A cell, and the expert in the same cell.
cell() {
    each "$@"
    each "$1-expert" --expert "${@:2}"
}

for speed in 0.1 0.25 0.5; do cell $speed --belt-speed $speed; done
cell s-curve --motion s-curve
each random --motion random
cell unseen --objects unseen
each shapes --objects unseen --appearance seen
each appearance --appearance unseen
for arm in ur10e piper arx5; do cell $arm --arm $arm; done
for speed in 0.05 0.6 0.7; do each $speed --belt-speed $speed; done
each 0.1-ros --ros

if [[ -n ${SCANS:-} ]]; then
    skills=(pick put rotate) && cell scans --objects "$SCANS/items"
    skills=(put) && cell containers --objects "$SCANS/items" --containers "$SCANS/containers"
fi
row rotate-angle --skill rotate --angle 70
row pick-reversed --belt-speed -0.1
for motion in speed-change stop-start; do row "pick-$motion" --motion $motion; done
row pick-0.1-no-tracking --no-tracking
