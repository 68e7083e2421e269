import pytest

from icuas26_evaluation.cli.main import main
from support.browser import NO_WEBGL, PHONE
from support.missions import mission
from support.pages import page_words


def publish(capsys, folder, site):
    return main(["publish", str(folder), "--out", str(site)]), capsys.readouterr().err


def test_any_name_gets_a_folder_of_its_own_inside_the_site(tmp_path, capsys):
    teams = [
        "a_b",
        "A/B",
        "../a b",
        "<img src=x>",
        "\N{GREEK CAPITAL LETTER OMEGA}mega",
        "...",
        "\udcff",
    ]
    for number, team in enumerate(teams):
        mission(team, 1.0 + number, record=False).write_logs(
            tmp_path / "results" / str(number), str(number)
        )
    assert publish(capsys, tmp_path / "results", tmp_path / "site")[0] == 0
    folders = {each.name: each for each in (tmp_path / "site/teams").iterdir()}
    assert len({name.casefold() for name in folders}) == len(teams)
    assert "a_b" in page_words(folders["a_b"] / "index.html")
    assert all(
        sorted(path.name for path in each.iterdir()) == ["index.html", "run-1.html"]
        for each in folders.values()
    )
    assert not any(
        "<img" in page.read_text().partition("<script")[0]
        for page in (tmp_path / "site").rglob("*.html")
    )


def test_publishing_again_removes_only_our_own_stale_pages(log, tmp_path, capsys):
    site = tmp_path / "site"
    publish(capsys, log.parent, site)
    (old,) = (site / "teams").iterdir()
    (old / "notes.html").write_text("mine")
    (site / "CNAME").write_text("mine")
    assert main(["rule", str(log), "--team", "Right", "--reason", "a slip"]) == 0
    assert publish(capsys, log.parent, site) == (0, "")
    left = {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file()}
    assert left == {
        "CNAME",
        "index.html",
        f"teams/{old.name}/notes.html",
        "teams/Right/index.html",
        "teams/Right/run-1.html",
    }


@pytest.mark.parametrize(
    "place", ["the logs", "above the logs", "a jury's copy", "another index", "a file"]
)
def test_a_site_that_holds_other_things_is_refused_and_nothing_is_written(
    place, log, tmp_path, capsys
):
    site = {"the logs": log.parent, "above the logs": tmp_path}.get(place, tmp_path / "site")
    if place == "a jury's copy":
        main(["report", str(log), "--reveal", "--out", str(site / "jury.html")])
    elif place == "another index":
        site.mkdir()
        (site / "index.html").write_text("mine")
    elif place == "a file":
        site.write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    status, error = publish(capsys, log.parent, site)
    assert (status, str(site) in error, error.count("\n")) == (2, True, 1)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_reader_gets_from_the_leaderboard_to_a_report_and_back(log, tmp_path, visit, capsys):
    publish(capsys, log.parent, tmp_path / "site")
    page = visit(tmp_path / "site/index.html", viewport=PHONE, before=NO_WEBGL)
    for link in ("tbody a", ".runs a", "#leaderboard"):
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        with page.expect_navigation():
            page.click(link)
    assert page.url == (tmp_path / "site/index.html").as_uri()


@pytest.mark.slow
def test_a_phone_shows_every_scenario_without_scrolling_sideways(tmp_path, visit, capsys):
    for reach in (4, 6, 70):
        mission("A team with quite a long name", comm_range=reach, record=False).write_logs(
            tmp_path / "results", str(reach)
        )
    publish(capsys, tmp_path / "results", tmp_path / "site")
    page = visit(tmp_path / "site/index.html", viewport=PHONE)
    boxes = [each.bounding_box() for each in page.locator("#overall td.part").all()]
    assert [each["x"] + each["width"] <= PHONE["width"] for each in boxes] == [True] * 3
