import re

import pytest

from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.settings.layers import VARIABLES
from icuas26_evaluation.settings.schema import PARAMETERS
from support.paths import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]


def rows_of(page):
    lines = (REPO / "docs" / page).read_text().splitlines()
    rows = [line.split("|")[1:-1] for line in lines if line.startswith("| ")]
    return [[cell.strip(" `") for cell in row] for row in rows]


def test_the_settings_page_follows_the_table():
    rows = {row[0]: row[1:] for row in rows_of("settings.md")}
    assert rows.keys() == {"Variable", "Name", *VARIABLES, *PARAMETERS}
    assert {variable: rows[variable][0] for variable in VARIABLES} == VARIABLES
    for name, parameter in PARAMETERS.items():
        default, allowed, meaning = rows[name]
        assert parameter.default == parameter.parse("" if default == "unset" else default)
        assert meaning == parameter.description
        if parameter.high:
            assert f"{parameter.low:g} to {parameter.high:g}" in allowed
        else:
            assert ", ".join(parameter.choices) in allowed


def test_the_events_page_follows_the_table():
    assert rows_of("events.md")[1:] == [
        [kind.code, kind.type, kind.template, "`, `".join(kind.json_keys)] for kind in Kind
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
