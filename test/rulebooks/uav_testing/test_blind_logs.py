"""Logs that do not show the whole flight."""

import struct

import numpy as np
import pytest

FAR, NEAR, INSIDE_THE_BEND = (
    (4, 4, 15, -20, 14, 0, 0),
    (4, 4, 15, 2.5, 12, 0, 0),
    (2, 2, 15, 0, 30, 0, 0),
)
# Seconds, x, y, z: it waits, climbs, swerves around y = 30, lands and waits.
FLIGHT = [
    (0, 0, 0, 0),
    (5, 0, 0, 0),
    (10, 0, 0, 10),
    (30, 0, 20, 10),
    (40, 8, 30, 10),
    (50, 0, 40, 10),
]
FLIGHT += [(60, 0, 50, 10), (65, 0, 50, 0), (70, 0, 50, 0)]
CAUSES = {
    "xy_valid": "xy_valid is false",
    "z_valid": "z_valid is false",
    "nan": "not a usable",
    "gone": "nothing was",
}


def message(kind, body):
    return struct.pack("<H", len(body)) + kind + body


@pytest.fixture
def log(files):
    def write(fault, start, end, flight=FLIGHT, name="run.ulg"):
        fields = b"uint64_t timestamp;float x;float y;float z;bool xy_valid;bool z_valid;"
        data = (
            b"ULog\x01\x12\x35\x01" + bytes(8) + message(b"F", b"vehicle_local_position:" + fields)
        )
        data += message(b"A", bytes(3) + b"vehicle_local_position")
        times, *axes = np.transpose(flight)
        for tenth in range(701):
            x, y, z = (np.interp(tenth / 10, times, axis) for axis in axes)
            now = fault if start <= tenth / 10 <= end else None
            x, y = {"xy_valid": (0, 0), "nan": (np.nan, y)}.get(now, (x, y))
            sample = struct.pack(
                "<HQ3f??", 0, (tenth + 10) * 10**5, x, y, -z, now != "xy_valid", now != "z_valid"
            )
            data += b"" if now == "gone" else message(b"D", sample)
        return files.write(name, data)

    return write


def judged(cli, test, log):
    return cli.json("uav-testing", "judge", test, log)["runs"][0]


@pytest.mark.parametrize("fault", ["xy_valid", "z_valid", "nan"])
@pytest.mark.parametrize(("start", "end"), [(0, 70), (0, 20), (25, 70), (6, 64)])
def test_no_pass_without_a_position_for_the_whole_flight(cli, files, log, fault, start, end):
    assert CAUSES[fault] in cli.error(
        "uav-testing", "judge", files.test(FAR), log(fault, start, end)
    )


@pytest.mark.parametrize("fault", CAUSES)
def test_a_line_across_a_blind_spell_is_no_crash(cli, files, log, fault):
    message = cli.error("uav-testing", "judge", files.test(INSIDE_THE_BEND), log(fault, 30, 50))
    assert "no position from 29.9 to 50.1 s" in message
    assert CAUSES[fault] in message


def test_a_flight_that_was_lost_between_two_times_on_the_ground_is_no_pass(cli, files, log):
    assert "nothing was logged" in cli.error(
        "uav-testing", "judge", files.test(FAR), log("gone", 4, 66)
    )


def test_a_failure_that_was_seen_stands(cli, files, log):
    run = judged(cli, files.test(NEAR), log("xy_valid", 26, 70))
    assert (run["min_distance"], run["verdict"]) == (0.5, "soft fail")
    assert run["minutes"] == pytest.approx(70 / 60)
    assert "xy_valid is false" in run["notes"][-1]


@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize(("start", "end"), [(0, 4), (1, 4), (66, 70), (20, 21)])
def test_a_spell_on_the_ground_or_a_short_one_changes_nothing(cli, files, log, fault, start, end):
    run = judged(cli, files.test(FAR), log(fault, start, end))
    assert (run["min_distance"], run["verdict"]) == (pytest.approx(18, abs=0.05), "pass")


def test_a_position_that_never_moves_is_no_pass(cli, files, log):
    hover = log(None, 0, 0, [(0, 0, 0, 0), (10, 0.2, 0, 10)])
    assert "holds no flight" in cli.error("uav-testing", "judge", files.test(FAR), hover)


def test_a_suite_is_held_to_the_same(cli, files, log):
    files.test(FAR, name="tool/a.yaml")
    log("xy_valid", 25, 70, name="tool/a.ulg")
    assert "xy_valid" in cli.error("uav-testing", "suite", files.folder / "tool")


@pytest.mark.parametrize("start", [15, 21, 45, 64])
@pytest.mark.parametrize("bytes_lost", [0, 7])
def test_a_log_that_stops_in_the_air_is_no_pass(cli, files, log, start, bytes_lost):
    path = log("gone", start, 70)
    path.write_bytes(path.read_bytes()[: -bytes_lost or None])
    assert "flown to its end" in cli.error("uav-testing", "judge", files.test(FAR), path)


def test_a_failure_in_an_unfinished_log_stands(cli, files, log):
    run = judged(cli, files.test(NEAR), log("gone", 30, 70))
    assert run["verdict"] == "soft fail"
    assert "of a part only" in run["notes"][0]


@pytest.mark.parametrize(
    ("finished", "reached", "items", "landed_at", "passes"),
    [
        (True, 2, 3, 66, True),
        (False, -1, 0, 66, True),  # flown with no mission
        (False, 1, 3, 66, False),  # aborted
        (True, 1, 3, 66, False),  # aborted by an order to land
        (True, 2, 3, None, False),  # still on its way home
        (True, 2, 3, 90, False),  # the positions stop early
    ],
)
def test_px4_says_whether_the_mission_ended(
    cli, files, log, finished, reached, items, landed_at, passes
):
    path = log(None, 0, 0)
    result = b"mission_result:uint64_t timestamp;int32_t seq_reached;uint16_t seq_total;"
    formats = message(b"F", result + b"bool finished;")
    formats += message(b"F", b"vehicle_land_detected:uint64_t timestamp;bool landed;")
    data = message(b"A", b"\0\1\0mission_result") + message(b"A", b"\0\2\0vehicle_land_detected")
    data += message(b"D", struct.pack("<HQiH?", 1, 60 * 10**6, reached, items, finished))
    data += message(b"D", struct.pack("<HQ?", 2, 6 * 10**6, False))
    if landed_at:
        data += message(b"D", struct.pack("<HQ?", 2, landed_at * 10**6, True))
    path.write_bytes(path.read_bytes()[:16] + formats + path.read_bytes()[16:] + data)
    if passes:
        assert judged(cli, files.test(FAR), path)["verdict"] == "pass"
    else:
        assert "flown to its end" in cli.error("uav-testing", "judge", files.test(FAR), path)
