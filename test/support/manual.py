"""Follows a page of the manual as a reader would: block by block, in one shell and one folder.

- An `sh` block is run, and so is a `python` block, as a program. Every command must succeed.
- In a `console` block, a line after `$ ` is a command, and the lines below it must appear in its
  output, in that order. `...` stands for any text, and numbers and runs' names may differ. After a
  command that ends in `&`, the reader waits for those lines.
- A block whose fence says `file=PATH` is saved under that name.
- A block whose fence says `needs=WHAT` cannot run here. `NEEDS` lists the reasons.
- A block whose fence says `tested-by=PATH` is run by that test or script instead.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from support.paths import REPO
from support.processes import PATIENCE

DOCS = REPO / "docs"
PAGES = [REPO / "README.md", *sorted(DOCS.rglob("*.md"))]
NEEDS = {
    "container": "the competition's container",
    "ros2": "the `ros2` command, which PyPI lacks",
    "drones": "real drones",
    "cluster": "several machines",
    "swarm": "a checkout of Swarm",
    "px4": "PX4 and Aerialist",
    "minutes": "minutes of CPU time",
}
_FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_VARYING = re.compile(r"(?<=Run )[0-9a-f]{6}|(?<![\w.])[-+]?\d+(\.\d+)?")
_DONE = "<the command is done>"


class Step(NamedTuple):
    command: str
    shown: list[str]


class Block(NamedTuple):
    language: str
    tags: dict[str, str]
    text: str

    @property
    def steps(self):
        if path := self.tags.get("file"):
            save = f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(self.text)} >{path}"
            return [Step(save, [])]
        if self.language == "python":
            return [Step(f"python -c {shlex.quote(self.text)}", [])]
        if self.language == "sh":
            return [Step(line, []) for line in self.text.replace("\\\n", "").splitlines()]
        if self.language == "console":
            parts = (part.splitlines() for part in re.split(r"(?m)^\$ ", self.text)[1:])
            return [Step(command, shown) for command, *shown in parts]
        return []


def blocks(page):
    return [
        Block(language, dict(tag.split("=") for tag in tags.split()), text)
        for language, tags, text in _FENCE.findall(page.read_text())
    ]


def prose(page):
    return _FENCE.sub("", page.read_text())


def steps(page):
    """Those that can run here."""
    runnable = (block for block in blocks(page) if block.tags.keys() <= {"file"})
    return [step for block in runnable for step in block.steps]


def shows(output, shown):
    def plain(line):
        return " ".join(_VARYING.sub("0", line).split())

    lines = map(plain, output.splitlines())
    patterns = (".*".join(map(re.escape, plain(line).split("..."))) for line in shown)
    wanted = [pattern for pattern in patterns if pattern not in ("", ".*")]
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in wanted)


def follow(page, folder, environment=os.environ):
    """`folder` stands for the reader's clone. Gives all that was printed."""
    for name in ("examples", "scripts"):
        (folder / name).symlink_to(REPO / name)
    path = f"{Path(sys.executable).parent}:{environment['PATH']}"
    transcript = folder / "transcript"
    with (
        transcript.open("a") as output,
        subprocess.Popen(
            ["bash"],
            cwd=folder,
            env={**environment, "PATH": path},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            text=True,
            start_new_session=True,
        ) as shell,
    ):
        try:
            in_background = False
            for step in steps(page):
                in_background |= step.command.endswith("&")
                _take(step, shell, transcript, in_background)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return transcript.read_text()


def _take(step, shell, transcript, in_background):
    start, deadline = len(transcript.read_text()), time.monotonic() + 3 * PATIENCE
    print(f'{step.command}\necho "{_DONE} $?"', file=shell.stdin, flush=True)
    while True:
        output = transcript.read_text()[start:]
        story = f"$ {step.command}\n{output}\nThe page shows:\n" + "\n".join(step.shown)
        if done := re.search(rf"{_DONE} (\d+)\n", output):
            assert done[1] == "0", story
            if shows(output.replace(done[0], ""), step.shown):
                return
            assert in_background, story
        assert time.monotonic() < deadline, story
        time.sleep(0.02)
