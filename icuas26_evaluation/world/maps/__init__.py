"""Voxel maps and meshes: their files, and how they agree."""
