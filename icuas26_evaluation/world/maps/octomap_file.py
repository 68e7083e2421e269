"""OctoMap's `.bt` and `.ot` files, to and from a voxel map."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import octomap

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.common.files import read_bytes
from icuas26_evaluation.geometry.kernels.octree_stream import (
    CUT_SHORT,
    DEPTH,
    TOO_DEEP,
    scan_octree,
)
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.problems import WorldFileError
from icuas26_evaluation.world.world_file import MAX_MAP_BYTES

MAX_NODES = 16_000_000
MAX_VOXELS = 500_000_000
"""In the box around the occupied voxels. Layers are stored eight to a byte, so a map counts as
at least eight high."""

_HEADER = re.compile(rb"# Octomap OcTree (binary )?file.*\n((?:.*\n){1,200}?)data\r?\n")
_LONGEST_HEADER = 1 << 16
_NODE_BYTES = {"OcTree": 5, "ColorOcTree": 8}
"""For each kind of `.ot`, which is also the name of the library's class that reads it."""
_KEY_OF_ZERO = 1 << (DEPTH - 1)
_CHUNK = 1 << 16


class LoadedVoxelMap(VoxelMap):
    """A voxel map that can come from a file. The package offers it as `VoxelMap`."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "LoadedVoxelMap":
        """Read an OctoMap `.bt` or `.ot` file.

        Raises InputError if it is missing, empty, damaged or too large.
        """
        return parse_map(read_bytes(Path(path), MAX_MAP_BYTES), str(path))


class _MapFile(NamedTuple):
    binary: bool
    kind: str
    nodes: int
    resolution: float
    body: bytes


def parse_map(data: bytes, name: str) -> LoadedVoxelMap:
    """The first line tells `.bt` from `.ot`, whatever the file's suffix."""
    file = _parse_header(data, name)
    low, high = _occupied_keys(file, name)
    tree = _read_tree(file)
    if tree.size() != file.nodes:
        cause = f"it has {tree.size()} nodes, and its header says {file.nodes}"
        raise WorldFileError(name, f"the map is damaged: {cause}")
    origin = (low - _KEY_OF_ZERO) * file.resolution
    occupied = np.zeros(high - low, dtype=bool)
    solid = filter(tree.isNodeOccupied, tree.begin_leafs())
    leaves = ((leaf.getX(), leaf.getY(), leaf.getZ(), leaf.getSize()) for leaf in solid)
    while len(
        cubes := np.fromiter(chain.from_iterable(islice(leaves, _CHUNK)), float).reshape(-1, 4)
    ):
        sides = np.rint(cubes[:, 3] / file.resolution).astype(int)
        corners = np.rint((cubes[:, :3] - origin) / file.resolution - sides[:, None] / 2).astype(
            int
        )
        occupied[tuple(corners.T)] = True
        for (x, y, z), side in zip(
            corners[sides > 1].tolist(), sides[sides > 1].tolist(), strict=True
        ):
            occupied[x : x + side, y : y + side, z : z + side] = True
    return LoadedVoxelMap(
        occupied, origin, file.resolution, (tree.getMetricMin(), tree.getMetricMax())
    )


def map_bytes(voxels: VoxelMap) -> bytes:
    """A `.bt` file. Two free voxels in opposite corners keep the extent."""
    origin, resolution = np.array(voxels.origin), voxels.resolution
    low, high = np.array(voxels.extent)
    if not np.allclose(origin / resolution, np.rint(origin / resolution), rtol=0, atol=1e-6):
        raise ValueError("an OctoMap's origin must be a whole number of voxels from zero")
    tree = octomap.OcTree(resolution)
    tree.updateNodes([low + resolution / 2, high - resolution / 2], False)
    for x, plane in enumerate(voxels.occupied()):
        cells = np.insert(np.argwhere(plane), 0, x, axis=1)
        tree.updateNodes(list(origin + (cells + 0.5) * resolution), tree.getClampingThresMaxLog())
    with _library_silenced():
        written = bytes(tree.writeBinary())
    # The library rounds the resolution to six digits.
    return re.sub(rb"(?m)^res .*$", b"res %r" % resolution, written, count=1)


def _parse_header(data: bytes, name: str) -> _MapFile:
    if not data:
        raise WorldFileError(name, "the map file is empty")
    header = _HEADER.match(data, 0, _LONGEST_HEADER)
    if not header:
        raise WorldFileError(name, "not an OctoMap .bt or .ot file, or cut short in its header")
    fields = dict(re.findall(r"(?m)^(id|size|res)[ \t]+(\S+)", header[2].decode("latin-1")))
    try:
        file = _MapFile(
            bool(header[1]),
            fields["id"],
            int(fields["size"]),
            float(fields["res"]),
            data[header.end() :],
        )
    except (KeyError, ValueError):
        raise WorldFileError(name, "the map's header needs an id, a whole size and a res") from None
    if not 1e-4 <= file.resolution <= 1e3:
        raise WorldFileError(
            name, f"a resolution of {file.resolution:g} m is not between 0.0001 and 1000"
        )
    if not file.binary and file.kind not in _NODE_BYTES:
        kinds = " and ".join(_NODE_BYTES)
        raise WorldFileError(name, f"holds a {file.kind[:40]!r}; only {kinds} can be read")
    if file.nodes <= 0:
        raise WorldFileError(name, "the map is empty")
    return file


def _records(file: _MapFile) -> tuple[Ints, Ints, int]:
    """Each record's branches and solid eighths, for `scan_octree`; and the count of all nodes."""
    width = 2 if file.binary else _NODE_BYTES[file.kind]
    count = min(len(file.body) // width, MAX_NODES + 1)
    if not file.binary:
        layout = {
            "names": ["odds", "children"],
            "formats": ["<f4", "u1"],
            "offsets": [0, width - 1],
        }
        nodes = np.frombuffer(file.body, np.dtype(layout), count)  # type: ignore[call-overload]
        is_solid_leaf = (nodes["children"] == 0) & (nodes["odds"] >= 0)
        return nodes["children"].copy(), is_solid_leaf * np.uint8(255), count
    # Two bits a child: unknown, free, occupied, or a record of its own.
    words = np.frombuffer(file.body, "<u2", count)
    states = np.arange(1 << 16, dtype="u2")[:, None] >> np.arange(0, 16, 2, dtype="u2") & 3
    branches, solid = (
        np.packbits(states == state, axis=1, bitorder="little")[:, 0] for state in (3, 2)
    )
    # The library takes a record without children for an occupied leaf.
    solid[0] = 255
    children = (states > 0).sum(axis=1, dtype=np.uint8)
    return branches[words], solid[words], 1 + int(children[words].sum())


def _occupied_keys(file: _MapFile, name: str) -> tuple[Ints, Ints]:
    """The box around the occupied voxels, once the body has proved safe to hand to the library."""
    branches, solid, nodes = _records(file)
    if nodes > MAX_NODES:
        raise WorldFileError(
            name, f"the map has more than the limit of {MAX_NODES:,} nodes", "use larger voxels"
        )
    bounds = np.array([[1 << DEPTH] * 3, [0] * 3], dtype=np.int64)
    used = scan_octree(
        branches, solid, np.zeros((DEPTH + (not file.binary), 4), dtype=np.int64), bounds
    )
    if used == CUT_SHORT:
        raise WorldFileError(name, "the map is cut short or damaged", "copy it again")
    if used == TOO_DEEP:
        raise WorldFileError(name, f"the map is damaged: its tree is deeper than {DEPTH} levels")
    shape = (bounds[1] - bounds[0]).tolist()
    if min(shape) <= 0:
        raise WorldFileError(name, "the map is empty: it has no occupied voxel")
    if shape[0] * shape[1] * max(shape[2], 8) > MAX_VOXELS:
        size = " x ".join(map(str, shape))
        raise WorldFileError(
            name,
            f"the map spans {size} voxels, over the limit of {MAX_VOXELS:,}",
            "use larger voxels",
        )
    return bounds[0], bounds[1]


def _read_tree(file: _MapFile) -> Any:
    """The library gets a header of our own, so that it reads the very body that was scanned."""
    title, kind = ("binary file", "OcTree") if file.binary else ("file", file.kind)
    fields = f"id {kind}\nsize {file.nodes}\nres {file.resolution!r}"
    data = f"# Octomap OcTree {title}\n{fields}\ndata\n".encode() + file.body
    with _library_silenced():
        if not file.binary:
            return getattr(octomap, kind).read(data)
        tree = octomap.OcTree(file.resolution)
        tree.readBinary(data)
        return tree


@contextmanager
def _library_silenced() -> Iterator[None]:
    """The library's C++ reports its progress on the process's standard error."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
