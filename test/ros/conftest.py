import fcntl
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from support.live import Ros


@pytest.fixture
def domain():
    """A DDS domain that no other test on this machine is using."""
    with ExitStack() as files:
        for number in range(40, 100):
            lock = files.enter_context(Path(tempfile.gettempdir(), f"icuas26-domain-{number}.lock").open("w"))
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
def faketime():
    """libfaketime, which steps the wall clock of the processes that preload it."""
    return str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or pytest.skip("needs libfaketime"))
