#!/usr/bin/env bash
# Usage: scripts/benchmark.sh [PART]...
# Prints the tables of docs/reference/performance.md, and more. The usual parts are listed
# below; pilot, practice_baseline and practice_fit run only when named. The C++ baseline needs g++
# and liboctomap-dev.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

if (($# == 0)); then
    set -- offline commands live geometry worlds reading report ranking practice practice_ros \
        sweeps autopilot
fi
echo "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1), $(nproc) cores"
for part in "$@"; do
    printf '\n## %s\n\n' "$part"
    scripts/ros_env.sh python "scripts/benchmarks/$part.py"
done
