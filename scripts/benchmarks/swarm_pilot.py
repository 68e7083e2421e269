"""The policy of swarm_flights.py. It flies to the search area's centre, then lands on the pad.

It steers by the depth image, but cannot recognise a pad: pads.json tells it where each one starts.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
SPEED_LIMIT = 3.0  # m/s
ACCELERATION = 0.05  # m/s in a step
TANGENTS = np.linspace(0.81, -0.81, 14)
RAYS = np.stack(np.broadcast_arrays(1.0, TANGENTS, TANGENTS[:, None]), axis=-1).reshape(-1, 3)
RAYS /= np.linalg.norm(RAYS, axis=1, keepdims=True)


def free_distances(depth: Array) -> Array:
    """In metres, along each of RAYS and the cells around it."""
    cells = depth.reshape(16, 8, 128).min(axis=1).reshape(16, 16, 8).min(axis=2)
    cells = np.minimum(np.minimum(cells[:-2], cells[2:]), cells[1:-1])
    cells = np.minimum(np.minimum(cells[:, :-2], cells[:, 2:]), cells[:, 1:-1])
    return np.asarray(0.5 + 19.5 * cells.ravel())


def turned_rays(pitch: float, yaw: float) -> Array:
    """RAYS in the world's frame."""
    down = np.array(
        [[np.cos(pitch), 0, np.sin(pitch)], [0, 1, 0], [-np.sin(pitch), 0, np.cos(pitch)]]
    )
    left = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    return np.asarray(RAYS @ (left @ down).T)


class DroneFlightController:
    """Prints a digest of everything that it has seen."""

    def reset(self) -> None:
        # A row is the start, then the pad.
        self.pads = np.array(json.loads(Path(__file__).with_name("pads.json").read_text()))
        self.steps, self.seen = 0, hashlib.sha256()
        self.velocity, self.searched = np.zeros(3), False

    def act(self, observation: dict[str, Array]) -> list[float]:
        depth, state = observation["depth"], observation["state"].astype(float)
        self.steps += 1
        self.seen.update(depth.tobytes() + observation["state"].tobytes())
        print(self.steps, self.seen.hexdigest())
        if self.steps == 1:
            self.pad = self.pads[np.linalg.norm(self.pads[:, :3] - state[:3], axis=1).argmin(), 3:]
        self.searched |= bool(np.hypot(*state[138:140]) < 4)
        way = self.pad - state[:3]
        if not self.searched:
            way[:2] = state[138:140]
        wanted, heading = self._course(way, state, depth)
        change = wanted - self.velocity
        self.velocity += change * min(1, ACCELERATION / (np.linalg.norm(change) + 1e-9))
        return [*self.velocity, float(np.linalg.norm(self.velocity)) / SPEED_LIMIT, heading / np.pi]

    def _course(self, way: Array, state: Array, depth: Array) -> tuple[Array, float]:
        """The velocity and the heading to take."""
        aside, altitude, heading = np.hypot(*way[:2]), 20 * state[137], np.arctan2(way[1], way[0])
        if self.steps < 60:
            return np.array([0, 0, 1.5]), heading
        if aside < 1.5 and way[2] < 0.1:
            return np.array([*way[:2], max(0.8 * way[2] - 0.3, -2) * (aside < 0.3)]), state[5]
        climb = np.clip(max(way[2] + 1.5, 2.5 - altitude) / min(aside, 6), -0.4, 0.8)
        rays, free = turned_rays(state[4], state[5]), free_distances(depth)
        direction = np.array([np.cos(heading), np.sin(heading), climb]) / np.hypot(1, climb)
        openness = np.minimum(free / min(aside + 0.5, 5), 1)
        best = np.argmax(rays @ direction + 0.1 * rays[:, 2] + 2 * openness)
        if free[best] < 1.2:
            return np.array([0, 0, 1.0]), heading
        speed = min(2.8, aside, 0.6 * free[best]) * max(rays[best] @ direction, 0.1)
        return speed * rays[best], heading
