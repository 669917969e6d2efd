#!/usr/bin/env bash
# Usage: system-packages.sh run|dev. Installs the Debian or Ubuntu packages that are missing, or names them.
set -euo pipefail
python=${PYTHON:-python3}
missing=()
need() { local package=$1; shift; "$@" >/dev/null 2>&1 || missing+=("$package"); }
library() { "$python" -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$1"; }

need python3-venv "$python" -c 'import ensurepip'
need python3-dev "$python" -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
need g++ command -v g++
need cmake command -v cmake
need ninja-build command -v ninja
if [ "$1" = dev ]; then  # Open3D, which the tests and the benchmark compare against.
    need libgl1 library libGL.so.1
    need libegl1 library libEGL.so.1
    need libgomp1 library libgomp.so.1
    need libusb-1.0-0 library libusb-1.0.so.0
fi
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo -n)
if ! { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq "${missing[@]}"; }; then
    echo "error: system packages are missing. Run: sudo apt-get install ${missing[*]}" >&2
    exit 1
fi
