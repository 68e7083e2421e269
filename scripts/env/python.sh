# shellcheck shell=bash
# Sourced, with $root set to the checkout: makes virtual environments on a machine that may have
# nothing but python3.

fail() {
    echo "error: $*" >&2
    exit 1
}

# A hash of the names and contents of all files at these paths.
digest() {
    find "$@" -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z |
        xargs -0 sha256sum | sha256sum
}

# The uv on PATH, or else a private copy.
uv() {
    local program private=${root:?}/.cache/uv
    if ! program=$(type -P uv); then
        program=$private/bin/uv
        if ! "$program" --version &>/dev/null; then
            python3 -m pip install --quiet --upgrade --target "$private" uv ||
                { python3 -m venv --clear "$private" && "$private/bin/pip" install --quiet uv; } ||
                fail "this needs uv or pip; install python3-pip"
        fi
    fi
    "$program" "$@"
}

# venv_of VERSION FOLDER. pyenv's shims run only its selected versions, so look behind them first.
# Where the machine has no such Python, uv downloads one.
venv_of() {
    local python=$1 installed
    for installed in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        [[ -x $installed ]] && python=$installed
    done
    uv venv --quiet --clear --python "$python" "$2"
}
