"""Who flew in a bag, and which topic has each one's poses."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.settings.schema import MAX_UAVS, UAV_NAME, uav_number
from icuas26_evaluation.sources.bags.topics import Topic, Topics
from icuas26_evaluation.sources.ros.frames import WORLD
from icuas26_evaluation.sources.ros.names import CRAZYFLIE, DRONE, is_stranger
from icuas26_evaluation.sources.ros.topics import BATTERIES, NAMED_POSES, ODOMETRY, STATUSES, TRANSFORMS, UAV_POSES

_BEST_FIRST = (UAV_POSES, NAMED_POSES, ODOMETRY, TRANSFORMS)


@dataclass(frozen=True)
class Swarm:
    """The UAVs of a bag."""

    uavs: tuple[str, ...]
    strangers: tuple[str, ...]
    """UAVs that the user left out, or that only motion capture or /tf shows beside the others' pose topics."""
    poses: dict[str, Topic]
    """For everything that has a pose, the best topic."""

    def choices(self) -> Iterator[str]:
        """Where the poses were taken from, if not from their own topics in the world's frame."""
        elsewhere: dict[str, list[str]] = {}
        unplaced: dict[str, list[str]] = {}
        for uav, topic in ((uav, self.poses[uav]) for uav in self.uavs if uav in self.poses):
            if not topic.asked_for:
                elsewhere.setdefault(topic.name.replace(f"/{uav}/", "/{uav}/"), []).append(uav)
            if topic.frame != WORLD:
                unplaced.setdefault(topic.frame[:60], []).append(uav)
        for name, uavs in elsewhere.items():
            yield f"The bag has no pose topic of {shortlist(uavs)}, so {name} was used."
        for frame, uavs in unplaced.items():
            yield f"No transform places {shortlist(uavs)}, so their frame {frame!r} was taken for the world."

    def notes(self) -> Iterator[str]:
        """Who was not judged."""
        others = [
            topic.name if topic.role is UAV_POSES else f"{name[:60]} on {topic.name}"
            for name, topic in self.poses.items()
            if name not in self.uavs and (topic.role is not TRANSFORMS or DRONE.fullmatch(name))
        ]
        if others:
            yield f"Not judged as UAVs: {shortlist(others)}. The setting uav_names chooses the UAVs."
        if unheard := [uav for uav in self.uavs if uav not in self.poses]:
            yield f"The bag has no pose of {shortlist(unheard)}."


def find_swarm(topics: Topics, chosen: tuple[str, ...]) -> Swarm:
    """`chosen` are the UAVs that the user named, if any."""

    def rank(topic: Topic) -> tuple[int, ...]:
        unplaced = topics.frames.has_parent(topic.frame)  # heard before its frame's transform was
        kind = _BEST_FIRST.index(topic.role)
        return not topic.asked_for, unplaced, topic.frame != WORLD, kind, len(topic.name), -topic.messages

    heard = [topic for topic in topics.numbered if topic.heard and topic.uav]
    poses: dict[str, Topic] = {}
    for topic in sorted((each for each in heard if each.role in _BEST_FIRST), key=rank):
        poses.setdefault(topic.uav, topic)
    if chosen:
        numbers = set(map(uav_number, chosen))
        # Motion capture and /tf may also show other people's drones.
        own = (name for name, topic in poses.items() if topic.role is UAV_POSES)
        left_out = (name for name in own if is_stranger(name, chosen) and uav_number(name) not in numbers)
        return Swarm(chosen, tuple(left_out), poses)
    on_pose_topic = [name for name, topic in poses.items() if topic.asked_for]
    has_pose_topic = any(map(DRONE.fullmatch, on_pose_topic)) or not any(map(DRONE.fullmatch, poses))
    uavs = (_uavs_among(on_pose_topic, poses) if has_pose_topic else []) or _uavs_among(list(poses), poses)
    with_battery = [topic.uav for topic in heard if topic.role in (BATTERIES, STATUSES)]
    strangers = []
    for name in (*with_battery, *poses):
        if len(uavs) > MAX_UAVS:
            break  # the bag will be refused
        # One UAV may be cf_1 in its topics and cf1 to the motion capture.
        if uavs and is_stranger(name, uavs) and uav_number(name) not in map(uav_number, uavs):
            if name in with_battery or poses[name].role is ODOMETRY:
                uavs.append(name)
            else:
                strangers.append(name)
    return Swarm(tuple(sorted(uavs, key=lambda name: (uav_number(name), name))), tuple(strangers), poses)


def _uavs_among(names: list[str], poses: dict[str, Topic]) -> list[str]:
    """Beside Crazyflies, anything else with a pose is a marker or a ground robot."""
    own_topics = all(poses[name].role is UAV_POSES for name in names)
    for pattern in (CRAZYFLIE, UAV_NAME) if own_topics else (CRAZYFLIE, DRONE, UAV_NAME):
        if uavs := list(filter(pattern.fullmatch, names)):
            best = {uav_number(name): poses[name].role for name in reversed(uavs)}
            return [name for name in uavs if poses[name].role is best[uav_number(name)]]
    return []
