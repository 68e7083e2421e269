#!/usr/bin/env bash
# Usage: scripts/test.sh [--quick] [PYTEST ARGUMENT]...
# Runs the tests on real ROS 2. --quick leaves out the slow ones.
set -euo pipefail
self=$(readlink -f "${BASH_SOURCE[0]}")
root=$(dirname "$(dirname "$self")")
cd "$root"
[[ ${ICUAS26_ROS_ENV:-} == "$root" ]] || exec scripts/ros_env.sh "$self" "$@"

if (($# > 0)) && [[ $1 != --quick ]]; then
    exec python -m pytest "$@"
fi

# Or every test process would compile the same kernels. If it fails, the tests will say why.
scripts/env/compile_kernels.sh || true
if (($# > 0)); then
    exec python -m pytest -m "not slow" --numprocesses auto --maxprocesses 4 "${@:2}"
fi

# There are more processes than a small machine has cores, since the live tests mostly wait.
status=0
python -m pytest -m "not realtime" --numprocesses 4 || status=$?
python -m pytest -m realtime --numprocesses 4 || status=$?
exit "$status"
