#!/usr/bin/env bash
# Installs the referee's missing libraries for the python3 on PATH, and changes none that is there.
# The teams' code shares that Python: cv_bridge is compiled against its numpy, and its matplotlib
# loses the 3-D axes when pip puts a newer one in front of it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -W ignore setup.py --quiet egg_info --egg-base "$scratch"
sed '/^\[/,$d' "$scratch"/*.egg-info/requires.txt >"$scratch/required.txt"

# Some of Ubuntu's version numbers are valid only after ===.
python3 -m pip list --format freeze | sed 's/===*/===/' >"$scratch/installed.txt"

# From 0.61 on, numba fails on import beside the old coverage that apt installs with colcon.
if grep -qi '^coverage=' "$scratch/installed.txt" &&
    ! python3 -c 'from coverage.types import Tracer' 2>/dev/null; then
    echo 'numba<0.61' >>"$scratch/required.txt"
fi

if ! python3 -m pip install --quiet --prefer-binary --requirement "$scratch/required.txt" \
    --constraint "$scratch/installed.txt"; then
    echo "error: pip could not add the referee's libraries and leave the installed ones as they" \
        "are; if it names a conflict above, upgrade that library yourself and run this again" >&2
    exit 2
fi
