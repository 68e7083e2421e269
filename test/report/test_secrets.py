import re
from dataclasses import replace

import numpy as np
import pytest

from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.record.header import SettingChange
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.run.secrecy import public_changes, without_seed
from icuas26_evaluation.report.run.silhouette import without_shelves
from icuas26_evaluation.report.writing import write_report
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.world.generation.arena_files import arena_files, write_files
from icuas26_evaluation.world.generation.generator import generate_arena
from support.flights import FLOOR, WALL, Flight, airborne, demo_flight, yard
from support.pages import everything_in, floats, page_data, report_of, secrets_in
from support.paths import REAL_DATA, needs_real_data
from support.shapes import voxels_of


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """With reports of markers, and a landing on the very centre of a pad."""
    flight = demo_flight()
    return flight.world, flight.write_logs(tmp_path_factory.mktemp("demo")).with_suffix(".json")


def test_only_the_jurys_copy_has_the_markers_the_pads_and_the_errors(demo, tmp_path):
    world, log = demo
    public, jurys = (
        write_report(log, tmp_path / "a.html").path,
        write_report(log, tmp_path / "b.html", reveal=True).path,
    )
    assert secrets_in(public, world) == []
    assert len(secrets_in(jurys, world)) >= len(world.markers) + 2 * len(world.pads)
    run, told, revealed = load_run(log), everything_in(public)[0], everything_in(jurys)[0]
    secrets = [f"GT: {event.distance:.3f}" for event in run.events if event.distance]
    secrets += [
        "off by 0.",
        "ground truth 0.",
        log.stem,
        *(file.sha256 for file in run.header.world_files.values()),
    ]
    assert [secret for secret in secrets if secret in told or secret not in revealed] == []


def test_a_uav_is_held_well_before_its_pad_and_the_others_fly_on(demo, tmp_path):
    world, log = demo
    public, jurys = (
        page_data(write_report(log, tmp_path / "a.html", reveal=reveal).path)
        for reveal in (False, True)
    )
    shown, true = (
        floats(page["replay"]["positions"]).reshape(-1, 7, 3) for page in (public, jurys)
    )
    (pad,) = (pad for pad in world.pads if pad.marker_id == 18)
    assert np.linalg.norm(shown[:, 4, :2] - pad.square.centre, axis=1).min() > 1
    assert np.array_equal(np.delete(shown, 4, axis=1), np.delete(true, 4, axis=1))
    assert np.array_equal(shown[-50:], true[-50:])
    assert [interval["uav"] for interval in public["replay"]["hidden"]] == ["cf_5"]


def test_hand_corrections_and_remarks_on_the_world_give_nothing_away(tmp_path):
    flight = airborne(world="pillars_1")
    flight.world = replace(flight.world, notes=("Marker 9 at 1.8, 5.715 is inside a pillar.",))
    first, second, third = [marker_id for marker_id in flight.world.markers if marker_id <= 10][:3]
    for marker_id in (first, second):
        flight.report(marker_id, flight.world.markers[marker_id])
    flight.report(third, (*flight.world.markers[third][:2], float("nan")))
    flight.wait(0.4)
    text = flight.write_logs(tmp_path)
    lines = [
        line.replace("GT: 0.000", "GT: 0.123")
        for line in text.read_text().splitlines()
        if f"ID {first} " not in line
    ]
    added = f"2.50: Target marker ID {third} found at {list(flight.world.markers[third])}. "
    added += "Distance from GT: 0.456."
    text.write_text("\n".join([*lines, added]))
    sync(text)
    assert len(load_run(text.with_suffix(".json")).rulings) == 3
    report = write_report(text.with_suffix(".json")).path
    assert secrets_in(report, flight.world) == []
    assert not re.search(rf"GT|5\.715|{flight.world.markers[third][0]}, ", everything_in(report)[0])


@pytest.mark.slow
def test_a_page_is_the_same_wherever_the_markers_and_pads_are(tmp_path):
    """Two arenas that differ in their secrets alone, and one flight."""
    arena, pages = generate_arena(7), []
    shifted = {
        marker_id: replace(marker, position=(*marker.position[:2], marker.position[2] + 0.4))
        for marker_id, marker in arena.markers.items()
    }
    for seed, variant in ((123456789, arena), (987654321, replace(arena, markers=shifted))):
        name, package = f"pillars_{seed}", tmp_path / str(seed)
        write_files(arena_files(variant, name, package / "worlds", package), overwrite=False)
        flight = airborne(2, world=name, competition_dir=str(package))
        flight.fly(cf_1=(1.4, 1.4, 2.0), cf_2=(-1.4, -1.4, 2.5))
        report = report_of(flight, package / "results")
        assert str(seed) not in everything_in(report)[0]
        pages.append(report.read_text().splitlines()[3:])
    assert pages[0] == pages[1]


def test_a_seed_leaves_a_name_and_nothing_else_does():
    names = [
        "pillars_7",
        "pillars_18",
        "generated_42",
        "final_seed_9",
        "pillars_1",
        "icuas26_1",
        "city_1_small",
    ]
    assert list(map(without_seed, names)) == [
        "pillars",
        "pillars",
        "generated",
        "final_seed",
        *names[4:],
    ]


def test_shelves_go_and_walls_and_roofs_stay():
    hall = [(-8, 4, 0, -7.8, 8, 2), (-4.2, 4, 0, -4, 8, 2), (-8, 4, 2, -4, 8, 2.2)]
    shelves = [(3.7, 0, 1.4, 4, 0.3, 1.5), (-6, 6, 2.5, -5.7, 6.3, 2.6), (0, 0, 1, 0.3, 0.3, 1.1)]
    drawn = []
    for solids in ([FLOOR, WALL, *hall], [FLOOR, WALL, *hall, *shelves]):
        scenery = Scenery.of(replace(yard(), voxels=voxels_of(solids)), Flight().settings)
        drawn.append(without_shelves(scenery.boxes, scenery.site))
    assert drawn[0].tolist() == drawn[1].tolist()
    assert drawn[0][:, [0, 1, 3, 4, 5]] == pytest.approx(
        np.array([(-8, 4, -4, 8, 2.2), (4, -2, 4.5, 2, 3)])
    )


@needs_real_data
def test_the_competitions_own_world_stays_secret(tmp_path):
    flight = airborne(world="icuas26_1", competition_dir=str(REAL_DATA / "competition"))
    report = report_of(flight, tmp_path)
    assert secrets_in(report, flight.world) == []
    assert len(page_data(report)["replay"]["boxes"]) > 500
    assert len(secrets_in(report_of(flight, tmp_path, reveal=True), flight.world)) >= 28 + 2 * 9


def on_a_pad(**settings):
    flight = Flight(2, world="pillars_1", **settings)
    pad = next(pad for pad in flight.world.pads if pad.marker_id == 18)
    flight.at |= {"cf_1": (*pad.square.centre, pad.height + 0.02), "AGV": (0.0, 0.0, 3.3)}
    return flight


def lists_with_a_length(log, **options):
    return {
        name
        for name, moments in page_data(write_report(log, **options).path)["lists"].items()
        for moment in moments
        for finding in moment["findings"]
        if "cf_1" in finding.get("link", ()) and "measured" in finding
    }


@pytest.mark.parametrize("recorded", [True, False])
def test_no_length_of_a_link_locates_a_uav_on_a_pad(tmp_path, recorded):
    """The other end's place is public, so a few lengths would give the pad's."""
    flight = on_a_pad(comm_range=12.0)
    x, y, z = flight.at["cf_1"]
    for length in (11.9, 9.0, 12.4, 12.9, 9.0):  # it holds, breaks, grows and holds again
        flight.at["cf_2"] = (x, y, z - 0.02 + length)
        flight.wait(3)
    log = flight.write_logs(tmp_path).with_suffix(".json")
    if not recorded:
        log.with_suffix(".mcap").unlink()

    assert lists_with_a_length(log, reveal=True) == {"event", "close"}
    assert lists_with_a_length(log) == set()


def test_a_uav_is_still_hidden_at_the_last_tick(tmp_path):
    flight = on_a_pad(comm_range=12.0)
    x, y, z = flight.at["cf_1"]
    flight.at["cf_2"] = (x, y, z + 9)
    flight.wait(3)
    flight.pause_machine(0.003)  # the replay rounds the times from here on down
    flight.at["cf_2"] = (x, y, z + 12.4)
    while not any(code.startswith("C") for code in flight.codes):
        flight.emit()
    log = flight.write_logs(tmp_path).with_suffix(".json")
    assert lists_with_a_length(log, reveal=True) >= {"event"}
    assert lists_with_a_length(log) == set()


@pytest.mark.parametrize("corrected", [r"\g<0>", "", r"\1 (0.10 m from cf_2)"])
def test_no_proximity_warning_locates_a_uav_over_a_pad(tmp_path, corrected):
    flight = on_a_pad(mode="hardware")
    x, y, z = flight.at["cf_1"]
    flight.fly(1, cf_1=(x, y, z + 0.5))
    flight.at["cf_2"] = (x + 2, y, z + 2)
    flight.wait(2)
    flight.fly(2, cf_2=(x, y, z + 2))
    log = flight.write_logs(tmp_path).with_suffix(".json")
    text_log = log.with_suffix(".txt")
    text_log.write_text(re.sub(r"(.*Proximity warning).*", corrected, text_log.read_text()))
    sync(text_log)

    def shows_it(**options):
        report = write_report(log, **options).path
        return "Proximity warning" in report.read_text() + str(page_data(report))

    assert (shows_it(reveal=True), shows_it()) == (True, False)


def test_a_what_if_names_a_change_of_the_world_without_its_values():
    changes = (SettingChange("comm_range", 6.0, 3.0), SettingChange("world", "seed_1", "seed_2"))
    assert public_changes(changes) == ("comm_range 3 in place of 6", "a change of world")
