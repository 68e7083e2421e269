"""A user's algorithm as it was when the sweep began: its source goes with each job, and is imported afresh there."""

import ast
import importlib.abc
import importlib.util
import linecache
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from icuas26_evaluation.batch.digests import digest_of, digest_of_files
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.practice.algorithms import split_name

MOST_MODULES = 1000
MOST_BYTES = 16 * MEGABYTE
_PACKAGE = Path(__file__).parents[2]


@dataclass(frozen=True)
class Module:
    """One source file, or a folder without `__init__.py`."""

    path: str
    source: bytes
    folders: tuple[str, ...] | None
    """Where its submodules are, if it is a package."""


@dataclass(frozen=True)
class Code:
    """An algorithm, and the user's modules that it can import. What pip has installed is not among them."""

    name: str
    modules: Mapping[str, Module]
    version: str
    """Changes with the source."""

    @classmethod
    def of(cls, name: str) -> "Code":
        """Runs none of it. Raises InputError if there is no such module."""
        module_name, _ = split_name(name)
        top = module_name.partition(".")[0]
        if top == _PACKAGE.name:
            return cls(name, {}, digest_of_files(sorted((_PACKAGE / "practice/algorithms").rglob("*.py"))))
        if (spec := _find(top)) is None:
            raise InputError(f"{name}: there is no {top}.py in {Path.cwd()}, and no such module is installed")
        if top in sys.stdlib_module_names or (is_installed(spec.origin) and Path(f"{top}.py").exists()):
            raise InputError(f"{name}: Python has another module called {top}; rename yours")
        modules = _reachable(name, module_name)
        installed = [Path(each) for each in _places(spec) if is_installed(each)]
        sources = sorted((each, module.source) for each, module in modules.items())
        return cls(name, modules, digest_of((sources, digest_of_files(installed))))

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Meanwhile, imports find our copies. Afterwards they are forgotten, with all that an episode left in them."""
        importer = _Importer(self.modules)
        sys.meta_path.insert(0, importer)
        try:
            yield
        finally:
            sys.meta_path.remove(importer)
            for name in self.modules:
                sys.modules.pop(name, None)


def is_installed(path: str | None) -> bool:
    """Whether a file belongs to Python, to an installed library or to this package."""
    return path is None or Path(path).is_relative_to(_PACKAGE) or any(map(Path(path).is_relative_to, _libraries()))


@cache
def _libraries() -> list[str]:
    on_path = [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    return [sysconfig.get_path("stdlib"), *site.getsitepackages(), *on_path]


def _find(name: str, within: Sequence[str] | None = None) -> ModuleSpec | None:
    """As `load_algorithm` would find it, but with no package imported on the way."""
    if within is not None:
        return PathFinder.find_spec(name.rpartition(".")[2], list(within))
    with suppress(ValueError):  # __main__ has no spec
        return importlib.util.find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())])
    return None


def _places(spec: ModuleSpec) -> list[str]:
    return list(spec.submodule_search_locations or filter(None, [spec.origin]))


def _reachable(algorithm: str, first: str) -> dict[str, Module]:
    modules: dict[str, Module] = {}
    waiting, seen, size = _with_parents(first)[::-1], {_PACKAGE.name, *sys.stdlib_module_names}, 0
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if module := _read(name, modules):
            modules[name] = module
            size += len(module.source)
            if len(modules) > MOST_MODULES or size > MOST_BYTES:
                limit = f"{MOST_MODULES:,} modules or {MOST_BYTES // MEGABYTE} MB"
                raise InputError(f"{algorithm}: its own source is over the limit of {limit}; install it with pip")
            waiting += [each for imported in _imports(name, module) for each in _with_parents(imported)[::-1]]
    return modules


def _read(name: str, known: Mapping[str, Module]) -> Module | None:
    parent = name.rpartition(".")[0]
    if parent and not (parent in known and known[parent].folders):
        return None
    spec = _find(name, known[parent].folders if parent else None)
    if spec is None or all(map(is_installed, _places(spec))):
        return None
    folders = None if spec.submodule_search_locations is None else tuple(spec.submodule_search_locations)
    if spec.origin is None:
        return Module(_places(spec)[0], b"", folders)
    is_source = spec.origin.endswith(".py")
    return Module(spec.origin, read_bytes(Path(spec.origin), MOST_BYTES), folders) if is_source else None


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _imports(name: str, module: Module) -> Iterator[str]:
    """Also those inside functions. A fault in the source is for the import to report."""
    package = name if module.folders else name.rpartition(".")[0]
    with suppress(SyntaxError, ValueError, ImportError, RecursionError):
        for node in ast.walk(ast.parse(module.source)):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{source}.{each.name}" for each in node.names)


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Each module keeps its real path, so that it finds the files beside it and tracebacks name it."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if (module := self._modules.get(name)) is None:
            return None
        folders = None if module.folders is None else list(module.folders)
        return importlib.util.spec_from_file_location(
            name, module.path, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        ours = self._modules[module.__name__]
        compiled = compile(ours.source, ours.path, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(ours.source).splitlines(keepends=True)
        linecache.cache[ours.path] = (len(ours.source), None, lines, ours.path)
        exec(compiled, module.__dict__)
