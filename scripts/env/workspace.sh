# shellcheck shell=bash
# Sourced with $repo set to the checkout: finds the colcon workspace around it.

fail() {
    echo "error: $*" >&2
    exit 2
}

[[ ${repo:?} == */src/* ]] || repo=$(cd "$repo" && pwd -P)
[[ $repo == */src/* ]] ||
    fail "$repo: not in a colcon workspace; mount it at ~/ros2_ws/src/icuas26_evaluation"
workspace=${repo%/src/*}

# The package that hosts the simulation, known by its layout, as in world/packages.py. Of several,
# the one that has this container's setup file wins, then the competition's.
# shellcheck disable=SC2034 # sets $competition for the scripts that source this one
find_host() {
    local package hosts=() fitting=()
    for package in "$workspace"/src/*; do
        [[ -f $package/package.xml && -d $package/config && -d $package/worlds ]] || continue
        compgen -G "$(printf %q "$package")/startup/*_setup.sh" >/dev/null || continue
        hosts+=("$package")
        [[ ! -f $package/startup/${CFS_TYPE:-}_setup.sh ]] || fitting+=("$package")
    done
    if ((${#fitting[@]} == 1)); then
        competition=${fitting[0]}
    elif [[ -d $workspace/src/icuas26_competition ]] || ((${#hosts[@]} == 0)); then
        competition=$workspace/src/icuas26_competition
    elif ((${#hosts[@]} == 1)); then
        competition=${hosts[0]}
    else
        fail "several packages could host the simulation: ${hosts[*]};" \
            "keep one of them in $workspace/src"
    fi
}

installs_links() {
    [[ -d $workspace/install ]] &&
        [[ $(find "$workspace/install" -name package.xml -type l -print -quit) ]]
}

# Where Python finds the mounted code, and so its config/ and results/, even in a workspace that
# installs copies. numba keeps a cache for every import path, so where colcon links to the code,
# this is colcon's path.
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
