import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from icuas26_evaluation.edges.samples import (
    Batch,
    Column,
    Notice,
    SampleKind,
    Tick,
    pose_sample,
    sample_array,
    stranger_sample,
)
from icuas26_evaluation.sources.recording import layout
from icuas26_evaluation.sources.recording.reader import Recording
from support.paths import REPO

TICK = layout.TYPES[layout.TICKS]


def test_recordings_embed_the_message_that_the_interface_package_ships():
    shipped = get_types_from_msg((REPO / "interfaces/msg/Tick.msg").read_text(), TICK)
    assert layout.typestore().fielddefs[TICK] == shipped[TICK]


def test_the_standard_messages_are_defined_as_humble_defines_them():
    humble, ours = get_typestore(Stores.ROS2_HUMBLE), layout.typestore()
    for name in set(layout.TYPES.values()) - {TICK}:
        assert ours.generate_msgdef(name, ros_version=2) == humble.generate_msgdef(
            name, ros_version=2
        )


def test_every_kind_of_sample_and_notice_survives_the_recording():
    rows = [(1, kind, 0, 1, 2, 3, 4, 5, 6, 7) for kind in SampleKind]
    rows += [pose_sample(2, 1, (4, 5, 6)), stranger_sample(2, 231, (4, 5, 6), (0, 0, 0, 0))]
    tick = Tick(2.0, Batch(2.0, sample_array(rows)), notices=tuple(Notice))
    read = layout.read_tick(layout.write_tick(tick))
    np.testing.assert_array_equal(read.batch.samples, rows)
    assert read.notices == tuple(Notice)


def test_format_1_has_no_orientation_stamp_or_notice():
    ticks = list(Recording(REPO / "test/samples/format_1/log_sample_pillars_1_5_70.0.mcap").ticks())
    samples = np.concatenate([tick.batch.samples for tick in ticks if tick.batch])
    assert np.isnan(samples[:, Column.ORIENTATION]).all()
    batteries = samples[samples[:, Column.KIND] == SampleKind.BATTERY]
    assert not batteries[:, [Column.STAMP, Column.STATUS_BITS]].any()
    assert {tick.notices for tick in ticks} == {()}
