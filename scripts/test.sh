#!/usr/bin/env bash
# Usage: scripts/test.sh [--quick] [PYTEST ARGUMENT]...
# Runs the tests on real ROS 2. --quick leaves out the slow ones.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
if (($# == 0)); then
    set -- --numprocesses 4 # the live tests mostly wait
elif [[ $1 == --quick ]]; then
    set -- -m "not slow" --numprocesses auto --maxprocesses 4 "${@:2}"
fi
exec scripts/ros_env.sh python -m pytest "$@"
