#!/usr/bin/env bash
# Makes weights like the shipped ones from nothing, in runs/. It uses every core, and a CUDA device if there is one.
# Run it again to go on after a stop. Arguments go to `gem train`; the shipped weights had --bfloat16.
# On a larger machine, SCALE=4 has four times the demonstrations and four times the batch.
set -euo pipefail
scale=${SCALE:-1}
skills=(--skill pick --skill insert --skill rotate --skill put --skill insert --skill rotate --skill pick)

gem generate runs/expert "${skills[@]}" --episodes $((6500 * scale))
gem train runs/expert --steps 6500 --batch $((64 * scale)) --learning-rate 2e-3 --output runs/first.safetensors "$@"

gem generate runs/more "${skills[@]}" --episodes $((3600 * scale)) --seed 1000000
gem generate runs/relabelled "${skills[@]}" --episodes $((1300 * scale)) --seed 2000000 --student runs/first.safetensors
data=(runs/expert runs/more runs/relabelled)
gem train "${data[@]}" --steps 10500 --batch $((64 * scale)) --noise none --start-from runs/first.safetensors \
    --output runs/second.safetensors "$@"

# Each further round learns from the mistakes of the one before.
student=runs/second.safetensors
for round in 3 4 5; do
    gem generate "runs/round-$round" "${skills[@]}" --episodes $((4000 * scale)) --seed "${round}000000" --student "$student"
    data+=("runs/round-$round")
    output=runs/round-$round.safetensors
    # A folder that is named twice is trained on twice as much.
    gem train "${data[@]}" "runs/round-$round" --steps 7000 --batch $((128 * scale)) --learning-rate 1.2e-3 \
        --start-from "$student" --output "$output" "$@"
    student=$output
done
cp "$student" runs/gem-small.safetensors
