import pytest

from icuas26_evaluation.nodes.safety.recall import RecallState
from icuas26_evaluation.nodes.safety.recall_files import RecallFiles
from icuas26_evaluation.settings import Settings

RAISED = RecallState(low=("cf_2",), by_officer=True, answered_runs=("a",))


def files_in(folder, said, domain="0"):
    return RecallFiles(Settings(num_robots=2, results_dir=str(folder)), domain, said.append)


def test_the_state_comes_back_on_its_own_domain_only(tmp_path):
    files_in(tmp_path, []).store(RAISED)
    assert files_in(tmp_path, []).changed_state() == RAISED
    assert files_in(tmp_path, [], domain="7").changed_state() is None


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"low": 3}'])
def test_a_damaged_state_counts_every_battery_as_low(tmp_path, damage):
    files_in(tmp_path, []).store(RAISED)
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(damage)
    assert files_in(tmp_path, []).changed_state() == RecallState(low=("cf_1", "cf_2"))


def test_a_folder_that_cannot_be_written_is_said_once_and_tried_again(tmp_path):
    said = []
    (tmp_path / "results").touch()
    files = files_in(tmp_path / "results", said)
    files.store(RAISED)
    files.log("Raised.")
    assert [line.split()[0] for line in said] == ["Cannot", "Raised."]
    (tmp_path / "results").unlink()
    files.store(RAISED)
    assert files_in(tmp_path / "results", []).changed_state() == RAISED
