import shutil

import pytest

from icuas26_evaluation.report.writing import write_report
from support.browser import CHROMIUM, chromium, open_page
from support.flights import eventful_flight


@pytest.fixture(scope="session")
def eventful_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eventful")
    write_report(
        eventful_flight(team_name="<script>alert(1)</script>")
        .write_logs(folder)
        .with_suffix(".json")
    )
    return folder


@pytest.fixture
def log(eventful_folder, tmp_path):
    """A JSON log of its own for each test, with its text log, recording and report beside it."""
    return next(shutil.copytree(eventful_folder, tmp_path / "run").glob("*.json"))


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if the page ever had an error or made a request."""
    pages = []

    def visit(path, **options):
        pages.append(open_page(browser, path, **options))
        return pages[-1]

    yield visit
    for page in pages:
        page.close()
    assert [problem for page in pages for problem in page.problems] == []
