"""Competition packages on disk, for the tests of world loading."""

import numpy as np
from scipy import ndimage
from trimesh.creation import box

from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.maps.mesh_file import stl_bytes
from icuas26_evaluation.world.maps.octomap_file import map_bytes
from support.shapes import voxels_of

BLOCK = ((2.0, 1.0, 0.0), (3.0, 3.0, 2.0))
CHARGING = "charging_area:\n  upper_left: [-1, 0.5]\n  down_right: [1, -0.5]\n"
MESH = "<mesh><uri>model://hall/meshes/hall.stl</uri></mesh>"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def include(uri, pose=None):
    return f"<include><uri>{uri}</uri>{f'<pose>{pose}</pose>' if pose else ''}</include>\n"


def world_sdf(body):
    return f'<?xml version="1.0"?>\n<sdf version="1.9"><world name="w">\n{body}</world></sdf>\n'


def model(geometry=MESH, *, own="", link="", collision="", name="hall"):
    return (
        f'<model name="{name}"><static>true</static>{own}<link name="l">{link}'
        f'<collision name="c">{collision}<geometry>{geometry}</geometry></collision></link></model>'
    )


def make_hall(package, *, mesh=BLOCK):
    """The world `hall`: one block on a 10 m floor."""
    worlds = package / "worlds"
    occupied = np.zeros((100, 100, 21), dtype=bool)
    occupied[:, :, 0] = occupied[70:80, 60:80, :] = True
    write(worlds / "hall/meshes/hall.stl", stl_bytes(box(bounds=mesh).triangles))
    write(worlds / "hall/meshes/hall.bt", map_bytes(VoxelMap(occupied, (-5.0, -5.0, -0.1), 0.1)))
    write(worlds / "hall/model.sdf", f"<sdf>{model()}</sdf>")
    write(worlds / "hall_world.sdf", world_sdf(include("model://hall")))
    write(package / "config/charging_hall.yaml", CHARGING)
    return package


def hall_with(package, body):
    write(make_hall(package) / "worlds/hall_world.sdf", world_sdf(include("model://hall") + body))
    return package


def by_the_organisers_recipe(boxes, resolution, shift):
    """A hollow map on a lattice of its own, each voxel then inserted by its low corner."""
    moved = np.array(boxes) - np.tile(np.multiply(shift, resolution), 2)
    solid = voxels_of(moved, resolution)
    occupied = solid.occupied()
    return VoxelMap(occupied & ~ndimage.binary_erosion(occupied), solid.origin, resolution)


def find(package, world="hall", **settings):
    return find_world_files(Settings(world=world, competition_dir=str(package), **settings))


def load(package, world="hall", **settings):
    return load_world(find(package, world, **settings), Settings(**settings))
