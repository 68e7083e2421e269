"""Voxel maps, meshes and their compiled kernels."""
