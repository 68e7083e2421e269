"""`ros2` is not on PyPI, so a script in its place records how it was called."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.workspace import OTHER_HOST, SETUP, make_host, make_workspace

PYTHON = sys.executable
SCRIPTS = ("startup", "scripts/env")
PRINT_CALL = """
import json, os, sys
print(json.dumps({**os.environ, 'argv': sys.argv[1:], 'cwd': os.getcwd()}))
"""


class Container:
    def __init__(self, folder):
        self.workspace, self.repo, self.competition = make_workspace(folder, parts=SCRIPTS)
        self.setup = self.competition / "startup" / "_setup.sh"
        self.folder = folder
        (self.workspace / "src" / "icuas26_evaluation_interfaces").symlink_to(
            self.repo / "interfaces"
        )
        install = self.workspace / "install"
        install.mkdir()
        (install / "setup.bash").write_text(f'export PATH="{install}:$PATH" FROM_COLCON=$UNSET\n')
        (install / "ros2").write_text(f'#!/bin/sh\nexec "{PYTHON}" -IS -c "{PRINT_CALL}" "$@"\n')
        (install / "ros2").chmod(0o755)

    def run(self, *arguments, script=None, **variables):
        command = [script or self.repo / "startup" / "start.sh", *arguments]
        environment = {"PATH": os.defpath, "AMENT_PREFIX_PATH": str(self.folder)} | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )

    def launch(self, *arguments, **more):
        done = self.run(*arguments, **more)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr


@pytest.fixture
def container(tmp_path):
    (tmp_path / "my home").mkdir()
    return Container(tmp_path / "my home")


def test_it_launches_from_any_folder_with_the_competitions_variables(container):
    seen = container.launch()
    assert seen["argv"] == ["launch", "icuas26_evaluation", "launch.py"]
    assert (seen["ENV_NAME"], seen["TEAM_NAME"]) == ("pillars_1_world", "Les Aigles")
    assert (seen["PYTHONPATH"], seen["cwd"]) == (str(container.repo), str(container.folder))


def test_the_practice_script_takes_the_same_arguments(container):
    (container.folder / "practise").symlink_to(container.repo / "startup" / "practice.sh")
    seen = container.launch("_setup.sh", "speed:=5", script="./practise")
    assert (seen["argv"][3:], seen["NUM_ROBOTS"]) == (["speed:=5", "practice:=true"], "2")


def test_it_runs_through_a_link(container):
    (container.folder / "referee").symlink_to(container.repo / "startup" / "start.sh")
    assert container.launch(script="./referee")["NUM_ROBOTS"] == "2"


def test_another_setup_file_by_name_or_path_and_launch_arguments(container):
    (container.setup.parent / "finals.sh").write_text("source ./_setup.sh\nexport NUM_ROBOTS=3\n")
    (container.folder / "mine.sh").write_text("export NUM_ROBOTS=4\n")
    seen = container.launch("finals.sh", "mode:=hardware", "team_name:=A B")
    assert (seen["NUM_ROBOTS"], seen["COMM_RANGE"]) == ("3", "4")
    assert seen["argv"][3:] == ["mode:=hardware", "team_name:=A B"]
    assert container.launch("mine.sh")["NUM_ROBOTS"] == "4"
    assert container.launch(container.folder / "mine.sh")["NUM_ROBOTS"] == "4"
    assert container.launch("rviz:=false")["argv"][3:] == ["rviz:=false"]


@pytest.mark.parametrize(
    "text",
    [
        SETUP.replace("\n", "\r\n"),
        SETUP.replace("\n", "\r"),
        "\ufeff" + SETUP,
        SETUP.replace("export ", ""),
        SETUP.rstrip(),
        SETUP + '[ -n "$UNSET" ] && export COMM_RANGE=9\n',
    ],
    ids=["crlf", "cr", "bom", "no export", "no last newline", "false last line"],
)
def test_the_setup_file_as_people_save_it(container, text):
    container.setup.write_bytes(text.encode())
    seen = container.launch()
    assert [seen[name] for name in ("NUM_ROBOTS", "COMM_RANGE", "TEAM_NAME")] == [
        "2",
        "4",
        "Les Aigles",
    ]


@pytest.mark.parametrize(
    "line", ["export COMM_RANGE = 3", 'export TEAM_NAME="open', "TEAM_NAME=Two Words"]
)
def test_a_broken_line_starts_nothing(container, line):
    container.setup.write_text(f"{line}\nexport NUM_ROBOTS=2\n")
    assert f"error: {container.setup}: " in container.refusal()


def test_the_other_host_is_found_by_its_layout_with_its_own_setup_files(container):
    make_host(container.workspace / "src" / OTHER_HOST)
    assert container.launch()["NUM_ROBOTS"] == "2"
    assert container.launch(CFS_TYPE="sim")["NUM_ROBOTS"] == "10"
    shutil.rmtree(container.competition)
    assert container.launch()["NUM_ROBOTS"] == "10"
    assert container.launch(CFS_TYPE="real")["MIN_BATTERY"] == "3.2"
    assert container.launch("real_setup.sh")["NUM_ROBOTS"] == "3"
    make_host(container.workspace / "src" / "a_fork")
    assert "several packages could host the simulation" in container.refusal()


def test_a_missing_setup_file(container):
    assert "absent.sh: there is no such setup file" in container.refusal("absent.sh")


def test_before_the_set_up_script_has_run(container):
    (container.workspace / "src" / "icuas26_evaluation_interfaces").unlink()
    assert f"run {container.repo}/launch/setup_icuas26_evaluation.sh" in container.refusal()
