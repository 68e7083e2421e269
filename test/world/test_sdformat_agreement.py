"""Random worlds, placed by us and by SDFormat's own library."""

import random
import subprocess
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icuas26_evaluation.world.sdf.layout import read_layout
from support.packages import find, load, write
from support.paths import REPO

WORLDS = 10
CONFIG = "<model><name>m</name><sdf version='1.9'>body.sdf</sdf></model>"


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    headers = list(Path("/usr/include").glob("sdformat-12*"))
    if not headers:
        pytest.skip("needs Debian 12's libsdformat-dev")
    headers += Path("/usr/include/ignition").glob("*[0-9]")
    program = tmp_path_factory.mktemp("oracle") / "poses"
    source = REPO / "test/support/sdformat_poses.cpp"
    flags = [*(f"-I{path}" for path in headers), "-lsdformat12", "-lignition-math6"]
    subprocess.run(["c++", "-std=c++17", "-w", source, "-o", program, *flags], check=True)
    return program


class RandomWorld:
    """Every name is unique, and a pose may be relative to any frame made before it in its scope."""

    def __init__(self, seed, worlds):
        self.rng, self.worlds = random.Random(seed), worlds
        self.numbers = count(seed * 1000)
        self.is_old = seed % 5 == 0

    def name(self, kind):
        return f"{kind}_{next(self.numbers)}"

    def pose(self, frames=(), *, always=False):
        rng = self.rng
        if not always and rng.random() < 0.25:
            return ""
        frame = rng.choice(frames) if frames and rng.random() < 0.7 else ""
        attributes = f"{'frame' if self.is_old else 'relative_to'}='{frame}'"
        values = [rng.uniform(-3, 3) for _ in range(6)]
        if not self.is_old and (notation := rng.randrange(3)):
            attributes += " degrees='true'" if notation == 1 else " rotation_format='quat_xyzw'"
            if notation == 2:  # the library does not normalise it
                values[3:] = Rotation.from_rotvec(values[3:]).as_quat()
        return f"<pose {attributes}>{' '.join(f'{value:.9f}' for value in values)}</pose>"

    def document(self, body):
        return f"<sdf version='{'1.6' if self.is_old else '1.9'}'>{body}</sdf>"

    def model_body(self, depth):
        """The elements of a model, and the frames in it."""
        frames, body = [], "<static>true</static>"
        for _ in range(2):
            link = self.name("link")
            box = "<geometry><box><size>1 1 1</size></box></geometry>"
            collision = (
                f"<collision name='{self.name('collision')}'>{self.pose(frames)}{box}</collision>"
            )
            body += f"<link name='{link}'>{self.pose(frames)}{collision}</link>"
            frames.append(link)
        joint = self.name("joint")
        ends = f"<parent>{frames[0]}</parent><child>{frames[1]}</child>"
        body += f"<joint name='{joint}' type='fixed'>{ends}{self.pose()}</joint>"
        frames.append(joint)
        return body + self.contents(frames, depth + 1), frames

    def contents(self, frames, depth):
        body = ""
        for _ in range(3 - depth):
            if not self.is_old:
                frame, anchor = self.name("frame"), self.rng.choice(["", *frames])
                body += f"<frame name='{frame}' attached_to='{anchor}'>{self.pose(frames)}</frame>"
                frames.append(frame)
            body += self.model(frames, depth)
        return body

    def model(self, frames, depth):
        rng = self.rng
        is_marker = depth > 0 and rng.random() < 0.3
        name = self.name("aruco_marker" if is_marker else "model")
        body, inner = ("<link name='face'/>", []) if is_marker else self.model_body(depth)
        placement = rng.choice(inner) if inner and not self.is_old and rng.random() < 0.4 else ""
        merged = False
        if rng.random() < 0.4:
            attribute = f"placement_frame='{placement}'" if placement else ""
            text = f"<model name='{name}' {attribute}>{self.pose(frames)}{body}</model>"
        else:
            write(self.worlds / name / "model.config", CONFIG)
            write(
                self.worlds / name / "body.sdf",
                self.document(f"<model name='{name}'>{self.pose()}{body}</model>"),
            )
            merged = depth > 0 and not (is_marker or self.is_old) and rng.random() < 0.4
            text = f"<uri>model://{name}</uri>{self.pose(frames, always=bool(placement))}"
            text += f"<placement_frame>{placement}</placement_frame>" if placement else ""
            if not is_marker and rng.random() < 0.5:
                name = self.name("renamed")
                text += f"<name>{name}</name>"
            text = (
                f"<include merge='true'>{text}</include>"
                if merged
                else f"<include>{text}</include>"
            )
        frames += inner if merged else [name, *(f"{name}::{frame}" for frame in inner)]
        return text


@pytest.mark.slow
def test_every_collision_and_marker_stands_where_sdformat_puts_it(tmp_path, oracle):
    worlds, paths = tmp_path / "worlds", []
    for seed in range(WORLDS):
        maker = RandomWorld(seed, worlds)
        text = maker.document(f"<world name='w'>{maker.contents([], 0)}</world>")
        paths.append(write(worlds / f"w{seed}.sdf", text))
    result = subprocess.run([oracle, worlds, *paths], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.splitlines()]
    theirs = {row[1]: np.array(row[2:], dtype=float).reshape(3, 4) for row in rows}

    collisions, markers = {}, {}
    for seed in range(WORLDS):
        files = find(tmp_path, f"w{seed}").files
        for shape in read_layout(
            f"w{seed}", files["sdf"], lambda role, _, files=files: files.get(role)
        ).shapes:
            collisions[shape.collision.get("name")] = shape.model.collision_pose(
                shape.link, shape.collision
            )[:3]
        markers |= load(
            tmp_path, f"w{seed}", charging_area=(0, 0, 1, 1), min_obstacle_z=100
        ).markers

    assert len(collisions) > 100
    assert len(markers) > 10
    ours = collisions | {
        f"aruco_marker_{marker_id}": position for marker_id, position in markers.items()
    }
    assert ours.keys() == {name for name in theirs if name.startswith(("collision", "aruco"))}
    for name, placed in ours.items():
        # The library rounds a pose to six digits where it passes through text.
        assert placed == pytest.approx(
            theirs[name] if name in collisions else theirs[name][:, 3], abs=1e-3
        ), name
