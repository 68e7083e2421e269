#!/usr/bin/env bash
# Fills numba's cache for the icuas26-eval on PATH, by having it load a world. Silent if that works.
set -euo pipefail
repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
output=$(icuas26-eval check --files-only --params /dev/null --competition "$repo" \
    --world pillars_1 --set charging_file= --set agv_path_file= 2>&1) ||
    { echo "$output" && false; }
