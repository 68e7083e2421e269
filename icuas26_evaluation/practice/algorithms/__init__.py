"""The built-in algorithms, and finding a user's by name."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from icuas26_evaluation.common.errors import InputError

if TYPE_CHECKING:
    from icuas26_evaluation.practice.interface import Algorithm

BUILT_IN = {name: f"{__name__}.{name}:{name.title()}" for name in ("follow", "relay", "fiedler")}


def plain_name(name: str) -> str:
    """`pilots.mine:Mine` for `./pilots/mine.py:Mine`, and `relay` for `Relay`."""
    if name.lower() in BUILT_IN:
        return name.lower()
    return name.removeprefix("./").replace(".py:", ":").replace("/", ".")


def split_name(name: str) -> tuple[str, str]:
    """The names of an algorithm's module and class. Nothing is imported."""
    module_name, _, class_name = BUILT_IN.get(plain_name(name), plain_name(name)).rpartition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), class_name)):
        choices = f"{', '.join(BUILT_IN)} or module:Class, like mine:Mine for ./mine.py"
        raise InputError(f"{name}: an algorithm is {choices}")
    return module_name, class_name


def import_users_module(module_name: str, name: str) -> ModuleType:
    """From the current folder, unless it is installed. An InputError begins with `name`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return importlib.import_module(module_name)
    except Exception as error:
        raise InputError(f"{name}: cannot be imported: {type(error).__name__}: {error}") from error


def load_algorithm(name: str) -> "type[Algorithm]":
    """A built-in one, or `module:Class` from the current folder or an installed module."""
    module_name, class_name = split_name(name)
    module = import_users_module(module_name, name)
    found: type[Algorithm] | None = getattr(module, class_name, None)
    if found is None or not isinstance(found, type) or not hasattr(found, "act"):
        source = module.__file__ or module_name
        raise InputError(f"{name}: {source} has no class {class_name} with a method act")
    return found
