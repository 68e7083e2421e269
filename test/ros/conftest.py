import fcntl
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from support.live import Ros
from support.paths import REPO


@pytest.fixture
def domain():
    """A DDS domain that no other test on this machine is using."""
    with ExitStack() as files:
        for number in range(40, 100):
            path = Path(tempfile.gettempdir(), f"icuas26-domain-{number}.lock")
            lock = files.enter_context(path.open("w"))
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
        else:
            pytest.fail("every test domain is in use")
        yield number


@pytest.fixture
def ros(domain, tmp_path):
    with closing(Ros(domain, tmp_path)) as ros:
        yield ros


@pytest.fixture
def faketime(ros):
    """Gives the nodes a wall clock of their own, through libfaketime.

    They then keep off shared memory. With a clock that libfaketime has set back, even with no
    step, Fast DDS's shared-memory transport loses messages and crashes at exit.
    """
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    ros.environment |= {
        "LD_PRELOAD": str(library or pytest.skip("needs libfaketime")),
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(REPO / "scripts/env/loopback.xml"),
    }
    ros.environment.pop("ROS_LOCALHOST_ONLY", None)  # it would replace the profile's transport
