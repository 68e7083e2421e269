"""The recorder against real PyBullet, in a small world laid out as Swarm's environment is."""

from types import SimpleNamespace

import numpy as np
import pytest

from icuas26_evaluation.rulebooks.autopilot.recorder import Recorder

bullet = pytest.importorskip("pybullet")
# A channel that is open at the top: its inside is free only if the mesh stays concave.
CHANNEL = "v -1 -1 1\nv -1 0 -1\nv -1 1 1\nv 1 -1 1\nv 1 0 -1\nv 1 1 1\nf 1 2 5 4\nf 2 3 6 5\n"
TURNED = (0.1, 0.2, 0.3, 0.86**0.5)


def make_env(client, kind, options, place):
    def body(kind, options, position, turn=(0, 0, 0, 1)):
        shape = bullet.createCollisionShape(kind, **options, physicsClientId=client)
        return bullet.createMultiBody(0, shape, -1, position, turn, physicsClientId=client)

    task = {
        "start": (0, 0, 2),
        "goal": (10, 0, 1),
        "search_radius": 5,
        "moving_platform": False,
        "horizon": 60,
    }
    return SimpleNamespace(
        CLIENT=client,
        PLANE_ID=body(bullet.GEOM_BOX, {"halfExtents": (100, 100, 5)}, (0, 0, -5)),
        DRONE_IDS=[body(bullet.GEOM_CYLINDER, {"radius": 0.06, "height": 0.025}, (0, 0, 2))],
        _platform_uids={body(bullet.GEOM_CYLINDER, {"radius": 0.6, "height": 0.2}, (10, 0, 0.9))},
        _current_platform_pos=task["goal"],
        task=SimpleNamespace(challenge_type=6, map_seed=1, sim_dt=0.02, **task),
        obstacle=body(kind, options, *place),
    )


@pytest.fixture
def client():
    connection = bullet.connect(bullet.DIRECT)
    yield connection
    bullet.disconnect(connection)


@pytest.mark.parametrize("shape", ["box", "cylinder", "concave", "convex"])
def test_a_recorded_flight_has_the_clearance_that_bullet_measures(
    cli, client, rows, tmp_path, shape
):
    (tmp_path / "channel.obj").write_text(CHANNEL)
    mesh = {"fileName": str(tmp_path / "channel.obj"), "meshScale": (1, 0.8, 0.5)}
    concave = mesh | {
        "flags": bullet.GEOM_FORCE_CONCAVE_TRIMESH,
        "collisionFrameOrientation": (0.1, 0, 0, 0.99**0.5),
    }
    world = {
        "box": (bullet.GEOM_BOX, {"halfExtents": (0.5, 0.2, 0.3)}, ((5, 1, 2), TURNED)),
        "cylinder": (bullet.GEOM_CYLINDER, {"radius": 0.3, "height": 1}, ((5, 1, 2), TURNED)),
        "concave": (bullet.GEOM_MESH, concave, ((5, 0, 1.8),)),
        "convex": (bullet.GEOM_MESH, mesh, ((5, 0, 0.8), TURNED)),
    }[shape]
    original, gaps = bullet.createMultiBody, []
    with Recorder(tmp_path / "out" / "flight.csv") as recorder:
        env = make_env(client, *world)
        for row in rows:
            bullet.resetBasePositionAndOrientation(env.DRONE_IDS[0], row[1:4], (0, 0, 0, 1), client)
            gaps += [
                near[8]
                for near in bullet.getClosestPoints(
                    env.DRONE_IDS[0], env.obstacle, 1, physicsClientId=client
                )
            ]
            recorder.add(env, {"state": np.append(row[1:10], np.zeros(132)).astype(np.float32)})
    result = cli.json("autopilot", tmp_path / "out" / "flight.csv")
    assert (result["environment"], result["outcome"], result["time"]) == ("forest", "LANDED", 6.5)
    assert result["min_clearance"] == pytest.approx(min(gaps), abs=0.0025)
    assert bullet.createMultiBody is original


def test_a_model_file_may_have_links_with_no_collision_shape(cli, client, rows, tmp_path):
    (tmp_path / "model.urdf").write_text(
        '<robot name="r"><link name="a"><collision><origin xyz="0 1 0"/>'
        '<geometry><box size="1 1 1"/></geometry>'
        '</collision></link><link name="b"/>'
        '<joint name="j" type="fixed"><parent link="a"/><child link="b"/></joint>'
        "</robot>"
    )
    with Recorder(tmp_path / "flight.csv") as recorder:
        env = make_env(client, bullet.GEOM_BOX, {"halfExtents": (1, 1, 1)}, ((50, 50, 1),))
        bullet.loadURDF(
            str(tmp_path / "model.urdf"), (5, 0, 2), useFixedBase=True, physicsClientId=client
        )
        for row in rows:
            recorder.add(env, {"state": row[1:10]})
    assert cli.json("autopilot", tmp_path / "flight.csv")["min_clearance"] == pytest.approx(
        0.44, abs=0.002
    )


def test_no_earlier_recording_is_replaced(save, rows):
    with pytest.raises(FileExistsError), Recorder(save(rows)):
        pass
