#!/usr/bin/env bash
# Trains Pick from nothing, as quickly as it can be done, into runs/quick/pick.safetensors.
# Run it again to go on after a stop. Arguments, such as --bfloat16, go to `gem train`.
set -euo pipefail
mkdir -p runs/quick && cd runs/quick

gem generate expert --episodes 2000
gem train expert --steps 2600 --learning-rate 2e-3 --noise none --output first.safetensors "$@"
gem generate relabelled --episodes 400 --seed 1000000 --student first.safetensors
gem train expert relabelled relabelled --steps 1000 --noise none --start-from first.safetensors \
    --output pick.safetensors "$@"
