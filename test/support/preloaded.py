"""What the server in `commands.py` imports once, so that no command has to. Nothing of ours is here."""

import gc
import importlib

import numba

for library in (
    "jinja2",
    "mcap.writer",
    "networkx",
    "rich.console",
    "scipy.linalg",
    "scipy.spatial",
    "trimesh",
    "yaml",
):
    importlib.import_module(library)

numba.njit(lambda: 0)()  # numba loads most of itself at the first call
gc.freeze()  # or each child's collector would copy every page
