"""A small competition in a secret arena, from the first run to the site, by the commands."""

import json
import re
from itertools import chain

from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.world.generation.arena_files import arena_files, write_files
from icuas26_evaluation.world.generation.generator import generate_arena
from support.commands import icuas26_eval, sync_script
from support.flights import Flight
from support.missions import BAG_EPOCH, mission, write_bag_of
from support.pages import everything_in, page_data, page_words, secrets_in

SEED = 730918254
TEAMS = "Aeras", "Borea", "Cirrus", "Dormant"
PLAN = """
teams: [Aeras, Borea, Cirrus, Dormant]
scenarios:
  - {{world: {world}, num_robots: 1, runs: 2, closed: true}}
  - {{world: {world}, num_robots: 1, runs: 1, closed: true, comm_range: 5}}
"""


def command(*words):
    result = icuas26_eval(*words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def order_in(folder):
    standings = json.loads(command("rank", folder, "--json"))
    return [(standing["team"], standing["rank"]) for standing in standings["overall"]]


def test_a_competition_from_the_first_run_to_the_published_results(tmp_path):
    package, results, site = tmp_path / "package", tmp_path / "results", tmp_path / "site"
    write_files(
        arena_files(generate_arena(SEED), f"pillars_{SEED}", package / "worlds", package),
        overwrite=False,
    )
    arena = {"world": f"pillars_{SEED}", "competition_dir": str(package)}
    parked = Flight(team_name="Dormant", **arena)
    parked.wait(3.0)
    flights = {
        "aeras": mission("Aeras", 12.0, noise=1, finds=3, **arena),
        "aeras_short_range": mission("Aeras", 6.0, noise=2, comm_range=5.0, **arena),
        "borea": mission("Borea", 11.0, noise=3, finds=2, **arena),
        "borea_as_aeras": mission("Aeras", 7.0, noise=4, finds=2, comm_range=5.0, **arena),
        "borea_stopped": mission("Borea", 9.0, noise=5, finds=2, ending="aloft", **arena),
        "cirrus": mission("Cirrus", 10.0, noise=6, finds=5, **arena),
        "cirrus_false_crash": mission("Cirrus", 8.0, noise=7, ending="crash", **arena),
        "dormant": parked,
    }
    logs = {
        name: flight.write_logs(
            results, name, BAG_EPOCH if name == "aeras" else "2026-06-15T10:00:00+00:00"
        ).with_suffix(".json")
        for name, flight in flights.items()
    }
    world = parked.world

    # A bag adds no run, a parked swarm has no place, and a stopped run awaits the jury.
    bag = write_bag_of(flights["aeras"], tmp_path / "bag")
    settings = "--competition", package, "--world", arena["world"], "--set", "team_name=Aeras"
    command("judge", bag, *settings, "--out", results / "from_bag")
    assert order_in(results) == [("Aeras", 1), ("Cirrus", 2), ("Borea", 3), ("Dormant", None)]
    assert "provisional" in command("publish", results, "--out", site)
    assert "Provisional" in page_words(site / "index.html")
    assert len(list(site.glob("teams/Aeras-*/run-*"))) == 3

    # The jury strikes a false crash, adds a missed one, and rules on three runs.
    struck, added = (logs[name].with_suffix(".txt") for name in ("cirrus_false_crash", "cirrus"))
    struck.write_text(
        "".join(line for line in struck.read_text().splitlines(True) if "crashed" not in line)
    )
    added.write_text(added.read_text() + "5.00: UAVs ['cf_1'] have collided with an obstacle.\n")
    assert sync_script(struck, added).returncode == 0
    command("rule", logs["borea_stopped"], "annul", "--reason", "The hall lost power.")
    command(
        "rule", logs["borea_as_aeras"], "--team", "Borea", "--reason", "The name was left over."
    )
    command("rule", logs["aeras"], "--deduct", "2", "--reason", "Late to the start.")
    command("rule", logs["borea"], "void", "--reason", "A person entered the arena.")
    command("rule", logs["borea"], "--withdraw", "1", "--reason", "That was after the landing.")
    command("rule", logs["cirrus_false_crash"], "valid", "--reason", "The video shows a landing.")
    final = order_in(results)
    assert final == [("Borea", 1), ("Aeras", 2), ("Cirrus", 3), ("Dormant", None)]

    # Judged under another rule, the run keeps its added crash, and the what-if changes no place.
    command(
        "judge",
        logs["cirrus"].with_suffix(".mcap"),
        "--set",
        "min_battery=10",
        "--out",
        results / "what_if",
    )
    (what_if,) = (results / "what_if").glob("*.json")
    assert load_run(what_if).verdict.status == "void"
    assert order_in(results) == final
    assert "What-if. This flight was judged again with min_battery 10 in place of 20" in page_words(
        what_if.with_suffix(".html")
    )

    # Cirrus and Dormant never flew the short range. Closing both scenarios settles that.
    assert "provisional" in command("publish", results, "--out", site)
    (results / "contest.yaml").write_text(PLAN.format(world=arena["world"]))
    final = order_in(results)
    command("publish", results, "--out", site)
    assert "Provisional" not in page_words(site / "index.html")
    assert re.findall("|".join(TEAMS), page_words(site / "index.html")) == [
        team for team, _ in final
    ]
    reports = {team: sorted(site.glob(f"teams/{team}-*/run-*.html")) for team in TEAMS}
    assert {team: len(files) for team, files in reports.items()} == {
        "Aeras": 2,
        "Borea": 3,
        "Cirrus": 2,
        "Dormant": 1,
    }
    told = {team: " ".join(map(page_words, files)) for team, files in reports.items()}
    assert re.search("Late to the start.", told["Aeras"])
    assert re.search("Annulled .* The hall lost power.", told["Borea"])
    assert "That was after the landing." in told["Borea"]
    assert re.search(
        "The video shows a landing. The machine.s own verdict was .void.", told["Cirrus"]
    )

    # Nothing that was published holds a secret or another team's run.
    runs = [load_run(file) for file in chain(logs.values(), [what_if])]
    hashes = {
        file.sha256[:8]
        for run in runs
        for file in (run.header.recording, *run.header.world_files.values())
    }
    files = [path for path in site.rglob("*") if path.is_file()]
    assert len(files) == 2 + len(TEAMS) + 8
    for path in files:
        text = everything_in(path)[0] + str(path.relative_to(site))
        others = [] if path.name == "index.html" else set(TEAMS) - {path.parent.name[:-25]}
        forbidden = [str(SEED), "from GT", "log_", str(tmp_path), *hashes, *others]
        assert ([banned for banned in forbidden if banned in text], secrets_in(path, world)) == (
            [],
            [],
        ), path
    for team, pages in reports.items():
        own = {run.summary.duration for run in runs if run.header.team == team}
        assert {page_data(report)["duration"] for report in pages} == own

    # The same search does find the secrets in the jury's copy.
    command("rank", results, "--reveal")
    jurys = logs["dormant"].with_suffix(".html")
    assert len(secrets_in(jurys, world)) >= len(world.markers) + len(world.pads)
    assert str(SEED) in everything_in(jurys)[0]
