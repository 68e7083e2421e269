"""The ComputeEdges service: its name, and a snapshot to and from its response."""

import hashlib
import hmac
import json
from array import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from icuas26_evaluation_interfaces.msg import Contact as ContactMessage
from icuas26_evaluation_interfaces.msg import Edge
from icuas26_evaluation_interfaces.srv import ComputeEdges

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.edges.samples import SAMPLE_WIDTH, Batch
from icuas26_evaluation.edges.snapshot import Contact, Snapshot
from icuas26_evaluation.nodes.display.secrecy import public_links
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.world.files import WorldFiles

SERVICE = "compute_edges"
_USED_BY_THE_EVALUATOR = (
    "mode clock charging_area comm_range landing_dwell collision_method collision_geometry collision_radius "
    "hull_radius min_obstacle_z glitch_threshold glitch_origin_radius landing_id_min landing_id_max pose_topic "
    "battery_topic status_topic image_topic agv_topic clock_topic"
)


def check_interface() -> None:
    """Raises InputError where the mounted code was updated, and the interface package not built again."""
    if "signature" not in ComputeEdges.Request.get_fields_and_field_types():
        raise InputError("icuas26_evaluation_interfaces is out of date; run launch/setup_icuas26_evaluation.sh again")


def fingerprint(settings: Settings, key: bytes) -> str:
    """What both nodes must agree on, as JSON, so that a difference can be named. Any caller may read it."""
    shared = {name: getattr(settings, name) for name in PARAMETERS if name in _USED_BY_THE_EVALUATOR.split()}
    return json.dumps(shared | {"UAVs": settings.uavs, "the world's digest": hashlib.sha256(key).hexdigest()[:12]})


def world_key(files: WorldFiles) -> bytes:
    """A key that only those have who know the world's secrets anyway. It is none of the hashes that logs show."""
    key = hashlib.blake2b(person=b"ComputeEdges")
    for role in sorted(files.files):
        key.update(files.files[role].data)
    return key.digest()


def signature(request: Any, key: bytes) -> str:
    """It covers the whole request, so one that is overheard cannot ask about other places."""
    positions = [(point.x, point.y, point.z) for point in request.positions]
    content = repr((request.session, request.cursor, positions)).encode() + request.known.tobytes()
    return hmac.new(key, content, "sha256").hexdigest()


def differences(ours: str, theirs: str) -> str:
    """In words; empty where two fingerprints are the same."""
    if ours == theirs:  # at every tick
        return ""
    mine, other = json.loads(ours), json.loads(theirs)
    return "; ".join(
        f"{key} is {other.get(key)} there and {mine[key]} here" for key in mine if other.get(key) != mine[key]
    )


def doubles(values: Floats) -> "array[float]":
    """rclpy takes an array as it is, where it would check a list item by item."""
    return array("d", values.tobytes())


def fill_public_response(response: Any, snapshot: Snapshot) -> None:
    """For any caller: the four fields of the original service, with nothing that shows where a pad is."""
    _fill_graph(response, snapshot, public_links(snapshot.positions, snapshot.links))


def fill_response(response: Any, snapshot: Snapshot) -> None:
    """For the referee: all of the snapshot."""
    _fill_graph(response, snapshot, snapshot.links)
    response.fresh = snapshot.batch.fresh
    response.time = snapshot.batch.time
    response.samples = doubles(snapshot.batch.samples)
    response.clearances = array("d", snapshot.clearances)
    response.anchors = doubles(snapshot.links.anchors)
    response.contacts = [ContactMessage(**contact._asdict()) for contact in snapshot.contacts]


def _fill_graph(response: Any, snapshot: Snapshot, links: Links) -> None:
    known = links.status != LinkState.UNKNOWN
    columns = (*pairs(len(snapshot.positions)), links.status, links.length, links.blocked_at)
    response.positions = [Point(x=x, y=y, z=z) for x, y, z in snapshot.positions.tolist()]
    response.batteries = array("f", snapshot.batteries)
    response.edges = [
        Edge(source=source, target=target, status=status, length=length, blocked_at=blocked_at)
        for source, target, status, length, blocked_at in zip(*(each[known].tolist() for each in columns), strict=True)
    ]
    response.collisions = snapshot.collisions


def snapshot_of(response: Any) -> Snapshot:
    """The inverse of `fill_response`."""
    nodes = len(response.positions)
    rows = [(edge.source, edge.target, edge.status, edge.length, edge.blocked_at) for edge in response.edges]
    table = np.full((nodes, nodes, 3), (LinkState.UNKNOWN, np.nan, np.nan))
    edges = np.array(rows, dtype=np.float64).reshape(-1, 5)
    table[edges[:, 0].astype(int), edges[:, 1].astype(int)] = edges[:, 2:]
    status, length, blocked_at = table[pairs(nodes)].T
    contacts = [
        Contact(
            *(each.sample, each.call, each.voxel_distance, each.mesh_distance, each.threshold),
            *(tuple(each.position.tolist()), tuple(each.nearest.tolist())),
        )
        for each in response.contacts
    ]
    return Snapshot(
        Batch(response.time, np.array(response.samples).reshape(-1, SAMPLE_WIDTH), response.fresh),
        np.array([(point.x, point.y, point.z) for point in response.positions]),
        list(response.batteries),
        Links(np.array(response.anchors).reshape(-1, 3), status.astype(np.uint8), length, blocked_at),
        list(response.collisions),
        list(response.clearances),
        contacts,
    )
