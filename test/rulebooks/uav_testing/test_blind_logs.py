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


@pytest.fixture
def log(files):
    def write(fault, start, end, flight=FLIGHT, name="run.ulg"):
        def message(kind, body):
            return struct.pack("<H", len(body)) + kind + body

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
