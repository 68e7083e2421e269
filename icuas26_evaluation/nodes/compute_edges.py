"""The ComputeEdges service: its name, and a snapshot to and from its response."""

import hashlib
import hmac
import json
from array import array
from operator import attrgetter

import numpy as np
from icuas26_evaluation_interfaces.msg import Contact as ContactMessage
from icuas26_evaluation_interfaces.msg import Edge
from icuas26_evaluation_interfaces.srv import ComputeEdges

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.edges.samples import SAMPLE_WIDTH, Batch
from icuas26_evaluation.edges.snapshot import Contact, Snapshot
from icuas26_evaluation.nodes.display.secrecy import public_links
from icuas26_evaluation.nodes.display.visualization_shapes import point
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.world.files import WorldFiles

SERVICE = "compute_edges"
_EDGE_FIELDS = attrgetter("source", "target", "status", "length", "blocked_at")
_SHARED_SETTINGS = {
    "mode", "clock", "charging_area", "comm_range", "landing_dwell", "collision_method",
    "collision_geometry", "collision_radius", "hull_radius", "min_obstacle_z", "glitch_threshold",
    "glitch_origin_radius", "landing_id_min", "landing_id_max", "pose_topic", "battery_topic",
    "status_topic", "image_topic", "agv_topic", "clock_topic",
}  # fmt: skip


def check_interface() -> None:
    """Raises InputError if the code was updated and the interface package not built again."""
    if "backlog" not in ComputeEdges.Response.get_fields_and_field_types():
        advice = "run launch/setup_icuas26_evaluation.sh again"
        raise InputError(f"icuas26_evaluation_interfaces is out of date; {advice}")


def fingerprint(settings: Settings, key: bytes) -> str:
    """What both nodes must agree on, as JSON, so that a difference can be named. It is public."""
    shared = {name: getattr(settings, name) for name in PARAMETERS if name in _SHARED_SETTINGS}
    digest = hashlib.sha256(key).hexdigest()[:12]
    return json.dumps(shared | {"UAVs": settings.uavs, "the world's digest": digest})


def world_key(files: WorldFiles) -> bytes:
    """A key known only to those who have the world's files. No log shows this hash."""
    key = hashlib.blake2b(person=b"ComputeEdges")
    for role in sorted(files.files):
        key.update(files.files[role].data)
    return key.digest()


def signature(request: ComputeEdges.Request, key: bytes) -> str:
    """It covers the whole request, so one that is overheard cannot ask about other places."""
    positions = positions_of(request)
    content = repr((request.session, request.cursor, positions)).encode() + request.known.tobytes()
    return hmac.new(key, content, "sha256").hexdigest()


def differences(ours: str, theirs: str) -> str:
    """In words; empty where two fingerprints are the same."""
    if ours == theirs:  # at every tick
        return ""
    mine, other = json.loads(ours), json.loads(theirs)
    return "; ".join(
        f"{name} is {other.get(name)} there and {value} here"
        for name, value in mine.items()
        if other.get(name) != value
    )


def positions_of(message: "ComputeEdges.Request | ComputeEdges.Response") -> list[Point]:
    return [(position.x, position.y, position.z) for position in message.positions]


def doubles(values: Floats) -> "array[float]":
    """rclpy takes an array as it is, where it would check a list item by item."""
    return array("d", values.tobytes())


def fill_public_response(response: ComputeEdges.Response, snapshot: Snapshot) -> None:
    """For any caller: the original service's four fields, with nothing that locates a pad."""
    _fill_graph(response, snapshot, public_links(snapshot.positions, snapshot.links))


def fill_response(response: ComputeEdges.Response, snapshot: Snapshot) -> None:
    """For the referee: all of the snapshot."""
    _fill_graph(response, snapshot, snapshot.links)
    response.fresh = snapshot.batch.fresh
    response.time = snapshot.batch.time
    response.samples = doubles(snapshot.batch.samples)
    response.clearances = array("d", snapshot.clearances)
    response.anchors = doubles(snapshot.links.anchors)
    response.contacts = [ContactMessage(**contact._asdict()) for contact in snapshot.contacts]


def _fill_graph(response: ComputeEdges.Response, snapshot: Snapshot, links: Links) -> None:
    known = links.status != LinkState.UNKNOWN
    columns = (*pairs(len(snapshot.positions)), links.status, links.length, links.blocked_at)
    response.positions = [point(position) for position in snapshot.positions.tolist()]
    response.batteries = array("f", snapshot.batteries)
    rows = zip(*(column[known].tolist() for column in columns), strict=True)
    response.edges = [
        Edge(source=source, target=target, status=status, length=length, blocked_at=blocked_at)
        for source, target, status, length, blocked_at in rows
    ]
    response.collisions = snapshot.collisions


def snapshot_of(response: ComputeEdges.Response) -> Snapshot:
    """The inverse of `fill_response`."""
    nodes = len(response.positions)
    edges = np.array([_EDGE_FIELDS(edge) for edge in response.edges], dtype=np.float64)
    sources, targets, values = np.hsplit(edges.reshape(-1, 5), [1, 2])
    table = np.full((nodes, nodes, 3), (LinkState.UNKNOWN, np.nan, np.nan))
    table[sources.ravel().astype(int), targets.ravel().astype(int)] = values
    status, length, blocked_at = table[pairs(nodes)].T
    contacts = [
        Contact(
            contact.sample,
            contact.call,
            contact.voxel_distance,
            contact.mesh_distance,
            contact.threshold,
            tuple(contact.position.tolist()),
            tuple(contact.nearest.tolist()),
        )
        for contact in response.contacts
    ]
    return Snapshot(
        Batch(response.time, np.array(response.samples).reshape(-1, SAMPLE_WIDTH), response.fresh),
        np.array(positions_of(response)),
        list(response.batteries),
        Links(
            np.array(response.anchors).reshape(-1, 3), status.astype(np.uint8), length, blocked_at
        ),
        list(response.collisions),
        list(response.clearances),
        contacts,
    )
