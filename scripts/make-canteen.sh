#!/usr/bin/env bash
# Makes weights like the canteen's from the shipped Pick, in runs/canteen. Run it again to go on after a stop.
# Arguments go to both kinds of training; the shipped weights had --bfloat16. SCALE is as for make-weights.sh.
set -euo pipefail
scale=${SCALE:-1}
mkdir -p runs/canteen && cd runs/canteen

gem train-sorter sorter.safetensors --trays $((12000 * scale)) --steps $((50000 * scale)) "$@"
data=(expert) student=sorter.safetensors
gem generate expert --skill canteen --episodes $((3000 * scale))
for round in 1 2 3 4; do
    gem train "${data[@]}" --start-from "$student" --output "round-$round.safetensors" \
        --steps 5000 --batch $((64 * scale)) --learning-rate 6e-4 --noise none "$@"
    student=round-$round.safetensors
    ((round < 4)) || break
    gem generate "round-$round" --skill canteen --episodes $((2600 * scale)) --seed "${round}000000" --student "$student"
    data+=("round-$round" "round-$round")
done
cp "$student" gem-canteen.safetensors
