"""A JSON log that could not be written to its end never passes for the whole run."""

import resource
from contextlib import contextmanager
from dataclasses import replace

import pytest

from icuas26_evaluation import InputError, load_run
from icuas26_evaluation.judging.run_files import RunFiles
from support.flights import airborne


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def home_and_then_crashed(tmp_path):
    """The files were last written while the run was still valid."""
    flight = airborne()
    flight.land()
    output = RunFiles(
        flight.run.header,
        replace(flight.settings, results_dir=str(tmp_path)),
        flight.files,
        flight.logger,
    )
    output.add(None, flight.logger.events)
    output.save(json_too=True)
    assert load_run(output.paths["JSON log"]).verdict.valid
    told = len(flight.logger.events)
    flight.climb(3.0)
    flight.drop()
    flight.wait(1)
    output.add(None, flight.logger.events[told:])
    return output


@pytest.mark.parametrize("room", [1.0, 0.5])
def test_a_stale_log_is_marked_or_set_aside_and_mended_when_there_is_room(
    home_and_then_crashed, room
):
    path = home_and_then_crashed.paths["JSON log"]
    with files_up_to(int(path.stat().st_size * room)):
        assert home_and_then_crashed.save(json_too=True)
    if room == 1:
        assert "could not be written" in load_run(path).verdict.unseen[0].message
    assert [load_run(file).verdict.status for file in path.parent.glob("*.json")] == ["review"] * (
        room == 1
    )

    home_and_then_crashed.close()
    assert [load_run(file).verdict.status for file in path.parent.glob("log_*.json*")] == ["void"]


def test_a_disk_that_stays_full_is_an_error(home_and_then_crashed, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    path = home_and_then_crashed.paths["JSON log"]
    with files_up_to(path.stat().st_size), pytest.raises(InputError, match="incomplete"):
        home_and_then_crashed.close()
    assert load_run(path).verdict.status == "review"
