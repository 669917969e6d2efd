#!/usr/bin/env bash
# Makes weights like the shipped ones from nothing, in runs/. It uses every core, and a CUDA device if there is one.
# Run it again to go on after a stop. Arguments go to `gem train`; the shipped weights had --bfloat16.
# On a larger machine, SCALE=4 has four times the demonstrations and four times the batch.
set -euo pipefail
scale=${SCALE:-1}
skills=(--skill pick --skill insert --skill rotate --skill put --skill insert --skill pick)

gem generate runs/expert "${skills[@]}" --episodes $((6500 * scale))
gem train runs/expert --steps 6500 --batch $((64 * scale)) --learning-rate 2e-3 --output runs/first.safetensors "$@"

gem generate runs/more "${skills[@]}" --episodes $((3600 * scale)) --seed 1000000
gem generate runs/relabelled "${skills[@]}" --episodes $((1300 * scale)) --seed 2000000 --student runs/first.safetensors
data=(runs/expert runs/more runs/relabelled)
gem train "${data[@]}" --steps 10500 --batch $((64 * scale)) --no-anneal --start-from runs/first.safetensors \
    --output runs/second.safetensors "$@"

gem generate runs/last "${skills[@]}" --episodes $((3000 * scale)) --seed 3000000 --student runs/second.safetensors
# A folder that is named twice is trained on twice as much.
gem train "${data[@]}" runs/last{,} --steps 7600 --batch $((128 * scale)) --start-from runs/second.safetensors \
    --output runs/gem-small.safetensors "$@"
