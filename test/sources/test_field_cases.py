"""Files as people have them, each with its model-labelled right result."""

import json

import pytest

from support.commands import icuas26_eval
from support.paths import REAL_DATA, needs_real_data

FOLDER = REAL_DATA / "field_cases"
CASES = json.loads((FOLDER / "cases.json").read_text()) if FOLDER.is_dir() else {}
OF_FILES = list(CASES)[4:]  # the first four are of landings and falls


@needs_real_data
@pytest.mark.slow
@pytest.mark.parametrize("name", OF_FILES)
def test_it_is_judged_rightly_or_refused_with_the_remedy(name, tmp_path):
    case = CASES[name]
    result = icuas26_eval(*case["args"], "--out", tmp_path, cwd=FOLDER / name)
    if result.returncode == 2 and "or_refusal_naming" in case:
        assert all(words in result.stderr for words in case["or_refusal_naming"]), result.stderr
        return
    assert result.returncode == 0, result.stderr
    (path,) = tmp_path.glob("*.json")
    log = json.loads(path.read_text())
    codes = {event["code"] for event in log["events"]}
    assert log["verdict"]["status"] in case["status"]
    assert codes >= set(case["present"])
    assert codes.isdisjoint(case["absent"])
