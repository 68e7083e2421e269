"""The commands, run as users run them."""

import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from support.forks import fork
from support.paths import REPO

_PACKAGE = "icuas26_evaluation"


def icuas26_eval(*words, cwd=REPO, variables=None, fresh=False):
    """Run the command in a process forked from one that has already imported the libraries.

    `fresh` starts a new interpreter instead: for what a command imports, for variables that Python
    or a library reads at start-up, and for results that must not depend on the hash seed.
    """
    words = [str(word) for word in words]
    environment = os.environ | (variables or {})
    import_paths = [str(REPO), environment.get("PYTHONPATH")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, import_paths))
    command = [sys.executable, "-m", _PACKAGE, *words]
    if fresh:
        result = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
        )
        return _as_if_compiled(result)

    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        child = fork(_run_as_main, (words, outputs), cwd, environment)
        try:
            child.join()
        finally:
            child.kill()
        stdout, stderr = (path.read_text() for path in outputs)
    return _as_if_compiled(subprocess.CompletedProcess(command, child.exitcode, stdout, stderr))


def _as_if_compiled(result):
    """Whichever test first needs a kernel would be told of its compiling."""
    result.stderr = re.sub(r"(?m)^Compiling the geometry.*\n", "", result.stderr)
    return result


def _run_as_main(words, outputs):
    sys.path[:0] = [str(Path.cwd()), *os.environ["PYTHONPATH"].split(os.pathsep)]
    sys.argv[1:] = words
    for stream, path in zip((sys.stdout, sys.stderr), outputs, strict=True):
        with path.open("wb") as file:
            os.dup2(file.fileno(), stream.fileno())
    runpy.run_module(_PACKAGE, run_name="__main__", alter_sys=True)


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
