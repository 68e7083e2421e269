"""The manual: its links, its length, its generated parts, and its commands that need no ROS."""

import argparse
import re
import runpy
import shlex
from dataclasses import fields

import pytest

from icuas26_evaluation import Header, Summary, Verdict
from icuas26_evaluation.cli.main import add_command
from icuas26_evaluation.practice.interface import Briefing, Observation, UavObservation
from support.demo import demo_flight
from support.manual import DOCS, NEEDS, PAGES, blocks, follow, prose, shows, steps
from support.missions import write_bag_of
from support.paths import REPO
from support.uav_files import Files

MOST_WORDS = 27_000
OVER_ROS = {"team.md", "pilot.md"}
"""test/ros/test_manual.py follows these."""


def name_of(page):
    return str(page.relative_to(REPO))


def links(page):
    """Each as the file that it leads to, and the anchor or nothing."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, REPO / "CHANGELOG.md"], ids=name_of)
def test_links_and_anchors_lead_somewhere(page):
    assert [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert {target for target, _ in links(index)} == set(DOCS.rglob("*.md")) - {index}


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= MOST_WORDS


def test_the_generated_reference_is_current():
    current = runpy.run_path(str(REPO / "scripts/generate_reference.py"))["current"]
    for page in (DOCS / "reference").glob("*.md"):
        assert page.read_text() == current(page.read_text()), "run scripts/generate_reference.py"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("formats.md", [key.name for part in (Header, Summary, Verdict) for key in fields(part)]),
        ("python.md", [key.name for key in fields(Briefing)]),
        ("python.md", Observation._fields + UavObservation._fields),
    ],
)
def test_the_reference_names_every_field(page, names):
    text = (DOCS / "reference" / page).read_text()
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_a_block_that_is_not_run_says_why_and_its_options_exist():
    for block in (block for page in PAGES for block in blocks(page) if block.tags):
        ((tag, value),) = block.tags.items()
        assert tag in ("file", "needs", "tested-by")
        assert tag != "needs" or value in NEEDS
        assert tag != "tested-by" or (REPO / value).is_file()
        for step in block.steps:
            if step.command.startswith("icuas26-eval"):
                _, name, *words = shlex.split(step.command, comments=True)
                add_command(name, parser := argparse.ArgumentParser())
                parser.parse_args(words)


def test_shown_output_may_differ_only_in_its_numbers():
    output = "Run 3f9a2c\n[X2] 1.50: a crash\nVerdict: VOID\n"
    assert shows(output, ["Run 000abc", "...", "[X2] 22.4: ...", "Verdict:  VOID"])
    assert not shows(output, ["Verdict: VALID"])
    assert not shows(output, ["[X1] 1.50: a crash"])
    assert not shows(output, ["Verdict: VOID", "Run 3f9a2c"])


@pytest.fixture(scope="module")
def demo():
    return demo_flight()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if steps(page) and page.name not in OVER_ROS], ids=name_of
)
def test_a_reader_can_follow_the_page(page, tmp_path, demo):
    """The reader brings what the page names: the demo's runs, a bag, or a mission."""
    text = page.read_text()
    if "log_demo" in text or "scripts/demo.sh" in text:
        demo.write_logs(tmp_path / "results", "first")
    if "_run2.json" in text:
        demo.write_logs(tmp_path / "results", "second")
    if "my_bag" in text:
        write_bag_of(demo, tmp_path / "my_bag")
    if "mission2.plan" in text:
        Files(tmp_path).plan((0, 0), (0, 50), name="mission2.plan")
    assert "Traceback" not in follow(page, tmp_path)
