#!/usr/bin/env bash
set -e
source /opt/gem-venv/bin/activate
source "$(dirname "$0")/../install/setup.bash"
exec "$@"
