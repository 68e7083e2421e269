"""An interrupted batch resumes, and never with the results of other inputs."""

import os
import random
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from icuas26_evaluation.batch import Failed, Journal, run_batch
from icuas26_evaluation.common.errors import InputError
from support import jobs
from support.jobs import job, noted
from support.paths import REPO

pytestmark = pytest.mark.slow


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "out" / "journal.jsonl", str, int)


def run(journal, **numbers):
    """Each job's value, and the keys of those that really ran."""
    batch = [job(key, jobs.square, number) for key, number in numbers.items()]
    results = list(run_batch(batch, title="Squaring", journal=journal, workers=1, in_order=True))
    return [result.value for result in results], "".join(
        result.key for result in results if not result.resumed
    )


def test_a_killed_batch_runs_only_what_is_left_whatever_the_hash_seed(tmp_path):
    script = """
import os, sys
from icuas26_evaluation.batch import *
from support.jobs import *

batch = [job(key, len, frozenset("abcdefgh"[:size])) for size, key in enumerate("uvwxyz", 3)]
journal = Journal(Path("journal"), str, int)
for result in run_batch(batch, title="Counting", journal=journal, workers=1, in_order=True):
    print(result.key, result.value, result.resumed, flush=True)
    if result.key == sys.argv[1]:
        os.kill(os.getpid(), 9)
"""

    def start(last, seed):
        environment = os.environ | {"PYTHONPATH": f"{REPO}:{REPO / 'test'}", "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script, last]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    assert start("x", "1").returncode == -signal.SIGKILL
    again = start("", "2")
    # The caller was killed while it handled x, so x's files may be missing.
    assert again.stdout.splitlines() == [
        "u 3 True",
        "v 4 True",
        "w 5 True",
        "x 6 False",
        "y 7 False",
        "z 8 False",
    ]
    assert "Counting: 3 of 6 were done before" in again.stderr


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(journal):
    run(journal, a=11, b=12, c=13)
    whole = journal.path.read_bytes()
    for length in [5, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 4)]:
        journal.path.write_bytes(whole[:length])
        values, ran = run(journal, a=11, b=12, c=13)
        assert (values, len(ran)) == ([121, 144, 169], 3 - whole[:length].count(b'"}', 40))
        assert run(journal, a=11, b=12, c=13) == ([121, 144, 169], "")


def test_only_changed_and_new_jobs_run(journal):
    assert run(journal, a=1, b=2) == ([1, 4], "ab")
    assert run(journal, a=1, b=3, c=4) == ([1, 9, 16], "bc")
    assert run(journal, b=2) == ([4], "b")
    assert run(journal, a=1, c=4) == ([1, 16], "")


def test_an_entry_is_void_once_other_inputs_may_have_replaced_its_files(journal):
    run(journal, a=1)
    with closing(
        run_batch([job("a", jobs.square, 2)], title="Squaring", journal=journal)
    ) as results:
        assert next(results).value == 4
    assert run(journal, a=1) == ([1], "a")


def test_an_edited_file_runs_everything_again_but_a_cache_does_not(tmp_path):
    policy = tmp_path / "policy"
    (policy / "__pycache__").mkdir(parents=True)
    (policy / "main.py").write_text("speed = 1")
    journal = Journal(tmp_path / "journal", str, int, files=[policy])
    assert run(journal, a=1)[1] == "a"
    (policy / "__pycache__" / "main.pyc").touch()
    assert run(journal, a=1)[1] == ""
    (policy / "main.py").write_text("speed = 2")
    assert run(journal, a=1)[1] == "a"


def test_failures_and_values_that_no_longer_decode_run_again(journal, tmp_path):
    faulty = job("a", jobs.leave_a_daemon, tmp_path / "processes", jobs.divide)
    for _ in range(2):
        assert [
            type(result) for result in run_batch([faulty], title="Trying", journal=journal)
        ] == [Failed]
    assert len(noted(tmp_path / "processes")) == 4
    run(journal, b=2)
    assert run(Journal(journal.path, str, lambda name: (tmp_path / name).read_text()), b=2) == (
        [4],
        "b",
    )


def test_a_journal_that_cannot_be_used_is_refused_and_nothing_is_lost(journal, tmp_path):
    with closing(run_batch([job("a", int)], title="Trying", journal=journal)) as results:
        next(results)
        with pytest.raises(InputError, match="another command is using it"):
            run(journal, a=1)

    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    at = partial(Journal, encode=str, decode=int)
    with pytest.raises(InputError, match=r"notes\.txt: exists and is no journal"):
        run(at(notes), a=1)
    with pytest.raises(InputError, match="journal: cannot be written"):
        run(at(notes / "journal"), a=1)
    with pytest.raises(InputError, match=r"gone\.py: cannot be read"):
        run(at(journal.path, files=[tmp_path / "gone.py"]), a=1)
    assert notes.read_text() == "mine"
