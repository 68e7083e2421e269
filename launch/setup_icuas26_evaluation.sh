#!/usr/bin/env bash
# Installs the referee in the colcon workspace around this repository. Safe to run again.
set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/env/workspace.sh
source "$repo/scripts/env/workspace.sh"

# colcon does not look for one package inside another.
link_interfaces() {
    local link=$workspace/src/icuas26_evaluation_interfaces
    [[ -L $link || ! -e $link ]] ||
        fail "$link: in the way of the link to $repo/interfaces; move it"
    ln -sfn "${repo#"$workspace/src/"}/interfaces" "$link"
}

copy_worlds() {
    local file target
    while IFS= read -r -d '' file; do
        case $file in
        config/* | launch/*) target=$competition/$file ;;
        */* | *_world.sdf) target=$competition/worlds/$file ;;
        *) continue ;;
        esac
        if [[ ! -e $target && ! -L $target ]]; then
            install -D -m 644 "$repo/worlds/$file" "$target"
        elif ! cmp -s "$repo/worlds/$file" "$target"; then
            echo "warning: kept $target, which differs from worlds/$file;" \
                "delete it and run this again to take ours" >&2
        fi
    done < <(find "$repo/worlds" -type f -printf '%P\0')
}

# The organisers' C++ package has the same name, and its build would shadow this one.
# It may hold logs, so keep it.
set_aside_cmake_build() {
    local kept=$workspace/log/replaced_icuas26_evaluation
    [[ -f build/icuas26_evaluation/CMakeCache.txt ]] || return 0
    mkdir -p "$kept" install
    find install build -type d -name icuas26_evaluation -prune \
        -exec mv --backup=numbered -t "$kept" {} +
    echo "Moved the build of another icuas26_evaluation to $kept."
}

# colcon puts a package's executables where only `ros2 run` finds them.
put_command_on_path() {
    mkdir -p "$1/bin"
    # shellcheck disable=SC2016 # expanded when the command runs
    printf '#!/usr/bin/env bash\nPYTHONPATH=%q${PYTHONPATH:+:$PYTHONPATH} exec %q "$@"\n' \
        "$(code_path)" "$1/lib/icuas26_evaluation/icuas26-eval" >"$1/bin/icuas26-eval"
    chmod +x "$1/bin/icuas26-eval"
}

build() {
    local options=() prefix=$workspace/install/icuas26_evaluation
    if grep -qsx merged install/.colcon_install_layout; then
        options+=(--merge-install)
        prefix=$workspace/install
    fi
    if installs_links; then
        options+=(--symlink-install)
    fi
    set_aside_cmake_build
    put_command_on_path "$prefix"
    echo "Building: colcon build ${options[*]} --packages-select $*"
    colcon build "${options[@]}" --packages-select "$@"
}

cd "$workspace"
find_host
source_workspace
command -v colcon >/dev/null || fail "there is no colcon; run this in the competition's container"
echo "Installing missing Python libraries."
"$repo/scripts/env/add_libraries.sh"
link_interfaces
packages=(icuas26_evaluation_interfaces icuas26_evaluation)
if [[ -d $competition ]]; then
    copy_worlds
    packages+=("$(colcon --log-base /dev/null list --names-only --paths "$competition")")
else
    echo "warning: there is no $competition nor a package laid out like it," \
        "so no world was copied" >&2
fi
build "${packages[@]}"
source_workspace
echo "Compiling the geometry, so that the first run starts quickly."
"$repo/scripts/env/compile_kernels.sh" || fail "the installed referee does not work; see above"
echo "Done. In this shell, source $workspace/install/setup.bash;" \
    "start a run with $repo/startup/start.sh"
