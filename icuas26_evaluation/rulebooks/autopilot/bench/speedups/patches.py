"""Leaves out work of Swarm that no flight depends on. No byte of an observation may change."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.bench.speedups.pieces import MeshBoxes
from icuas26_evaluation.rulebooks.autopilot.bench.speedups.splitting import parts_of
from icuas26_evaluation.rulebooks.autopilot.bench.speedups.visibility import Visibility

_LIGHT_MAPS = ("city", "open")  # choosing what to draw would cost more than it saves
# In m past the radius of its path: a pad strays by 0.5, has a radius of 0.6 and looks 0.15 ahead.
_PAD_REACH = 2.5


def speed_up_process(bullet: Any) -> None:
    """Changes PyBullet and the controller, for every flight of this process."""
    set_filter, create_visual = bullet.setCollisionFilterGroupMask, bullet.createVisualShape

    # Swarm turns far bodies off, and turns them on again in the drone's group. They then collide
    # with each other, which moves nothing and takes most of a step's time. This makes them static.
    def keep_static(body: int, link: int, group: int, mask: int, **options: Any) -> None:
        set_filter(
            body, link, *((2, 1) if (group, mask) == (1, 0xFF) else (group, mask)), **options
        )

    def create_in_parts(*arguments: Any, **options: Any) -> Any:
        parts = [str(part) for part in parts_of(Path(options.get("fileName", "")))]
        if not parts:
            return create_visual(*arguments, **options)
        client = options["physicsClientId"]
        return bullet.createVisualShapeArray(
            [bullet.GEOM_MESH] * len(parts), fileNames=parts, physicsClientId=client
        )

    bullet.setCollisionFilterGroupMask, bullet.createVisualShape = keep_static, create_in_parts
    bullet.loadTexture = lambda *_, **__: -1  # no texture, as the camera sees no colour
    _speed_up_controller()


def _speed_up_controller() -> None:
    """Replaces two library calls, in whose checks the controller spends half of its time."""

    def cross(a: Floats, b: Floats) -> Floats:
        (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
        return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])

    controller: Any = import_module("gym_pybullet_drones.control.DSLPIDControl")
    rotation = controller.Rotation
    controller.np = SimpleNamespace(**vars(np) | {"cross": cross})
    controller.Rotation = SimpleNamespace(
        from_matrix=partial(rotation.from_matrix, assume_valid=True),
        from_euler=rotation.from_euler,
        from_quat=rotation.from_quat,
    )


def build_fast(bullet: Any, build: Callable[[], Any], environment: str) -> Any:
    """Swarm's environment of one episode, as `build` makes it, with less work in each step."""
    mesh_boxes = MeshBoxes(bullet)
    with patch.multiple(
        bullet, createVisualShape=mesh_boxes.create_shape, createMultiBody=mesh_boxes.create_body
    ):
        env = build()
    client = {"physicsClientId": env.CLIENT}
    bodies = [
        bullet.getBodyUniqueId(index, **client) for index in range(bullet.getNumBodies(**client))
    ]
    env._computeReward = lambda: 0.0  # for training
    if environment not in _LIGHT_MAPS:
        moving = {int(env.DRONE_IDS[0]), *env._end_platform_uids}
        pieces = mesh_boxes.pieces((body for body in bodies if body not in moving), env.CLIENT)
        _hide_unseen_bodies(bullet, env, Visibility(bullet, env.CLIENT, pieces))
    if env._moving:
        _limit_pad_checks(bullet, env, bodies)
    return env


def _hide_unseen_bodies(bullet: Any, env: Any, visibility: Visibility) -> None:
    render = bullet.getCameraImage

    def look_and_render(**options: Any) -> Any:
        visibility.look(options["viewMatrix"], options["projectionMatrix"], env._cull_vis_hidden)
        return render(**options)

    looking_first = patch.object(bullet, "getCameraImage", look_and_render)
    env._getDroneImages = looking_first(env._getDroneImages)


def _limit_pad_checks(bullet: Any, env: Any, bodies: list[int]) -> None:
    """Swarm measures from a moving pad to every body in each step. This lists those in reach."""
    client = {"physicsClientId": env.CLIENT}
    centre, reach = env._platform_orbit_center, env._platform_radius + _PAD_REACH

    def in_reach(body: int) -> bool:
        links = range(-1, bullet.getNumJoints(body, **client))
        boxes = np.array([bullet.getAABB(body, link, **client) for link in links])
        low, high = boxes.min(axis=(0, 1)), boxes.max(axis=(0, 1))
        return bool(np.all((low < centre + reach) & (high > centre - reach)))

    near = list(filter(in_reach, bodies))
    listing_near_bodies = patch.multiple(
        bullet, getNumBodies=lambda **_: len(near), getBodyUniqueId=lambda index, **_: near[index]
    )
    env._platform_path_blocked = listing_near_bodies(env._platform_path_blocked)
