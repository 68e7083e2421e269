#!/usr/bin/env bash
# Usage: startup/start.sh [SETUP_FILE] [NAME:=VALUE]...
# Sources the host package's setup file, or SETUP_FILE (a name in its startup folder, or a path),
# and starts the referee.
set -euo pipefail

script=${BASH_SOURCE[0]}
[[ -L $script ]] && script=$(readlink -f "$script")
repo=$(cd "$(dirname "$script")/.." && pwd)
# shellcheck source=scripts/env/workspace.sh
source "$repo/scripts/env/workspace.sh"

find_host
setups=$competition/startup
name=_setup.sh
[[ -f $setups/$name || ! -f $setups/${CFS_TYPE:-sim}$name ]] || name=${CFS_TYPE:-sim}$name
if (($# > 0)) && [[ $1 != *:=* && $1 != -* ]]; then
    name=$1
    shift
    [[ -f $setups/$name && $name != */* ]] || [[ ! -f $name ]] || setup=$(realpath "$name")
fi
: "${setup:=$setups/$name}"
[[ -f $setup ]] || fail "$name: there is no such setup file in $setups or at that path"

# A line that fails would leave a default in its place, and so misjudge the run.
source_setup() {
    local text
    text=$(sed '1s/^\xEF\xBB\xBF//; s/\r$//; s/\r/\n/g' "$setup") # with any line ends
    bash -n <<<"$text" || fail "$setup: is no valid shell script; see above"
    pushd "$(dirname "$setup")" >/dev/null
    trap 'fail "$setup: a line of it failed; see above"' ERR
    set -a +u
    # shellcheck source=/dev/null
    source <(printf '%s\ntrue\n' "$text") # ending on a false `test && command` is no failure
    set +a -u
    trap - ERR
    popd >/dev/null
}

source_workspace
source_setup
[[ -L $workspace/src/icuas26_evaluation_interfaces && -f $workspace/install/setup.bash ]] ||
    fail "the referee is not built; run $repo/launch/setup_icuas26_evaluation.sh"
PYTHONPATH=$(code_path)${PYTHONPATH:+:$PYTHONPATH} \
    exec ros2 launch icuas26_evaluation launch.py "$@"
