"""The commands, run as users run them."""

import json
import os
import subprocess
import sys

from support.paths import REPO


def icuas26_eval(*words, cwd=REPO):
    command = [sys.executable, "-m", "icuas26_evaluation", *map(str, words)]
    environment = os.environ | {"PYTHONPATH": str(REPO)}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def sync_script(*logs):
    """With no site-packages, as on a bare Python."""
    command = [sys.executable, "-I", "-S", REPO / "scripts" / "sync_json_from_txt.py", *logs]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def judged(recording, out, *words):
    """The JSON log that `judge` writes into an empty folder."""
    result = icuas26_eval("judge", recording, "--out", out, *words)
    assert result.returncode == 0, result.stderr
    (path,) = out.glob("*.json")
    return json.loads(path.read_text())
