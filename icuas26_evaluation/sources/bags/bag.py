"""A bag as the referee sees it: who flew, the ticks, and what was amiss with it.

The bag is read once. `files` finds its files, `storage` reads their messages, `decoding` turns
those into rows of numbers, `ordering` sorts the rows by time, and `uavs` finds who flew.
"""

from collections.abc import Iterator
from math import inf, isnan
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import BATTERY, CLOCK, POSE, Notice, Tick
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.bags.decoding import DELAY
from icuas26_evaluation.sources.bags.files import find_files
from icuas26_evaluation.sources.bags.ordering import OrderedRows, Spool
from icuas26_evaluation.sources.bags.publishers import StreamWatch
from icuas26_evaluation.sources.bags.storage import NotABagError, StorageFile
from icuas26_evaluation.sources.bags.topics import READ_AS, UNDECODABLE, BagTopic, TopicIndex
from icuas26_evaluation.sources.bags.uavs import find_uavs
from icuas26_evaluation.sources.request import Window, empty_window_error
from icuas26_evaluation.sources.ros.topics import (
    AGV_POSES,
    BATTERIES,
    FLIGHT_ID,
    MISSION_DONE,
    REPORTS,
    STATUSES,
    UAV_POSES,
    misplaced_note,
    run_topics,
)
from icuas26_evaluation.sources.roster import Roster, body_name, owner_of_topic
from icuas26_evaluation.sources.source import HeardFlight, PoseFile
from icuas26_evaluation.sources.ticker import IGNORE, NonSample, Rows, TopicRoute
from icuas26_evaluation.sources.units import STEP, TimedPath, check_positions

_MODE_BY_BATTERY_ROLE = {BATTERIES: "sim", STATUSES: "hardware"}
_DISCOVERY_TIME = 5.0  # s within which the recorder meets the publishers that were there before it
_FIRST_MOMENT = 1.0  # s; without the publisher's time, only what came this soon had been waiting
_LATENCY = 0.25  # s that a new message may be under way


class Bag(PoseFile):
    """Of the settings given for reading, only the topics' names and `uav_names` matter."""

    GAP_CAUSE = "The recorder stalled or its clock stepped, so nothing was judged"

    def __init__(self, path: Path, settings: Settings, window: Window | None = None) -> None:
        super().__init__()
        self._path, self._mixed_since = path, np.empty(0)
        self._fraction_topics: list[int] = []
        self.files = find_files(path, self._notes)
        self._topics = topics = TopicIndex(settings)
        spool = Spool(topics)
        for file in self.files:
            self._read_file(file, spool)
        self._ordered = rows = OrderedRows(spool, window)
        if window and not rows.length:
            raise empty_window_error(path, window, rows.file_duration)
        if rows.part:
            topics.count_anew(rows)
        self._found = find_uavs(topics, settings.uav_names, path)
        self.uavs = self._found.uavs
        if self._found.poses.keys().isdisjoint(self.uavs):
            raise self._no_poses_error(path, settings)
        self.started_at, self.row_count, self.part = rows.started_at, rows.length, rows.part
        self.suggested_mode = self._mode_of_batteries()
        self.heard_flights = self._heard_flights()
        self.choices += self._found.choices()
        self._add_notes()

    def ticks(self, settings: Settings) -> Iterator[Tick]:
        """Raises InputError if the poses are in other units."""
        for topic in self._topics.recorded:
            if topic.messages and (
                note := misplaced_note(settings, topic.name, topic.message_type)
            ):
                self._notes.append(note)
        mixed_since, tracks = self._survey(settings)
        if mixed_since < inf:
            self._doubts[Notice.MIXED_PUBLISHERS] = mixed_since
        try:
            # Beside batteries, one UAV's odd poses are no sign of another stack's units.
            check_positions(tracks, all if self.suggested_mode else any)
        except ValueError as error:
            raise InputError(f"{self._path}: {error}") from error
        return super().ticks(settings)

    def _read_file(self, file: Path, spool: Spool) -> None:
        try:
            spool.extend(StorageFile(file, self._topics, self._notes))
        except NotABagError:
            if len(self.files) == 1:
                raise
            self._notes.append(f"{file.name} is neither an MCAP nor a db3 file, and was left out.")
        except OSError as error:
            cause = f"cannot be read into the temporary folder: {error.strerror}"
            raise InputError(f"{file}: {cause}") from error

    def _mode_of_batteries(self) -> str | None:
        roles = {topic.role for topic in self._topics if topic.heard and topic.uav in self.uavs}
        modes = [mode for role, mode in _MODE_BY_BATTERY_ROLE.items() if role in roles]
        return modes[0] if len(modes) == 1 else None

    def _heard_flights(self) -> tuple[HeardFlight, ...]:
        ids = {topic.number: flight for flight, topic in self._topics.flights.items()}
        first_heard: dict[str, float] = {}
        for rows in self._ordered if ids else ():
            for row in rows[np.isin(rows["topic"], list(ids))]:
                seconds = float(row["time"] - self._ordered.file_start)
                first_heard.setdefault(ids[row["topic"]], seconds)
        return tuple(HeardFlight(flight, seconds) for flight, seconds in first_heard.items())

    def _add_notes(self) -> None:
        notes, rows, recorded = self._notes, self._ordered, self._topics.recorded
        if notes:
            messages = sum(topic.messages for topic in recorded)
            notes.append(f"In all, {messages:,} messages were read, over {rows.duration:,.1f} s.")
        for topic in recorded:
            if topic.role is None or topic.role is FLIGHT_ID or topic.uav not in ("", *self.uavs):
                continue
            if not topic.usable and topic.messages:
                cause = f"it is {topic.message_type}, not {topic.role.message_type}"
                notes.append(f"{topic.name} was ignored: {cause}.")
            if topic.undecodable:
                share = f"{topic.undecodable:,} of the {topic.messages:,} messages"
                notes.append(f"{share} on {topic.name} could not be decoded.")
        notes += self._found.notes()
        if steps := shortlist([f"{step.size:,.1f} s" for step in rows.steps_back]):
            notes.append(f"The recorder's clock stepped back by {steps}; time was counted on.")

    def _no_poses_error(self, path: Path, settings: Settings) -> InputError:
        uavs = settings.uav_names or ["cf_1"]
        wanted = shortlist([topic_of(settings.pose_topic, uav) for uav in uavs])
        recorded = sorted(self._topics.recorded, key=lambda topic: topic.name)
        listing = shortlist([str(topic) for topic in recorded], 200)
        sentences = [
            f"{path}: has no UAV poses, such as PoseStamped on {wanted}.",
            *self._notes,
            f"Its topics are: {listing}." if listing else "It has no topics.",
        ]
        framed = [topic for topic in self._topics if topic.has_framed_poses]
        if bodies := sorted({topic.uav[:60] for topic in framed if topic.uav and topic.heard}):
            sentences.append(f"It has poses of {shortlist(bodies)}; uav_names chooses the UAVs.")
        elif framed:
            sentences.append("To read a child frame as a UAV, give its name in uav_names.")
        templates = {
            _pose_template(topic.name): None
            for topic in recorded
            if READ_AS.get(topic.message_type, topic.message_type) == UAV_POSES.message_type
            and not topic.usable
        }
        if options := shortlist([f"--set 'pose_topic={template}'" for template in templates]):
            sentences.append(f"To read the topics that look like poses, give one of: {options}.")
        return InputError(" ".join(sentences))

    def _survey(self, settings: Settings) -> tuple[float, list[TimedPath]]:
        """When a stream first has two publishers, and a few poses a second of each UAV."""
        routes = list(self._routes(settings))
        streams = sorted({route for route in routes if route.kind in (POSE, BATTERY, CLOCK)})
        places = {stream: place for place, stream in enumerate(streams)}
        stream_of = np.array([places.get(route, len(streams)) for route in routes], np.int16)
        watches = {stream: StreamWatch(stream.kind) for stream in streams}
        poses = {TopicRoute(POSE, uav): [np.empty((0, 4))] for uav in range(settings.num_robots)}
        for rows in self._rows():
            owners = stream_of[rows["topic"]]
            table = np.column_stack([rows["time"], rows["values"][:, :3]])
            table = table.take(np.argsort(owners, kind="stable"), axis=0)
            parts = np.split(table, np.cumsum(np.bincount(owners)))
            for stream, part in zip(streams, parts, strict=False):
                if len(part := watches[stream].add(part)) and stream in poses:
                    poses[stream].append(part[np.diff(part[:, 0] // STEP, prepend=-inf) > 0])
        tracks = [TimedPath(track[:, 0], track[:, 1:]) for track in map(np.vstack, poses.values())]
        levels = [watch.highest for stream, watch in watches.items() if stream.kind is BATTERY]
        if not settings.hardware and 0 < max(levels, default=0) <= 1:
            self._fraction_topics = [at for at, route in enumerate(routes) if route.kind is BATTERY]
            self._notes.append("No battery's percentage is above 1, so 1 was taken for full.")
        mixed = {stream: watch.since for stream, watch in watches.items() if watch.since < inf}
        self._mixed_since = np.array(
            [inf if route.kind is POSE else mixed.get(route, inf) for route in routes]
        )
        return min(mixed.values(), default=inf), tracks

    def _has_poses_of(self, topic: BagTopic) -> bool:
        """Poses that came before their frame's transform count only if that one is static."""
        best, frames = self._found.poses.get(topic.uav), self._topics.frames
        if not best or (topic.name, topic.role) != (best.name, best.role):
            return False
        if frames.has_parent(topic.frame):
            return frames.is_fixed(topic.frame) or (topic is best and topic.has_framed_poses)
        return topic is best or topic.role is UAV_POSES

    def _routes(self, settings: Settings) -> Iterator[TopicRoute]:
        """For undecodable messages, for each topic, and last for stale messages."""
        by_name = {(topic_of(settings.agv_topic), AGV_POSES): TopicRoute(POSE, settings.num_robots)}
        for name, role, agent in run_topics(settings):
            if role.kind is None:
                kind = NonSample.REPORT if role is REPORTS else NonSample.MISSION_DONE
                by_name[name, role] = TopicRoute(kind)
            elif role.kind is not POSE:
                by_name[name, role] = TopicRoute(role.kind, agent)
        roster = Roster(settings.uavs)
        flying = {*self.uavs, *self._found.strangers, *settings.uavs}
        yield IGNORE
        for topic in self._topics:
            owner = roster.owner(topic.uav, own_topic=True) if topic.uav in flying else None
            if topic.role is None or not topic.usable:
                yield IGNORE
            elif (topic.name, topic.role) in by_name:
                yield by_name[topic.name, topic.role]
            elif owner and self._has_poses_of(topic):
                yield TopicRoute(*owner)
            else:
                yield IGNORE
        yield TopicRoute(NonSample.STALE)

    def _rows(self) -> Iterator[Rows]:
        start, frames = self._ordered.start, self._topics.frames
        late = (topic for topic in self._topics if frames.has_parent(topic.frame))
        unplaced = [topic for topic in late if frames.is_fixed(topic.frame)]
        for rows in self._ordered:
            for topic in unplaced:
                early = rows["topic"] == topic.number
                placed = frames.in_world(topic.uav, topic.frame, tuple(rows["values"][early].T))
                rows["values"][early] = np.column_stack(placed.values)
            if self._fraction_topics:
                rows["values"][np.isin(rows["topic"], self._fraction_topics), 0] *= 100
            if rows["time"][0] - start <= _DISCOVERY_TIME:
                rows["topic"][_stale_rows(rows, self._topics, start)] = len(self._topics) + 1
            if Notice.MIXED_PUBLISHERS in self._doubts:  # so that it cannot drive the clock
                rows["topic"][rows["time"] >= self._mixed_since[rows["topic"]]] = UNDECODABLE
            yield rows


def _pose_template(topic: str) -> str:
    """The `pose_topic` that reads this topic, and those of the other UAVs."""
    owner = owner_of_topic(topic)
    if not body_name(owner) and topic.count("/") > 2:
        owner = topic.split("/")[-2]
    return "/".join("{uav}" if part == owner else part for part in topic.split("/"))


def _stale_rows(rows: Rows, topics: TopicIndex, start: float) -> list[int]:
    """The reports and `mission_done` that a latched publisher held from before the bag's start."""
    roles = (REPORTS, MISSION_DONE)
    announcing = [topic.number for topic in topics if topic.usable and topic.role in roles]
    stale = []
    for index in np.flatnonzero(np.isin(rows["topic"], announcing)).tolist():
        row = rows[index]
        topic = topics[row["topic"]]
        announces = topic.role is REPORTS or row["values"][0]
        if announces and _was_waiting(topic, row["time"] - start, row["values"][DELAY]):
            stale.append(index)
    return stale


def _was_waiting(topic: BagTopic, since_start: float, delay: float) -> bool:
    if isnan(delay):
        return bool(topic.latched) and since_start < _FIRST_MOMENT
    return topic.latched is not False and since_start < min(delay - _LATENCY, _DISCOVERY_TIME)
