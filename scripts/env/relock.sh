#!/usr/bin/env bash
# Rewrites lock.txt after a change to setup.py or an .in file. Pass --upgrade to move every pin.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
# shellcheck source=scripts/env/python.sh
source scripts/env/python.sh
uv pip compile --quiet --python-version 3.10 --no-annotate \
    --custom-compile-command scripts/env/relock.sh --output-file scripts/env/lock.txt \
    --extra all --extra radio --extra test setup.py scripts/env/{container,ros,tools}.in "$@"
