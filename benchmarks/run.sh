#!/usr/bin/env bash
# Usage: benchmarks/run.sh SEED [PATTERN]. Measures each row of docs/results.md whose name matches, on 100 seeds
# from SEED, into benchmarks/results/. Rows that are there already are kept. Set SCANS to a folder of meshes for those rows.
set -euo pipefail
seed=$1 pattern=${2:-.} results=$(dirname "$0")/results

row() {
    local name=$1
    shift
    [[ $name =~ $pattern && ! -e $results/$name.json ]] || return 0
    echo "$name"
    gem eval --episodes 100 --seed "$seed" --json "$results/$name.json" "$@"
}

for skill in pick put insert; do
    for speed in 0.1 0.25 0.5; do
        row "$skill-$speed" --skill $skill --belt-speed $speed
        row "$skill-$speed-expert" --skill $skill --belt-speed $speed --expert
    done
    row "$skill-unseen" --skill $skill --objects unseen
    row "$skill-s-curve" --skill $skill --motion s-curve
    for arm in ur10e piper arx5; do
        row "$skill-$arm" --skill $skill --arm $arm
    done
    if [[ -n ${SCANS:-} && $skill != insert ]]; then
        row "$skill-scans" --skill $skill --objects "$SCANS"
    fi
done
for speed in 0.6 0.7 -0.1; do
    row "pick-$speed" --belt-speed $speed
done
for motion in random speed-change stop-start; do
    row "pick-$motion" --motion $motion
done
row pick-0.1-no-tracking --no-tracking
row pick-0.1-ros --ros
