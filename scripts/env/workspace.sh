# shellcheck shell=bash
# Sourced by the container's scripts, with $repo set to the checkout: finds the colcon workspace around it.

fail() {
    echo "error: $*" >&2
    exit 2
}

[[ ${repo:?} == */src/* ]] || repo=$(cd "$repo" && pwd -P)
[[ $repo == */src/* ]] || fail "$repo: not in a colcon workspace; mount it at ~/ros2_ws/src/icuas26_evaluation"
workspace=${repo%/src/*}
# shellcheck disable=SC2034 # for the scripts that source this one
competition=$workspace/src/icuas26_competition

installs_links() {
    [[ -d $workspace/install && $(find "$workspace/install" -name package.xml -type l -print -quit) ]]
}

# Where Python finds the mounted code, and so its config/ and results/, even in a workspace that installs copies.
# numba keeps a cache for each import path, so where colcon links to the code, this is colcon's path.
code_path() {
    if installs_links; then echo "$workspace/build/icuas26_evaluation"; else echo "$repo"; fi
}

source_workspace() {
    local ros=/opt/ros/${ROS_DISTRO:-humble}/setup.bash
    set +u # ROS's scripts read unset variables
    # shellcheck source=/dev/null
    if [[ -z $AMENT_PREFIX_PATH && -f $ros ]]; then source "$ros"; fi
    # shellcheck source=/dev/null
    if [[ -f $workspace/install/setup.bash ]]; then source "$workspace/install/setup.bash"; fi
    set -u
}
