"""Processes forked from one that has imported the libraries, which saves seconds at each start."""

import multiprocessing
import os
import sys
import tempfile
from unittest.mock import patch

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["support.preloaded"])


def fork(function, arguments, cwd, environment):
    """Start `function(*arguments)` in a process of its own."""
    child = _FORKS.Process(target=_call, args=(function, arguments, cwd, environment))
    # The server preloads before it is sent our path.
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
        child.start()
    return child


def _call(function, arguments, cwd, environment):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    function(*arguments)
