import struct

import pytest

from icuas26_evaluation.sources.ros import wire
from support import bags

POSITION = (1.5, -2.25, 1e30)


@pytest.mark.parametrize("little_endian", [True, False])
def test_fields_are_found_whatever_the_frame_and_byte_order(little_endian):
    for frame in ("x" * length for length in range(10)):
        turned = (0.5, -0.5, 0.25, 0)
        assert (
            wire.pose(bags.pose(0, "cf_1", POSITION, frame, little_endian, turned).data)
            == POSITION + turned
        )
        assert wire.battery(bags.battery(0, "cf_1", 19.5, frame, little_endian, 7.25).data)[:3] == (
            19.5,
            7.25,
            0,
        )
        assert wire.status(bags.status(0, "cf_1", 3.25, frame, little_endian, 304).data)[:3] == (
            3.25,
            0,
            304,
        )
    assert wire.point(bags.agv(0, POSITION, little_endian).data)[:3] == POSITION
    assert wire.clock(bags.clock(0, 12.5, little_endian).data)[0] == 12.5
    assert wire.target_info(bags.report(0, -(2**63), POSITION, little_endian).data) == (
        -(2**63),
        POSITION,
    )
    assert [wire.flag(bags.mission_done(0, done).data) for done in (True, False)] == [True, False]


@pytest.mark.parametrize(
    "reader",
    [wire.pose, wire.point, wire.battery, wire.status, wire.clock, wire.target_info, wire.flag],
)
@pytest.mark.parametrize("data", [b"", b"\0\1\0\0", b"\0\7" + bytes(200), b"{}" + bytes(200)])
def test_short_or_foreign_data_is_refused(reader, data):
    with pytest.raises(struct.error):
        reader(data)
