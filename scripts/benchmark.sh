#!/usr/bin/env bash
# Usage: scripts/benchmark.sh [worlds] [geometry] [live] [offline] [reading] [report] [ranking] [autopilot]
#        [practice] [practice_baseline] [sweeps]
# Prints the tables of docs/performance.md. The C++ baseline needs g++ and liboctomap-dev.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

(($#)) || set -- worlds geometry live offline reading report ranking autopilot
echo "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1), $(nproc) cores"
for part in "$@"; do
    printf '\n## %s\n\n' "$part"
    scripts/ros_env.sh python "scripts/benchmarks/$part.py"
done
