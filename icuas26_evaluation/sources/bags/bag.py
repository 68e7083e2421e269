"""A bag as the referee sees it: who flew, the ticks, and what was amiss with it."""

from collections.abc import Iterator
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import POSE, STRANGER, Tick
from icuas26_evaluation.settings.schema import MAX_UAVS, Settings, topic_of, uav_number
from icuas26_evaluation.sources.bags.files import find_files
from icuas26_evaluation.sources.bags.ordering import OrderedRows
from icuas26_evaluation.sources.bags.spool import Spool
from icuas26_evaluation.sources.bags.stale import stale_rows
from icuas26_evaluation.sources.bags.storage import NotABagError, StorageFile
from icuas26_evaluation.sources.bags.topics import Topic, Topics
from icuas26_evaluation.sources.bags.uavs import Swarm, find_swarm
from icuas26_evaluation.sources.ros.names import is_stranger
from icuas26_evaluation.sources.ros.topics import (
    AGV_POSES,
    BATTERIES,
    FRAMED_ROLES,
    REPORTS,
    STATUSES,
    UAV_POSES,
    run_topics,
)
from icuas26_evaluation.sources.ticker import DONE, IGNORED, REPORT, STALE, Route, Rows, Ticker

_MODES = {frozenset([BATTERIES]): "sim", frozenset([STATUSES]): "hardware"}


def open_bag(path: Path, settings: Settings) -> "Bag":
    """Reads the whole bag, once. Of `settings`, only the topics' names and `uav_names` matter here."""
    notes: list[str] = []
    files = find_files(path, notes)
    topics = Topics(settings)
    spool = Spool(topics)
    for file in files:
        _read_file(file, topics, spool, notes, alone=len(files) == 1)
    swarm = find_swarm(topics, settings.uav_names)
    if swarm.poses.keys().isdisjoint(swarm.uavs):
        raise _no_poses(path, settings, topics, notes)
    if len(swarm.uavs) > MAX_UAVS:
        raise InputError(f"{path}: has {len(swarm.uavs)} UAVs, over the limit of {MAX_UAVS}")
    rows = OrderedRows(spool)
    if notes:
        messages = sum(topic.messages for topic in topics.recorded)
        notes.append(f"In all, {messages:,} messages were read, over {rows.span:,.1f} s.")
    notes += [*_topic_notes(topics.recorded, swarm.uavs), *swarm.notes()]
    return Bag(files, swarm, topics.numbered, rows, notes)


def _read_file(file: Path, topics: Topics, spool: Spool, notes: list[str], *, alone: bool) -> None:
    try:
        spool.extend(StorageFile(file, topics, notes))
    except NotABagError:
        if alone:
            raise
        notes.append(f"{file.name} is neither an MCAP nor a db3 file, and was left out.")
    except OSError as error:
        raise InputError(f"{file}: cannot be read into the temporary folder: {error.strerror}") from error


class Bag:
    """A bag that has been read, and waits for the settings to be judged with."""

    def __init__(
        self, files: list[Path], swarm: Swarm, topics: list[Topic], rows: OrderedRows, notes: list[str]
    ) -> None:
        self.files, self.uavs, self._swarm = files, swarm.uavs, swarm
        self.started_at, self.choices = rows.started_at, list(swarm.choices())
        roles = frozenset(topic.role for topic in topics if topic.role and topic.heard and topic.uav in self.uavs)
        self.suggested_mode = _MODES.get(roles & {BATTERIES, STATUSES})
        self._topics, self._notes, self._rows = topics, notes, rows
        self._ticker: Ticker | None = None

    def ticks(self, settings: Settings) -> Iterator[Tick]:
        """Its messages, dealt to the UAVs and the mode of these settings."""
        self._ticker = Ticker(settings, [(IGNORED, 0), *self._routes(settings), (STALE, 0)])
        return self._ticker.ticks(map(self._with_stale_marked, self._rows))

    @property
    def progress(self) -> float:
        """The share of the messages that `ticks` has given out."""
        return self._ticker.rows_done / self._rows.length if self._ticker else 0.0

    @property
    def notes(self) -> list[str]:
        """Sentences for the user. Gaps are among them as far as `ticks` has come."""
        notes = list(self._notes)
        if steps := [f"{step.before - step.after:,.1f} s" for step in self._rows.steps_back]:
            notes.append(f"The recorder's clock stepped back by {shortlist(steps)}; time was counted on.")
        if self._ticker and self._ticker.gaps:
            gaps = shortlist([str(gap) for gap in self._ticker.gaps])
            notes.append(f"The recorder stalled or its clock stepped, so nothing was judged for {gaps}.")
        return notes

    def _with_stale_marked(self, rows: Rows) -> Rows:
        rows["topic"][stale_rows(rows, self._topics, self._rows.earliest)] = len(self._topics) + 1
        return rows

    def _routes(self, settings: Settings) -> Iterator[Route]:
        agents = {(name, role): agent for name, role, agent in run_topics(settings) if role.kind is not POSE}
        agents[topic_of(settings.agv_topic), AGV_POSES] = settings.num_robots
        uavs = {uav: agent for agent, uav in enumerate(settings.uavs)}
        flying = {*self.uavs, *self._swarm.strangers}
        for topic in self._topics:
            role = topic.role if topic.usable else None
            is_best_pose = role is UAV_POSES or topic is self._swarm.poses.get(topic.uav)
            if role and (topic.name, role) in agents:
                announcement = REPORT if role is REPORTS else DONE
                yield announcement if role.kind is None else role.kind, agents[topic.name, role]
            elif is_best_pose and topic.uav in uavs:
                yield POSE, uavs[topic.uav]
            elif is_best_pose and topic.uav in flying and is_stranger(topic.uav, uavs):
                yield STRANGER, uav_number(topic.uav)
            else:
                yield IGNORED, 0


def _topic_notes(topics: list[Topic], uavs: tuple[str, ...]) -> Iterator[str]:
    for topic in topics:
        if topic.role and topic.uav in ("", *uavs):
            if not topic.usable and topic.messages:
                yield f"{topic.name} was ignored: it is {topic.message_type}, not {topic.role.message_type}."
            if topic.undecodable:
                yield f"{topic.undecodable:,} of the {topic.messages:,} messages on {topic.name} could not be decoded."


def _no_poses(path: Path, settings: Settings, topics: Topics, notes: list[str]) -> InputError:
    wanted = shortlist([topic_of(settings.pose_topic, uav) for uav in settings.uav_names or ["cf_1"]])
    listing = [
        f"{topic.name} ({topic.message_type or 'no type'}, {topic.messages - topic.undecodable:,} readable messages)"
        for topic in sorted(topics.recorded, key=lambda topic: topic.name)
    ]
    found = f"Its topics are: {shortlist(listing, 200)}." if listing else "It has no topics."
    if bodies := sorted(
        {topic.uav[:60] for topic in topics.numbered if topic.uav and topic.role in FRAMED_ROLES.values()}
    ):
        found += f" It has poses of {shortlist(bodies)}; a UAV's name must end in a number, and be in uav_names if set."
    elif any(topic.role in FRAMED_ROLES.values() for topic in topics.recorded):
        found += " No topic or child frame there names a UAV, as /cf1/odom, cf1 and cf1/base_link do."
    return InputError(" ".join([f"{path}: has no UAV poses, such as PoseStamped on {wanted}.", *notes, found]))
