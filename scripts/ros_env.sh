#!/usr/bin/env bash
# Usage: scripts/ros_env.sh COMMAND...
# Runs a command with ROS 2, this checkout's nodes and the development tools. DDS stays on loopback.
# The first call sets everything up under .cache/; delete that folder to start afresh.
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
specs=$root/scripts/env
# shellcheck source=scripts/env/python.sh
source "$specs/python.sh"

if (($# == 0)); then
    echo "usage: scripts/ros_env.sh COMMAND..." >&2
    exit 2
fi
[[ ${ICUAS26_ROS_ENV:-} == "$root" ]] && exec "$@"

# Empty when ROS comes from the wheels.
sourced_ros=
if [[ -n ${ROS_DISTRO:-} && -n ${AMENT_PREFIX_PATH:-} && -z ${ICUAS26_ROS_ENV:-} ]]; then
    sourced_ros=$ROS_DISTRO
fi
home=$root/.cache/ros-${sourced_ros:-wheels}
venv=$home/venv

# step NAME KEY COMMAND...: runs the command unless it last succeeded with this key.
step() {
    local stamp=$home/$1.done key=$2
    shift 2
    [[ -f $stamp && $(<"$stamp") == "$key" ]] && return
    rm -f "$stamp"
    "$@" </dev/null >&2 9>&-
    echo "$key" >"$stamp"
}

make_venv() {
    echo "Setting up ROS 2 and Python in $home. This takes a minute or two, once."
    find "$home" -mindepth 1 -delete
    if [[ $sourced_ros ]]; then
        uv venv --quiet --system-site-packages --python "$(command -v python3)" "$venv"
    else
        venv_of 3.10 "$venv" || venv_of "$(command -v python3)" "$venv"
    fi
}

install_libraries() {
    local install=(uv pip install --quiet --python "$venv") numpy
    local unlocked=(--editable "${root}[all,test]" --requirement "$specs/tools.in")
    if [[ $sourced_ros ]]; then # its messages were compiled against its numpy
        numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
        "${install[@]}" "${unlocked[@]}" "numpy==$numpy"
        return
    fi
    if [[ -e $venv/bin/python3.10 ]]; then
        "${install[@]}" --editable "$root" --requirement "$specs/lock.txt"
    else
        echo "There is no Python 3.10, so this is $("$venv/bin/python" --version)" \
            "with the newest libraries."
        "${install[@]}" "${unlocked[@]}" --requirement "$specs/ros.in"
    fi
    # The wheels name a Python library on the machine that built them.
    sed -i 's|"/opt/python/[^"]*"|""|g' "$venv"/share/*/cmake/*__rosidl_generator_pyExport.cmake
}

build_interfaces() {
    local folder=$1 name=$2 tools=() options=(-DBUILD_TESTING=OFF)
    local log=$home/$name.log
    echo "Building $name."
    command -v c++ >/dev/null ||
        fail "building ROS interfaces needs a C++ compiler; install build-essential"
    rm -rf "$home/build/$name" "$home/install/$name"
    if [[ ! $sourced_ros ]]; then
        tools=("PATH=$venv/bin:$PATH" "AMENT_PREFIX_PATH=$venv" "CMAKE_PREFIX_PATH=$venv")
        options+=(-DPYTHON_ONLY=ON)
    fi
    env "${tools[@]}" colcon --log-base /dev/null build --base-paths "$folder" --merge-install \
        --build-base "$home/build/$name" --install-base "$home/install/$name" \
        --cmake-args "${options[@]}" &>"$log" || { cat "$log" && fail "$name did not build"; }
}

# The interface packages build side by side, since most of a build is CMake on one core.
prepare() {
    local name builds=() build status=0
    [[ -x $venv/bin/python ]] || rm -f "$home/venv.done"
    step venv "$root" make_venv
    step libraries "$(digest "$specs/lock.txt" "$root/setup.py")" install_libraries
    step interfaces "$(digest "$root/interfaces")" \
        build_interfaces "$root/interfaces" icuas26_evaluation_interfaces &
    builds+=($!)
    for name in crazyflie_interfaces icuas25_msgs motion_capture_tracking_interfaces octomap_msgs \
        ros2_aruco_interfaces tf2_msgs; do
        if [[ $sourced_ros ]] && python3 -c "import $name" 2>/dev/null; then
            rm -rf "$home/install/$name" "$home/$name.done" # never shadow the real package
        else
            step "$name" "$(digest "$specs/$name" "$specs/stand_in.cmake")" \
                build_interfaces "$specs/$name" "$name" &
            builds+=($!)
        fi
    done
    for build in "${builds[@]}"; do
        wait "$build" || status=1
    done
    return "$status"
}

unset PYTHONDONTWRITEBYTECODE # or every generator and node would compile its modules again
mkdir -p "$home"
{
    flock 9
    prepare
} 9>"$home.lock"

[[ $sourced_ros ]] || export AMENT_PREFIX_PATH=$venv RMW_IMPLEMENTATION=rmw_fastrtps_cpp
shopt -s nullglob
for prefix in "$home"/install/*/; do # colcon's own setup.bash fails on a path with a space
    export AMENT_PREFIX_PATH=${prefix%/}:$AMENT_PREFIX_PATH
    export LD_LIBRARY_PATH=${prefix}lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    for modules in "$prefix"lib/python*/*-packages "$prefix"local/lib/python*/*-packages; do
        export PYTHONPATH=$modules${PYTHONPATH:+:$PYTHONPATH}
    done
done
export PATH=$venv/bin:$PATH VIRTUAL_ENV=$venv ICUAS26_ROS_ENV=$root
if [[ $sourced_ros ]]; then
    export ROS_LOCALHOST_ONLY=1
else
    # The profile alone decides: any other range adds a transport that listens on every interface.
    unset ROS_LOCALHOST_ONLY ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
    export ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT
    export FASTRTPS_DEFAULT_PROFILES_FILE=$specs/loopback.xml
fi
exec "$@"
