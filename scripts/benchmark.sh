#!/usr/bin/env bash
# Usage: scripts/benchmark.sh [PART]...
# Prints the tables of docs/reference/performance.md, and more. The usual parts are listed
# below; pilot, practice_baseline and practice_fit run only when named. The C++ baseline needs g++
# and liboctomap-dev. PEERS_PYTHON names a Python for the part learning, which also times vmas,
# crazyflow and mpe2 if they are installed there beside this package.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

if (($# == 0)); then
    set -- offline commands live geometry worlds reading report ranking practice practice_ros \
        learning sweeps autopilot
fi
echo "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1), $(nproc) cores"
for part in "$@"; do
    printf '\n## %s\n\n' "$part"
    python=(scripts/ros_env.sh python)
    [[ $part == learning && -n ${PEERS_PYTHON:-} ]] && python=("$PEERS_PYTHON")
    PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} "${python[@]}" "scripts/benchmarks/$part.py"
done
