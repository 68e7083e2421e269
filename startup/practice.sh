#!/usr/bin/env bash
# Usage: startup/practice.sh [SETUP_FILE] [NAME:=VALUE]...
# As start.sh, and starts the practice simulator in the place of Gazebo.
set -euo pipefail

script=${BASH_SOURCE[0]}
[[ -L $script ]] && script=$(readlink -f "$script")
exec "$(dirname "$script")/start.sh" "$@" practice:=true
