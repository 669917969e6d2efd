#!/usr/bin/env bash
# Makes the canteen's weights from the shipped Pick, in runs/canteen. Run it again to go on after a stop.
# Arguments go to both kinds of training; the shipped weights had --bfloat16. SCALE is as for make-weights.sh.
set -euo pipefail
scale=${SCALE:-1}
mkdir -p runs/canteen && cd runs/canteen

gem train-sorter sorter.safetensors --trays $((3000 * scale)) --steps $((9000 * scale)) "$@"
gem generate expert --skill canteen --episodes $((3000 * scale))
gem train expert --start-from sorter.safetensors --output first.safetensors \
    --steps 5000 --batch $((64 * scale)) --learning-rate 6e-4 --noise none "$@"
gem generate relabelled --skill canteen --episodes $((1400 * scale)) --seed 100000 --student first.safetensors
gem train expert relabelled relabelled --start-from first.safetensors --output gem-canteen.safetensors \
    --steps 3000 --batch $((64 * scale)) --learning-rate 5e-4 --noise none "$@"
