"""Files in the place of the cache folders stop root too, which permissions do not."""

import os
import shutil
import subprocess
import sys

import numba
import pytest

from icuas26_evaluation.geometry.kernels import _NEWEST_KNOWN_NUMBA
from support.paths import REPO

pytestmark = pytest.mark.slow
SUBROUTINE = """from icuas26_evaluation.geometry.kernels import subroutine
@subroutine
def inner(): return {}
"""
KERNEL = """from icuas26_evaluation.geometry.kernels import kernel
from icuas26_evaluation.geometry.kernels.inner import inner
@kernel
def outer(): return inner()
"""


@pytest.fixture
def kernels(tmp_path):
    """A read-only install with one kernel, which calls into another file."""
    folder = tmp_path / "icuas26_evaluation/geometry/kernels"
    folder.mkdir(parents=True)
    for package in folder.parents[:2]:
        (package / "__init__.py").touch()
    shutil.copy(REPO / folder.relative_to(tmp_path) / "__init__.py", folder)
    (folder / "__pycache__").touch()
    (folder / "inner.py").write_text(SUBROUTINE.format(1))
    (folder / "outer.py").write_text(KERNEL)
    (tmp_path / "tmp").mkdir()
    return folder


def call(root, answer="outer()"):
    """The kernel's answer, and what the user is told."""
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(root / "home"))
    environment |= {"NUMBA_CACHE_DIR": "", "PYTHONPATH": str(root), "TMPDIR": str(root / "tmp")}
    code = f"import sys; from icuas26_evaluation.geometry.kernels.outer import *; print({answer})"
    run = subprocess.run(
        [sys.executable, "-c", code],
        cwd=root,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(run.stdout), run.stderr


def test_a_read_only_install_is_never_stale(tmp_path, kernels):
    assert call(tmp_path)[0] == 1
    assert list((tmp_path / "home").rglob("*.nbi"))
    (kernels / "inner.py").write_text(SUBROUTINE.format(2))
    assert call(tmp_path)[0] == 2


@pytest.mark.skipif(numba.version_info.short > _NEWEST_KNOWN_NUMBA, reason="an untried numba")
@pytest.mark.usefixtures("kernels")
def test_a_cached_kernel_runs_without_loading_the_rest_of_the_compiler(tmp_path):
    loaded = "outer() * ('numba.np.arraymath' in sys.modules)"
    assert [call(tmp_path, loaded)[0] for _ in range(2)] == [1, 0]


@pytest.mark.usefixtures("kernels")
def test_a_kernel_runs_as_python_where_the_user_has_turned_numba_off(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert call(tmp_path) == (1, "")


@pytest.mark.usefixtures("kernels")
def test_even_without_a_home_it_compiles_once_and_says_so(tmp_path):
    (tmp_path / "home").touch()
    assert call(tmp_path)[1].startswith("Compiling the geometry for this machine")
    assert call(tmp_path) == (1, "")


@pytest.mark.usefixtures("kernels")
def test_a_folder_that_others_can_write_is_no_cache(tmp_path):
    (tmp_path / "home").touch()
    shared = tmp_path / "tmp" / f"icuas26_evaluation-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    answer, told = call(tmp_path)
    assert (answer, "set NUMBA_CACHE_DIR" in told) == (1, True)
    assert not list(tmp_path.rglob("*.nbi"))
