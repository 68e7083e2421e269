"""The flights' ids in a bag, and judging a part of a file."""

from math import inf

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.opening import open_source
from icuas26_evaluation.sources.request import Request
from support import bags
from support.paths import REPO

A, B = "a" * 32, "0123456789abcdef" * 2
RECORDING = REPO / "test/samples/format_1/log_sample_pillars_1_5_70.0.mcap"
FIRST = [
    bags.flight_id(0, A),
    *bags.flight(2),
    bags.pose(1.99, "cf_1", (0, 0, 1))._replace(data=b""),
]
SECOND = [
    bags.flight_id(10, B),
    *(
        bags.named_poses(10 + step / 8, {"cf7": (step, 0, 1), "cf8": (0, 0, 2)})
        for step in range(9)
    ),
    bags.status(11, "cf7", 3.7),
    bags.named_poses(11, {})._replace(data=b""),
]


def opened(path, window=None):
    settings = from_mapping({"world": "empty"}, "test")
    return open_source(path, Request(None, {}, settings, window=window))


def contents(source):
    return source.settings, bags.heard(source.ticks), source.notes, source.origin.started_at


@pytest.mark.parametrize("storage", ["db3", "mcap"])
def test_each_id_is_given_once_with_when_it_was_first_heard(tmp_path, storage):
    texts = [B, "../x", A.upper(), A + "\n", B, A, ""]
    ids = [bags.flight_id(1 + index / 8, text) for index, text in enumerate(texts)]
    source = opened(bags.write_bag(tmp_path / "run", sorted([*bags.flight(2), *ids]), storage))
    assert source.heard_flights == ((B, 1), (A, 1.625))
    assert (source.notes, source.recorded_header) == ([], None)


def test_at_most_a_hundred_ids_are_kept(tmp_path):
    ids = [f"{number:032x}" for number in range(150)]
    messages = [*bags.flight(1), *(bags.flight_id(1, text) for text in ids)]
    source = opened(bags.write_bag(tmp_path / "run", messages))
    assert [flight.id for flight in source.heard_flights] == ids[:100]


def test_a_part_of_a_bag_is_read_as_a_bag_of_that_part(tmp_path):
    both = bags.write_bag(tmp_path / "both", FIRST + SECOND)
    assert opened(both).heard_flights == ((A, 0), (B, 10))
    for window, messages, flight in (((0, 10), FIRST, (A, 0)), ((10, inf), SECOND, (B, 10))):
        part = opened(both, window)
        assert contents(part) == contents(opened(bags.write_bag(tmp_path / flight[0], messages)))
        assert "could not be decoded" in part.notes[0]
        assert (part.heard_flights, part.progress) == ((flight,), 1)


def test_a_window_counts_on_across_a_step_back_of_the_clock(tmp_path):
    later = [sent._replace(time=sent.time - 3600) for sent in bags.flight(3, uavs=["cf_3"])]
    clock = [bags.chatter(2), bags.chatter(-3600)]
    bag = bags.write_bag(tmp_path / "run", [*bags.flight(2), *clock, *later])
    part, alone = opened(bag, (2.05, inf)), opened(bags.write_bag(tmp_path / "later", later))
    assert "stepped back" in opened(bag).notes[-1]
    assert (part.settings.uavs, part.notes) == (("cf_3",), [])
    assert part.origin.started_at == alone.origin.started_at


@pytest.fixture(params=["bag", "table"])
def two_flights(request, tmp_path):
    if request.param == "bag":
        return bags.write_bag(tmp_path / "both", FIRST + SECOND)
    rows = ["1780000000,cf_1,0,0,1,90", "1780000010,cf7,0,0,1,", "1780000011,cf7,1,0,1,"]
    (tmp_path / "both.csv").write_text("\n".join(["t,agent,x,y,z,battery", *rows]))
    return tmp_path / "both.csv"


def test_each_part_is_a_flight_of_its_own(two_flights):
    windows = [None, (0, inf), (0, 10), (10, inf), (5, 99)]
    whole, unbounded, first, second, same = (opened(two_flights, part) for part in windows)
    assert (whole.origin, second.origin) == (unbounded.origin, same.origin)
    origins = [whole.origin, first.origin, second.origin]
    assert len({origin.flight for origin in origins}) == 3
    assert len({origin.flight_file for origin in origins}) == 3
    assert (first.settings.uavs[0], second.settings.uavs[0]) == ("cf_1", "cf7")
    assert second.origin.started_at == "2026-05-28T20:26:50+00:00"
    assert "from 10.0 s to 11.0 s" in second.origin.choices[-1]


def test_an_empty_window_is_refused(two_flights):
    with pytest.raises(InputError, match=r"both.*: holds nothing from 20 s to inf s of its 11.0 s"):
        opened(two_flights, (20, inf))


def test_a_recording_shows_its_header_and_refuses_a_window():
    source = open_source(RECORDING, Request(None, {}, []))
    assert (source.recorded_header.team, source.heard_flights) == ("sample", ())
    with pytest.raises(InputError, match="only a bag or a table can be judged in part"):
        open_source(RECORDING, Request(None, {}, [], window=(0, 5)))
