#!/usr/bin/env bash
# Runs the tests on real ROS 2. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
exec scripts/ros_env.sh python -m pytest "$@"
