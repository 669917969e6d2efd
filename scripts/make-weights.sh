#!/usr/bin/env bash
# Makes weights like the shipped ones from nothing, in runs/. It uses every core, and a CUDA device if there is one.
# Run it again to go on after a stop. Arguments go to `gem train`; the shipped weights had --bfloat16.
set -euo pipefail

gem generate runs/expert --episodes 6000
gem train runs/expert --steps 6000 --output runs/first.safetensors "$@"

gem generate runs/relabelled --episodes 1000 --seed 6000 --student runs/first.safetensors
gem generate runs/insert --skill insert --episodes 3500 --seed 10000
gem generate runs/put --skill put --episodes 1200 --seed 20000
data=(runs/expert runs/relabelled runs/put)
# A folder that is named twice is trained on twice as much.
gem train "${data[@]}" runs/insert{,} --steps 6000 --start-from runs/first.safetensors \
    --output runs/second.safetensors "$@"

gem generate runs/insert-relabelled --skill insert --episodes 1200 --seed 30000 --student runs/second.safetensors
gem generate runs/insert-more --skill insert --episodes 2000 --seed 40000
gem train "${data[@]}" runs/insert-{more,relabelled}{,} --steps 20000 --start-from runs/second.safetensors \
    --output runs/gem-small.safetensors "$@"
