"""A sourced Humble brings two pytest plugins whose hooks pytest 9 rejects."""

import os
import subprocess
import sys

import pytest

from support.paths import REPO


@pytest.mark.slow
def test_tests_run_beside_humbles_plugins(tmp_path):
    (tmp_path / "old_plugin.py").write_text("def pytest_launch_collect_makemodule(path): pass\n")
    metadata = tmp_path / "humble-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: humble\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[pytest11]\nlaunch_testing = old_plugin\nlaunch_ros = old_plugin\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--noconftest", "test/container/test_package_xml.py"],
        cwd=REPO,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
