import shutil

import pytest

from support.flights import eventful_flight


@pytest.fixture(scope="session")
def pristine_run(tmp_path_factory):
    return eventful_flight(team_name="Aeras").write_logs(tmp_path_factory.mktemp("run"))


@pytest.fixture
def text_log(pristine_run, tmp_path):
    """A run's text log, with its JSON log and recording beside it, for the test to spoil."""
    return shutil.copytree(pristine_run.parent, tmp_path / "run") / pristine_run.name
