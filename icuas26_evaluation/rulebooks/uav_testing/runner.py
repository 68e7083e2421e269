"""Flying one test in the user's own simulator. No shell is involved."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import writing
from icuas26_evaluation.common.processes import output_tail, run_to_end

_PLACEHOLDER = re.compile(r"\{(test|log)\}")
_WHOLE_ARGUMENT = re.compile(r"(--?[\w-]+=)?\{(test|log)\}")
_SHELL_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "<", "2>&1"}
_AERIALIST_LOG = re.compile(rb"\bLOG:(.+\.ulg)\s*$", re.MULTILINE)
_GRACE_SECONDS = 5.0


class RunFailedError(Exception):
    """This run gave no flight. The search goes on."""


def runner_command(text: str) -> list[str]:
    """The words of `--runner`."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--runner: {str(error).lower()}") from error
    if not words or not shutil.which(words[0]):
        raise InputError(
            f"--runner: {words[0] if words else text!r} is not a program that can be run"
        )

    for word in words:
        if word in _SHELL_OPERATORS or (
            _PLACEHOLDER.search(word) and not _WHOLE_ARGUMENT.fullmatch(word)
        ):
            raise InputError(
                f"--runner: cannot use {word!r}: the command is not shell text, "
                "and {test} and {log} must be whole arguments; "
                'put it in a script that reads "$1" and "$2"'
            )
    return words if any(map(_PLACEHOLDER.search, words)) else [*words, "{test}", "{log}"]


def has_aerialist(python: str) -> bool:
    """Whether this is a Python that finds Aerialist."""
    if not shutil.which(python):
        return False
    command = [python, "-c", "import aerialist.px4"]
    probe = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return probe.returncode == 0


def aerialist_command(python: str) -> list[str]:
    """Our runner for Aerialist, in the Python that has it."""
    # Through -c, so that it finds the same modules as the probe does, and none of this folder's.
    launch = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    script = Path(__file__).with_name("aerialist_runner.py")
    return [python, "-c", launch, str(script), "{test}", "{log}"]


def run_test(command: list[str], timeout: float, test: Path, log: Path, output: Path) -> None:
    """Fly a test. `{test}` and `{log}` in the command stand for the paths."""
    paths = {"test": str(test.resolve()), "log": str(log.resolve())}
    words = [_PLACEHOLDER.sub(lambda found: paths[found[1]], word) for word in command]
    with writing(output), output.open("w+b") as file:
        try:
            status = run_to_end(words, file, timeout, _GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            raise RunFailedError(f"the runner was stopped after {timeout:g} s") from None
        except OSError as error:
            raise RunFailedError(f"the runner could not start: {error.strerror}") from error
        if status:
            raise RunFailedError(f"the runner exited with status {status}")
        if not log.exists():
            _fetch_announced_log(output_tail(file), log)


def _fetch_announced_log(printed: bytes, log: Path) -> None:
    """Aerialist chooses the log's name itself and prints it."""
    announced = _AERIALIST_LOG.findall(printed)
    if not announced:
        raise RunFailedError("the runner wrote no log")
    source = os.fsdecode(announced[-1].strip())
    try:
        shutil.copyfile(source, log)
    except OSError as error:
        raise RunFailedError(
            f"the runner's log {source} cannot be copied: {error.strerror or error}"
        ) from error
