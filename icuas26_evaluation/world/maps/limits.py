# SHIM
from icuas26_evaluation.world.world_file import MAX_MESH_BYTES as MAX_MESH_BYTES
