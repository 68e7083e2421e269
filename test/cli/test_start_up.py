"""Help and a refusal of bad arguments come at once, because they import nothing heavy."""

import subprocess
import sys

import pytest

from icuas26_evaluation.cli.main import COMMANDS

HEAVY = {
    "numpy",
    "numba",
    "scipy",
    "networkx",
    "trimesh",
    "matplotlib",
    "jinja2",
    "rosbags",
    "rclpy",
    "gymnasium",
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("option", "status"), [("--help", 0), ("--no-such-option", 2)])
def test_no_library_is_imported(command, option, status):
    words = [sys.executable, "-X", "importtime", "-m", "icuas26_evaluation", command, option]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert (result.returncode, imported & HEAVY) == (status, set())
