import io
import random
import struct

import pytest
from mcap.opcode import Opcode
from mcap.records import Attachment, Channel, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.sources.mcap_stream import DamagedError, McapStream, MessageRun, is_mcap

LAYOUTS = {
    "unchunked": {"use_chunking": False},
    "plain": {"compression": CompressionType.NONE},
    "zstd": {"compression": CompressionType.ZSTD},
    "lz4": {"compression": CompressionType.LZ4},
}
COUNT = 24
every_layout = pytest.mark.parametrize("layout", LAYOUTS)


def payload(number):
    return b"payload %d" % number + bytes(number % 3)


def mcap_bytes(layout):
    output = io.BytesIO()
    writer = Writer(output, chunk_size=300, **LAYOUTS[layout])
    writer.start()
    writer.add_metadata("run", {"team": "Žuti"})
    writer.add_attachment(1, 2, "map.bt", "application/octet-stream", b"voxels")
    channel = writer.register_channel(
        "/topic", "cdr", writer.register_schema("a/msg/B", "ros2msg", b"int8 b")
    )
    for number in range(COUNT):
        writer.add_message(channel, log_time=number, data=payload(number), publish_time=7)
    writer.finish()
    return output.getvalue()


def stream_of(tmp_path, data):
    path = tmp_path / "file.mcap"
    path.write_bytes(data)
    return McapStream(path)


def records_of(stream):
    """As the library would give them."""
    for record in stream:
        if isinstance(record, MessageRun):
            channels, logged, published, starts, stops = record.columns()
            payloads = [record.data[start:stop] for start, stop in zip(starts, stops, strict=True)]
            assert list(record) == list(zip(channels, payloads, strict=True))
            yield from map(Message, channels, logged, payloads, published, [0] * len(payloads))
        else:
            yield record


@every_layout
def test_gives_the_records_that_the_library_gives(tmp_path, layout):
    data = mcap_bytes(layout)
    kinds = (Schema, Channel, Message, Attachment, Metadata)
    expected = [
        record for record in StreamReader(io.BytesIO(data)).records if isinstance(record, kinds)
    ]
    stream = stream_of(tmp_path, data)
    assert (
        list(records_of(stream)) == expected[: COUNT + 4]
    )  # the summary repeats the schema and the channel
    assert (stream.whole, stream.bytes_read, stream.size) == (True, len(data), len(data))
    assert is_mcap(stream.path)


@every_layout
@pytest.mark.parametrize("zeros", [0, 4096])
def test_a_file_cut_at_any_byte_gives_what_came_before(tmp_path, layout, zeros):
    data = mcap_bytes(layout)
    everything = list(records_of(stream_of(tmp_path, data)))
    count = 0
    for size in range(8 if zeros else 0, len(data)):
        stream = stream_of(tmp_path, data[:size] + bytes(zeros))
        records = list(records_of(stream))
        assert records == everything[: len(records)]
        assert len(records) >= count
        assert not stream.whole
        count = len(records)
        if layout in ("plain", "unchunked") and not zeros:
            complete = sum(payload(number) in data[:size] for number in range(10, COUNT))
            assert (
                sum(isinstance(record, Message) and record.log_time >= 10 for record in records)
                == complete
            )
    assert count == len(everything)


def test_a_long_file_without_chunks(tmp_path):
    payloads = [
        bytes([number % 251]) * size
        for number, size in enumerate([700] * 1000 + [400_000] + [3] * 10)
    ]
    writer = Writer(output := io.BytesIO(), use_chunking=False)
    writer.start()
    for payload in payloads:
        writer.add_message(
            writer.register_channel("/t", "cdr", 0) if len(payload) != 700 else 1, 0, payload, 0
        )
    writer.finish()
    records = records_of(stream_of(tmp_path, output.getvalue()))
    assert [record.data for record in records if isinstance(record, Message)] == payloads


@pytest.mark.parametrize("keep", [None, -100])
@pytest.mark.parametrize("spoilt", [b"payload 12", b"voxels"])
def test_damage_is_no_cut(tmp_path, keep, spoilt):
    stream = stream_of(tmp_path, mcap_bytes("plain").replace(spoilt, spoilt.upper())[:keep])
    with pytest.raises(DamagedError, match=r"file\.mcap: damaged at byte .* checksum"):
        list(stream)


@pytest.mark.parametrize(
    ("length", "cause"), [(1 << 60, "over the limit"), (1 << 20, "past the end")]
)
def test_a_wrong_record_size_is_refused(tmp_path, length, cause):
    data = mcap_bytes("plain")
    with pytest.raises(DamagedError, match=cause):
        list(stream_of(tmp_path, data[:9] + struct.pack("<Q", length) + data[17:]))


def test_a_wrong_chunk_size_in_a_cut_file_is_not_taken_for_the_cut(tmp_path):
    data = mcap_bytes("plain")[:-100]
    start = data.index(b"voxels") + len(b"voxels") + 4
    assert data[start] == Opcode.CHUNK
    with pytest.raises(DamagedError, match="shorter than it claims"):
        list(
            stream_of(tmp_path, data[: start + 1] + struct.pack("<Q", 1 << 20) + data[start + 9 :])
        )


@every_layout
def test_random_damage_gives_records_or_a_clear_error(tmp_path, layout):
    rng, refused = random.Random(1), 0
    for _ in range(400):
        data = bytearray(mcap_bytes(layout))
        data[rng.randrange(8, len(data))] = rng.randrange(256)
        try:
            list(records_of(stream_of(tmp_path, data)))
        except DamagedError:
            refused += 1
    assert refused > 20


def test_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="not an MCAP file"):
        stream_of(tmp_path, b"hello")
    with pytest.raises(InputError, match="cannot be read"):
        McapStream(tmp_path / "absent.mcap")
    assert not any(map(is_mcap, (tmp_path / "file.mcap", tmp_path / "absent.mcap", tmp_path)))
