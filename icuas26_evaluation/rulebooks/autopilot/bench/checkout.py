"""The user's copy of Swarm, and the libraries that it needs. Nothing here imports them."""

import re
import sys
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text

SPEC_VERSION = "5.1.1.3"
PYPI_VERSION = "4.0.1.0"
_TESTED_BULLET = "2.0.0.7"
_INSTALL = (
    'in a clone of this package, run: pip install ".[swarm]" '
    "&& pip install --no-deps swarm-drone-gym==2.0.0.2"
)
_MODULES = ("pybullet", "gym_pybullet_drones", "gymnasium", "msgpack", "transforms3d")


@dataclass(frozen=True)
class Checkout:
    """A version of Swarm that we know how to drive."""

    package: Path  # the folder `swarm`
    version: str

    @property
    def notes(self) -> list[str]:
        """What the reader of a score must know."""
        if self.version == SPEC_VERSION:
            return []
        cause = f"Swarm {self.version} makes other tasks than {SPEC_VERSION}"
        return [f"{cause}, so this score predicts no validator's"]

    def code(self) -> list[Path]:
        """The files that decide a flight, apart from the maps' meshes."""
        return sorted(self.package.rglob("*.py"))

    def allowed_libraries(self) -> list[str]:
        """What a submission's requirements.txt may name."""
        listed = re.search(
            r"DOCKER_PIP_WHITELIST = {([^}]*)", read_text(self.package / "constants.py", MEGABYTE)
        )
        return re.findall(r'"([\w.-]+)"', listed[1]) if listed else []

    def check_libraries(self) -> list[str]:
        """Raises InputError unless Swarm can run in this Python. Returns advice."""
        if sys.version_info < (3, 11):
            raise InputError(
                f"Swarm needs Python 3.11 in an environment of its own; there, {_INSTALL}"
            )
        modules = (*_MODULES, "pkg_resources") if self.version == PYPI_VERSION else _MODULES
        if missing := [module for module in modules if find_spec(module) is None]:
            raise InputError(f"Swarm needs {', '.join(missing)}; {_INSTALL}")
        bullet = next(
            (found.version for found in metadata.distributions(name="swarm-bullet3")), None
        )
        if bullet is None or any(metadata.distributions(name="pybullet")):
            cause = "Swarm needs its own swarm-bullet3 in place of pybullet"
            raise InputError(f"{cause}; uninstall both, and {_INSTALL}")
        if bullet == _TESTED_BULLET:
            return []
        return [f"swarm-bullet3 is {bullet}; only {_TESTED_BULLET} has been checked"]


def find_checkout(folder: Path) -> Checkout:
    """`folder` is the repository's root, or the package `swarm` in it."""
    found = [
        path for path in (folder / "swarm", folder) if (path / "core/moving_drone.py").is_file()
    ]
    if not found:
        raise InputError(f"{folder}: is no checkout of Swarm: it has no swarm/core/moving_drone.py")
    package = found[0].resolve()
    if package.name != "swarm":
        raise InputError(f"{package}: Swarm's package must be in a folder named swarm")
    stated = re.search(
        r"""(?m)^__version__\s*=\s*["']([\w.+-]+)""", read_text(package / "__init__.py", MEGABYTE)
    )
    version = stated[1] if stated else "with no version"
    if version not in (SPEC_VERSION, PYPI_VERSION):
        raise InputError(
            f"{folder}: holds Swarm {version}, whose rules may differ; "
            f"the known versions are {SPEC_VERSION} (git checkout 3552fb3) and {PYPI_VERSION}"
        )
    return Checkout(package, version)
