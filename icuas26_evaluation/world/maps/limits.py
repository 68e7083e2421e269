"""What map and mesh files may be, apart from their readers so that finding a file loads no compiler."""

from icuas26_evaluation.common.files import MEGABYTE

MAX_MAP_BYTES = 100 * MEGABYTE
MAX_MESH_BYTES = 128 * MEGABYTE
MESH_SUFFIXES = (".stl", ".obj", ".dae")
