"""Who flew in a bag, and which topic has each one's poses.

Unless the user names the UAVs, they are the bodies on the pose topic of the settings, or else those
with a pose anywhere. Another drone joins them if it has a battery or odometry, or if its poses come
as theirs do. Otherwise it may be someone else's, and is a stranger.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.settings.schema import MAX_UAVS, uav_number
from icuas26_evaluation.sources.bags.topics import BagTopic, TopicIndex
from icuas26_evaluation.sources.ros.frames import WORLD
from icuas26_evaluation.sources.ros.topics import (
    BATTERIES,
    NAMED_POSES,
    ODOMETRY,
    STATUSES,
    TRANSFORMS,
    UAV_POSES,
)
from icuas26_evaluation.sources.roster import (
    CRAZYFLIE,
    DRONE,
    Roster,
    body_name,
    may_be_uav,
    not_judged_notes,
    ordered_uavs,
)

_BEST_FIRST = (UAV_POSES, NAMED_POSES, ODOMETRY, TRANSFORMS)


@dataclass(frozen=True)
class BagUavs:
    """The UAVs of a bag."""

    uavs: tuple[str, ...]
    strangers: tuple[str, ...]
    poses: dict[str, BagTopic]
    """For everything that has a pose, the best topic."""

    def choices(self) -> Iterator[str]:
        """Where the poses were taken from, if not from their own topics in the world's frame."""
        by_other_topic: dict[str, list[str]] = {}
        by_other_frame: dict[str, list[str]] = {}
        for uav in filter(self.poses.__contains__, self.uavs):
            topic = self.poses[uav]
            if not topic.asked_for:
                template = topic.name.replace(f"/{uav}/", "/{uav}/")
                by_other_topic.setdefault(template, []).append(uav)
            if topic.frame != WORLD:
                by_other_frame.setdefault(topic.frame[:60], []).append(uav)
        for template, uavs in by_other_topic.items():
            yield f"The bag has no pose topic of {shortlist(uavs)}, so {template} was used."
        for frame, uavs in by_other_frame.items():
            choice = f"their frame {frame!r} was taken for the world"
            yield f"No transform places {shortlist(uavs)}, so {choice}."

    def notes(self) -> Iterator[str]:
        """Who was not judged."""
        yield from not_judged_notes(
            topic.name if topic.role is UAV_POSES else f"{name[:60]} on {topic.name}"
            for name, topic in self.poses.items()
            if name not in self.uavs and (topic.role is not TRANSFORMS or DRONE.fullmatch(name))
        )
        if unheard := [uav for uav in self.uavs if uav not in self.poses]:
            yield f"The bag has no pose of {shortlist(unheard)}."


def find_uavs(topics: TopicIndex, chosen: tuple[str, ...], path: Path) -> BagUavs:
    """`chosen` are the UAVs that the user named, if any."""
    poses = _best_pose_topics(topics)
    uavs = list(chosen) or _first_uavs(poses)
    batteries = (topic for topic in topics if topic.role in (BATTERIES, STATUSES))
    with_battery = [topic.uav for topic in batteries if topic.heard]
    strangers = []
    for name in dict.fromkeys((*with_battery, *poses)) if 0 < len(uavs) <= MAX_UAVS else ():
        roster, role = Roster(uavs), poses[name].role if name in poses else None
        own_topic = role is UAV_POSES and poses[name].asked_for
        is_alias = roster.has_number_of(name) and (CRAZYFLIE.fullmatch(name) or not own_topic)
        if name in uavs or is_alias:
            continue
        if not roster.identify(name, own_topic=own_topic):
            is_body = own_topic or (role in (NAMED_POSES, TRANSFORMS) and not chosen)
            if is_body and roster.owner(name):
                strangers.append(name)
            continue
        # Odometry with no number may be a second view of a judged UAV.
        has_odometry = role is ODOMETRY and name[-1].isdigit()
        beside_them = DRONE.fullmatch(name) and role not in (None, TRANSFORMS)
        beside_them = beside_them and uavs[0] in poses and _are_alike(poses[name], poses[uavs[0]])
        joins = name in with_battery or has_odometry or beside_them
        if joins and not chosen and not roster.has_number_of(name) and len(uavs) <= MAX_UAVS:
            uavs.append(name)
        elif own_topic or not chosen:
            strangers.append(name)
    return BagUavs(chosen or ordered_uavs(uavs, path), tuple(strangers), poses)


def _are_alike(one: BagTopic, other: BagTopic) -> bool:
    return (one.role, one.asked_for) == (other.role, other.asked_for)


def _best_pose_topics(topics: TopicIndex) -> dict[str, BagTopic]:
    def rank(topic: BagTopic) -> tuple[int, ...]:
        heard_before_its_transform = topics.frames.has_parent(topic.frame)
        return (
            not topic.asked_for,
            heard_before_its_transform,
            topic.role is UAV_POSES and not topic.asked_for,  # it may hold setpoints
            # A pose topic stands for its subtopics, but one of those knows the frame.
            (topic.frame != WORLD) != (topic.role is UAV_POSES),
            _BEST_FIRST.index(topic.role),
            len(topic.name),
            -topic.messages,
        )

    with_poses = [topic for topic in topics if topic.uav and topic.role in _BEST_FIRST]
    best: dict[str, BagTopic] = {}
    for topic in sorted(with_poses, key=rank):
        if topic.heard:
            best.setdefault(topic.uav, topic)
    return best


def _first_uavs(poses: dict[str, BagTopic]) -> list[str]:
    """Those on the pose topic, unless only other topics have anything named like a drone."""
    on_pose_topic = [name for name, topic in poses.items() if topic.asked_for]
    if any(map(DRONE.fullmatch, poses)) and not any(map(DRONE.fullmatch, on_pose_topic)):
        on_pose_topic = []
    return _uavs_among(on_pose_topic, poses) or _uavs_among(list(poses), poses)


def _uavs_among(names: list[str], poses: dict[str, BagTopic]) -> list[str]:
    """Those with the likeliest kind of name. The rest may be markers or ground robots."""
    names = [name for name in names if poses[name].role is not TRANSFORMS or body_name(name)]
    for is_uav in (CRAZYFLIE.fullmatch, DRONE.fullmatch, body_name, may_be_uav):
        if uavs := [name for name in names if may_be_uav(name) and is_uav(name)]:
            best_role = {uav_number(name): poses[name].role for name in reversed(uavs)}
            return [name for name in uavs if poses[name].role is best_role[uav_number(name)]]
    return []
