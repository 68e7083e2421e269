#!/usr/bin/env bash
# Usage: scripts/demo.sh [RESULTS_DIR]
# Judges a one-minute flight of a scripted swarm with the real nodes, then writes its HTML report.
set -euo pipefail

self=$(readlink -f "${BASH_SOURCE[0]}")
root=$(dirname "$(dirname "$self")")
if (($# > 1)) || [[ ${1:-} == -* ]]; then
    echo "usage: scripts/demo.sh [RESULTS_DIR]" >&2
    exit 2
fi
[[ ${ICUAS26_ROS_ENV:-} == "$root" ]] || exec "$root/scripts/ros_env.sh" "$self" "$@"
results=$(realpath -m "${1:-$root/results}")
cd "$root"

# Neither the competition's variables nor an edited eval_params.yaml may change the demo.
unset TEAM_NAME ENV_NAME NUM_ROBOTS COMM_RANGE CHARGING_FILE AGV_PATH
unset MIN_BATTERY MAX_VEL MIN_HOR_DIST CFS_TYPE
settings=(--ros-args -p params_file:=/dev/null -p competition_dir:=./ -p world:=pillars_1
    -p team_name:=demo -p comm_range:=6.0 -p "results_dir:='${results//\'/\'\'}'")

# A domain that no other demo or test holds, and that the user's own nodes are not on.
claim_domain() {
    local domain lock
    for domain in {99..80}; do
        [[ $domain != "${ROS_DOMAIN_ID:-}" ]] || continue
        lock=${TMPDIR:-/tmp}/icuas26-domain-$domain.lock
        if { exec 8>>"$lock"; } 2>/dev/null && flock --nonblock 8; then
            export ROS_DOMAIN_ID=$domain
            return
        fi
    done
    echo "error: cannot lock any ROS domain from 80 to 99 in ${TMPDIR:-/tmp}" >&2
    exit 1
}
claim_domain
echo "Starting the referee and a scripted swarm on ROS domain $ROS_DOMAIN_ID." \
    "The flight takes a minute."

output=$(mktemp)
nodes=()
# The nodes get their stop signal even if this script is killed outright.
start() {
    setpriv --pdeathsig TERM "$@" "${settings[@]}" &
    nodes+=($!)
}
stop_nodes() {
    kill "${nodes[@]}" 2>/dev/null || true
    wait
    nodes=()
}
trap 'trap "" INT TERM; stop_nodes; rm -f "$output"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

start edge_evaluator_node
start python -m icuas26_evaluation.nodes.demo_swarm
start eval_node > >(tee --ignore-interrupts --output-error=warn-nopipe "$output")

status=0
wait -n -p first "${nodes[@]}" || status=$?
referee=${nodes[2]}
stop_nodes
if [[ ${first:-} != "$referee" ]] || ((status)); then
    echo "error: the demo stopped before the mission ended" >&2
    exit $((status ? status : 1))
fi
icuas26-eval report --reveal "$(sed -n 's/^JSON log: //p' "$output")"
