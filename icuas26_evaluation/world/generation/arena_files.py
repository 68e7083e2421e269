"""A generated arena as the files that the competition package and Gazebo read."""

import math
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import writing
from icuas26_evaluation.world.generation.arena import BASE, SPAWNS, GeneratedArena
from icuas26_evaluation.world.maps.mesh_file import stl_bytes
from icuas26_evaluation.world.maps.octomap_file import map_bytes

_GAZEBO_SYSTEMS = {
    "Physics": "physics",
    "UserCommands": "user-commands",
    "SceneBroadcaster": "scene-broadcaster",
    "Contact": "contact",
    "Imu": "imu",
    "AirPressure": "air-pressure",
}

_WORLD = """<?xml version="1.0"?>
<!-- {description} -->
<sdf version="1.9">
  <world name="{name}_world">
    <gravity>0 0 -9.80665</gravity>
    <physics type="ode">
      <max_step_size>0.001</max_step_size>
      <real_time_factor>1</real_time_factor>
    </physics>
{systems}
    <plugin filename="libgz-sim-sensors-system.so" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <scene><ambient>0.5 0.5 0.5 1</ambient><grid>false</grid></scene>
    <light name="sun" type="directional">
      <direction>0.3 0.2 -1</direction>
      <diffuse>0.9 0.9 0.9 1</diffuse>
    </light>
    <model name="ground_plane">
      <static>true</static>
      <link name="ground">
        <collision name="surface">
          <geometry><plane><normal>0 0 1</normal><size>{size} {size}</size></plane></geometry>
        </collision>
      </link>
    </model>
    <include>
      <uri>model://{name}</uri>
      <pose>0 0 0 0 0 0</pose>
    </include>
{markers}
  </world>
</sdf>
"""

_MARKER = """    <include>
      <uri>model://aruco_markers/aruco_marker_{id:04}</uri>
      <pose>{x} {y} {z} {roll:.9f} 0 {yaw:.9f}</pose>
    </include>"""

_MODEL = """<?xml version="1.0"?>
<sdf version="1.9">
  <model name="{name}">
    <static>true</static>
    <link name="arena">
      <collision name="surface">
        <geometry><mesh><uri>model://{name}/meshes/{name}.stl</uri></mesh></geometry>
      </collision>
      <visual name="look">
        <geometry><mesh><uri>model://{name}/meshes/{name}.stl</uri></mesh></geometry>
        <material><ambient>0.7 0.7 0.75 1</ambient><diffuse>0.7 0.7 0.75 1</diffuse></material>
      </visual>
    </link>
  </model>
</sdf>
"""

_MODEL_CONFIG = """<?xml version="1.0"?>
<model>
  <name>{name}</name>
  <version>1.0</version>
  <sdf version="1.9">model.sdf</sdf>
  <description>An arena of pillars.</description>
</model>
"""


def arena_files(arena: GeneratedArena, name: str, worlds: Path, package: Path) -> dict[Path, bytes]:
    """`package` gets the `config` and `launch` folders. In ours they are inside `worlds`."""
    # Teams get the model's folder, so the seed stands only in the SDF, which is secret anyway.
    route = "".join(f"  - {list(corner)}\n" for corner in arena.route)
    spawns = "".join(f"{x},{y}\n" for x, y in SPAWNS)
    texts = {
        worlds / f"{name}_world.sdf": _world_sdf(arena, name),
        worlds / name / "model.sdf": _MODEL.format(name=name),
        worlds / name / "model.config": _MODEL_CONFIG.format(name=name),
        package / "config" / f"charging_{name}.yaml": _charging(arena),
        package / "config" / f"AGV_path_{name}.yaml": f"points:\n{route}",
        package / "launch" / "drone_spawn_list" / f"positions_{name}.txt": spawns,
    }
    return {path: text.encode() for path, text in texts.items()} | {
        worlds / name / "meshes" / f"{name}.stl": stl_bytes(arena.triangles()),
        worlds / name / "meshes" / f"{name}.bt": map_bytes(arena.voxel_map()),
    }


def write_files(files: dict[Path, bytes], *, overwrite: bool) -> None:
    """Writes nothing if a different file is in the way: past runs were judged on it."""
    for path, data in files.items():
        with writing(path):
            if not overwrite and path.exists() and path.read_bytes() != data:
                raise InputError(
                    f"{path}: exists and differs; choose another name, or give --overwrite"
                )
    for path, data in files.items():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def _world_sdf(arena: GeneratedArena, name: str) -> str:
    systems = (
        f'    <plugin filename="libgz-sim-{library}-system.so" name="gz::sim::systems::{system}"/>'
        for system, library in _GAZEBO_SYSTEMS.items()
    )
    markers = []
    for marker_id, marker in arena.markers.items():
        (x, y, z), (nx, ny, _) = marker.position, marker.normal
        # The marker's model faces +z; rolled upright, it faces -y.
        markers.append(
            _MARKER.format(
                id=marker_id, x=x, y=y, z=z, roll=math.pi / 2, yaw=math.atan2(nx, 0.0 - ny)
            )
        )
    return _WORLD.format(
        name=name,
        description=arena.description,
        size=round(arena.area.x_max - arena.area.x_min),
        systems="\n".join(systems),
        markers="\n".join(markers),
    )


def _charging(arena: GeneratedArena) -> str:
    lines = [
        "charging_area:",
        f"  upper_left: [{BASE.x_min}, {BASE.y_max}]",
        f"  down_right: [{BASE.x_max}, {BASE.y_min}]",
        "",
        "landing_areas:",
    ]
    for pad in arena.pads:
        xs, ys = (pad.square.x_min, pad.square.x_max), (pad.square.y_min, pad.square.y_max)
        lines += [f"  - name: pad_{pad.marker_id}", "    coords:"]
        lines += [f"      - [{x:.3f}, {y:.3f}, {pad.height:.3f}]" for x in xs for y in ys]
    return "\n".join(lines) + "\n"
