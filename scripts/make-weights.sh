#!/usr/bin/env bash
# Makes the shipped weights from nothing, in runs/. It uses every core, and a CUDA device if there is one.
# Run it again to go on after a stop. Arguments go to `gem train`; the shipped weights had --bfloat16 --threads 1.
set -euo pipefail

gem generate runs/expert --episodes 6000
gem train runs/expert --steps 6000 --output runs/first.safetensors "$@"
gem generate runs/relabelled --episodes 2500 --seed 6000 --student runs/first.safetensors
gem train runs/expert runs/relabelled --steps 16000 --start-from runs/first.safetensors --output runs/gem-small.safetensors "$@"
