import re
from math import exp
from urllib.parse import unquote

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.ranking.standings import rank_folder
from icuas26_evaluation.record.json_log import load_run
from support.browser import NO_WEBGL, PHONE
from support.missions import later, mission
from support.pages import page_words

TEAMS = ["Aeras", "Borea"]


def publish(capsys, folder, site, *words):
    return main(["publish", str(folder), "--out", str(site), *words]), capsys.readouterr().err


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
    folders = {folder.name: folder for folder in (tmp_path / "site/teams").glob("*-*")}
    assert len({name.casefold() for name in folders}) == len(teams)
    assert all(
        re.fullmatch(r"index run-[0-9a-f]{6}", " ".join(sorted(p.stem for p in folder.iterdir())))
        for folder in folders.values()
    )
    assert not any(
        "<img" in page.read_text().partition("<script")[0]
        for page in (tmp_path / "site").rglob("*.html")
    )


def test_publishing_again_removes_only_our_own_stale_pages(log, tmp_path, capsys):
    site = tmp_path / "site"
    publish(capsys, log.parent, site)
    (old,) = (site / "teams").glob("*-*")
    (old / "notes.html").write_text("mine")
    (site / "CNAME").write_text("mine")
    assert main(["rule", str(log), "--team", "Right", "--reason", "a slip"]) == 0
    assert publish(capsys, log.parent, site) == (0, "")
    (new,) = site.glob("teams/Right-*")
    left = {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file()}
    assert left == {
        "CNAME",
        "index.html",
        f"teams/{old.name}/notes.html",
        "teams/index.html",
        f"teams/{new.name}/index.html",
        f"teams/{new.name}/run-{load_run(log).header.run_name[-6:]}.html",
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
    publish(capsys, log.parent, tmp_path / "site", "--open")
    page = visit(tmp_path / "site/index.html", viewport=PHONE, before=NO_WEBGL)
    for link in ("tbody a", ".runs a", "#leaderboard"):
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        with page.expect_navigation():
            page.click(link)
    assert page.url == next(tmp_path.glob("site/teams/*/index.html")).as_uri()
    assert page.locator("#overall tbody tr").count() == 1


@pytest.mark.slow
def test_a_phone_shows_every_scenario_without_scrolling_sideways(tmp_path, visit, capsys):
    for reach in (4, 6, 70):
        mission("A team with quite a long name", comm_range=reach, record=False).write_logs(
            tmp_path / "results", str(reach)
        )
    publish(capsys, tmp_path / "results", tmp_path / "site")
    page = visit(tmp_path / "site/index.html", viewport=PHONE)
    boxes = [cell.bounding_box() for cell in page.locator("#overall td.part").all()]
    assert [box["x"] + box["width"] <= PHONE["width"] for box in boxes] == [True] * 3


@pytest.fixture
def contest(tmp_path):
    """Two teams whose reports of one target are 0.123 and 0.456 m off."""
    for number, (team, error) in enumerate([("Aeras", 0.123), ("Borea", 0.456)]):
        flight = mission(team, finds=0, ending="aloft", noise=number)
        x, y, z = flight.world.markers[2]
        flight.report(2, (x + error, y, z))
        flight.mission_done()
        flight.land()
        flight.write_logs(tmp_path / "results", team)
    return tmp_path / "results"


def links_in(page):
    found = re.findall(r'<a [^>]*href="([^"#]+)', page.read_text().partition("<script")[0])
    return [(page.parent / unquote(link)).resolve() for link in found]


def test_a_teams_folder_is_private_stays_the_same_and_needs_no_other(contest, tmp_path, command):
    site = tmp_path / "site"
    printed = command("publish", contest, "--out", site)
    folders = sorted(site.glob("teams/*-*"))
    assert [re.fullmatch(r"(\w+)-[0-9a-f]{24}", path.name)[1] for path in folders] == TEAMS
    for folder in folders:
        assert str(folder / "index.html") in printed
        others = [page for page in site.rglob("*.html") if page.parent != folder]
        assert not any(folder.name[-24:] in page.read_text() for page in others)
        links = {link for page in folder.iterdir() for link in links_in(page)}
        assert links == set(folder.iterdir())
    assert links_in(site / "index.html") == []

    command("publish", contest, "--out", tmp_path / "open", "--open")
    assert [link.parent.name for link in links_in(tmp_path / "open/index.html")] == [
        folder.name for folder in folders
    ]
    (contest / "rulings.jsonl").unlink()
    command("publish", contest, "--out", site)
    assert set(folders).isdisjoint(site.glob("teams/*"))


def test_no_figure_depends_on_a_targets_error_until_the_scenario_is_closed(
    contest, tmp_path, command
):
    def figures(*words):
        command("publish", contest, "--out", tmp_path / "site", *words)
        pages = tmp_path.glob("site/**/*.html")
        return {figure for page in pages for figure in re.findall(r"[\d.]+", page_words(page))}

    totals = {f"{place.total:.2f}" for place in rank_folder(contest).overall}
    target_points = {f"{8 * exp(-2 * error):.2f}" for error in (0.123, 0.456)}
    assert len(secret := totals | target_points) == 4
    assert figures().isdisjoint(secret)
    assert re.search("1 Aeras 2 Borea", page_words(tmp_path / "site/index.html"))
    assert figures("--open") >= secret
    command("plan", contest)
    assert figures().isdisjoint(secret)
    plan = contest / "contest.yaml"
    plan.write_text(plan.read_text().replace("closed: false", "closed: true"))
    assert figures() >= secret
    plan.write_text(plan.read_text().replace("scenarios:\n", "scenarios:\n  - world: pillars_1\n"))
    assert figures().isdisjoint(secret)


def test_rank_leaves_no_report_of_the_first_release(contest, command):
    old = b"<!doctype html>\n<!-- icuas26-eval report -->\n<p>True marker at 1, 2, 3"
    command("judge", next(contest.glob("*.mcap")), "--out", contest / "again")
    reports = [log.with_suffix(".html") for log in contest.rglob("*.json")]
    for report in (*reports, contest / "orphan.html"):
        report.write_bytes(old)
    command("rank", contest)
    assert [
        page for page in contest.rglob("*.html") if b"True marker at" in page.read_bytes()
    ] == []
    assert all("Verdict" in page_words(report) for report in reports)
    assert (contest / "orphan.html.secret").read_bytes() == old


def test_a_run_has_one_name_everywhere_whatever_happens_to_the_others(tmp_path, command):
    results, site = tmp_path / "results", tmp_path / "site"
    flight = mission("Aeras", 1.0, record=False)
    log = flight.write_logs(results, "late", later(3600)).with_suffix(".json")
    name = load_run(log).header.run_name
    command("publish", results, "--out", site)
    (report,) = site.glob("teams/*/run-*.html")

    other = mission("Aeras", 2.0, record=False).write_logs(results, "early", later(0))
    command("rule", other.with_suffix(".json"), "annul", "--reason", "a power cut")
    assert f"({name})" in command("rule", log, "void", "--reason", "a wrong UAV")
    assert f"{name}  {log.name}" in command("rank", results)
    command("publish", results, "--out", site)
    for page in (report, log.with_suffix(".html")):
        assert f"Aeras {name}" in page_words(page)
        assert "On the leaderboard: voided by the jury" in page_words(page)
    for page in (report.with_name("index.html"), results / "leaderboard.html"):
        assert f">{name}</a>" in page.read_text()
        assert "log_" not in page_words(page)
    assert name in (results / "leaderboard.csv").read_text()
    log.unlink()
    assert f"{name}  {log.name}" in command("rank", results)


def test_a_mark_keeps_its_figures_for_the_jurys_copy(tmp_path, command):
    for number, limit in enumerate((20.0, 20.0, 12.25)):
        flight = mission("Aeras", 1.0 + number, min_battery=limit, record=False)
        report = flight.write_logs(tmp_path, str(number)).with_suffix(".html")
    command("rank", tmp_path)
    assert "On the leaderboard: judged with other settings" in page_words(report)
    command("rank", tmp_path, "--reveal")
    assert "On the leaderboard: judged with min_battery 12.25" in page_words(report)


def test_no_two_scenarios_share_a_title(tmp_path, command):
    results = tmp_path / "results"
    results.mkdir()
    scenarios = "{world: pillars_7}, {world: pillars_8}, {world: a}, {world: a, min_battery: 5}"
    (results / "contest.yaml").write_text(f"teams: [Aeras]\nscenarios: [{scenarios}]")
    assert len({table.title for table in rank_folder(results).scenarios}) == 4
    command("publish", results, "--out", tmp_path / "site")
    titles = re.findall(r"Scenario \d: ([^<]+)</b>", (tmp_path / "site/index.html").read_text())
    assert [title.rpartition(", ")[2] for title in titles] == [
        "arena 1.",
        "arena 2.",
        "min_battery 20.",
        "min_battery 5.",
    ]
