"""Serves colcon and pip. The metadata is here, where Ubuntu 22.04's setuptools can read it."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "icuas26_evaluation"
RULEBOOKS = ["pyulog>=1.0.1", "shapely>=2.0"]
# swarm-drone-gym would bring torch, so docs/how-to/autopilot.md installs it with --no-deps.
# It imports pkg_resources, which newer setuptools lack.
SWARM = [
    "gymnasium==0.29.1",
    "msgpack",
    "numpy>=2.0.1",
    "scipy>=1.17",
    "setuptools<81",
    "swarm-bullet3==2.0.0.7",
    "transforms3d",
]
CLUSTER = ["distributed>=2023.1"]
LEARNING = ["gymnasium>=1.1", "pettingzoo>=1.24"]
# Not in `all`: it would hide the container's own OpenCV, which cv_bridge is compiled against.
CAMERA = ["opencv-contrib-python-headless>=4.5.4"]
# The simulator's fork is 0.1.24. cflib needs numpy 2 from 0.1.28 on, and numpy 1 before that.
RADIO = [
    "cflib>=0.1.24,<0.1.28; python_version < '3.13'",
    "cflib>=0.1.28; python_version >= '3.13'",
]


def files_under(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if "__pycache__" not in path.parts)


def shared_files() -> list[tuple[str, list[str]]]:
    """The folders that `shipped.py` and `ros2 launch` look for under share/."""
    return [
        (f"share/{NAME}/{path.parent}", [str(path)])
        for folder in ("config", "launch", "worlds")
        for path in files_under(Path(folder))
    ]


def report_files() -> list[str]:
    """The templates, styles and scripts of the pages."""
    return [str(path.relative_to(NAME)) for path in files_under(Path(NAME, "report"))]


setup(
    name=NAME,
    version="3.0.0",
    description="The referee of the ICUAS'26 drone-swarm competition",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", *report_files()]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files(),
    ],
    install_requires=[
        "gymnasium>=0.29",
        "jinja2>=3.0",
        "lz4>=3.1",
        "matplotlib>=3.5.1",
        "mcap>=1.5",  # the first whose writer can flush
        "networkx>=2.4",
        "numba>=0.57.1,!=0.58.0",  # 0.58.0 installs beside numpy 1.21, then fails on import
        "numpy>=1.21",
        "octomap-python>=1.10",
        "psutil>=5.9",
        "pycollada>=0.8",  # trimesh reads DAE meshes with it
        "pyyaml>=5.4",
        "rich>=13",
        "rosbags>=0.11",
        "scipy>=1.8",
        "trimesh>=4.8.3,<5",  # 5.2 installs beside numpy 1.21, then fails on import
        "zstandard>=0.19",
    ],
    extras_require={
        "rulebooks": RULEBOOKS,
        "radio": RADIO,
        "camera": CAMERA,
        "cluster": CLUSTER,
        "learning": LEARNING,
        "swarm": SWARM,
        "all": RULEBOOKS + CLUSTER + LEARNING,
        "test": [
            *CAMERA,
            "playwright",
            "pybullet; python_version < '3.12'",
            "pytest",
            "pytest-xdist",
        ],
    },
    entry_points={
        "console_scripts": [
            f"edge_evaluator_node = {NAME}.nodes.evaluator.node:main",
            f"eval_node = {NAME}.nodes.referee.node:main",
            f"hardware_safety_node = {NAME}.nodes.safety.node:main",
            f"icuas26-eval = {NAME}.cli.main:main",
            f"pilot_node = {NAME}.nodes.practice.pilot_node:main",
            f"practice_node = {NAME}.nodes.practice.simulator_node:main",
        ]
    },
    zip_safe=False,
)
