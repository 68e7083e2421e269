"""A user's algorithm as it was when the sweep began.

Its source is found by following `import` statements, without running any of it. The source goes
with each job, and is imported afresh there.
"""

import ast
import importlib.abc
import importlib.util
import linecache
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from itertools import accumulate, chain
from pathlib import Path
from types import ModuleType

from icuas26_evaluation.batch.digests import digest_of, digest_of_files
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.practice.algorithms import split_name

MOST_MODULES = 1000
MOST_BYTES = 16 * MEGABYTE
_PACKAGE = Path(__file__).parents[2]
_BUILT_IN_FOLDER = _PACKAGE / "practice" / "algorithms"


@dataclass(frozen=True)
class SourceModule:
    """One source file, or a folder without `__init__.py`."""

    path: str
    source: bytes
    folders: tuple[str, ...] | None
    """Where its submodules are, if it is a package."""


@dataclass(frozen=True)
class AlgorithmCode:
    """An algorithm, and the modules that it can import, except those that pip has installed."""

    name: str
    modules: Mapping[str, SourceModule]
    version: str
    """Changes with the source."""

    @classmethod
    def of(cls, name: str) -> "AlgorithmCode":
        """Runs none of it. Raises InputError if there is no such module."""
        module_name, _ = split_name(name)
        top = module_name.partition(".")[0]
        if top == _PACKAGE.name:
            return cls(name, {}, digest_of_files(sorted(_BUILT_IN_FOLDER.rglob("*.py"))))
        if (spec := _find_spec(top)) is None:
            raise InputError(
                f"{name}: there is no {top}.py in {Path.cwd()}, and no such module is installed"
            )
        is_shadowed = is_installed(spec.origin) and Path(f"{top}.py").exists()
        if is_shadowed or top in sys.stdlib_module_names:
            raise InputError(f"{name}: Python has another module called {top}; rename yours")
        modules = _imported_modules(name, module_name)
        installed = [Path(path) for path in _locations(spec) if is_installed(path)]
        sources = sorted((key, module.source) for key, module in modules.items())
        return cls(name, modules, digest_of((sources, digest_of_files(installed))))

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Let imports find our copies, and then unload them with all that an episode left there."""
        importer = _SourceImporter(self.modules)
        sys.meta_path.insert(0, importer)
        try:
            yield
        finally:
            sys.meta_path.remove(importer)
            for name in self.modules:
                sys.modules.pop(name, None)


@cache
def is_installed(path: str | None) -> bool:
    """Whether a file belongs to Python, to an installed library or to this package."""
    return path is None or any(map(Path(path).is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[str]:
    on_path = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return [str(_PACKAGE), sysconfig.get_path("stdlib"), *site.getsitepackages(), *on_path]


def _find_spec(name: str, within: Sequence[str] | None = None) -> ModuleSpec | None:
    """As `load_algorithm` would find it, but with no package imported on the way."""
    if within is not None:
        return PathFinder.find_spec(name.rpartition(".")[2], list(within))
    with suppress(ValueError):  # __main__ has no spec
        return importlib.util.find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())])
    return None


def _locations(spec: ModuleSpec) -> list[str]:
    return list(spec.submodule_search_locations or filter(None, [spec.origin]))


def _imported_modules(algorithm: str, first: str) -> dict[str, SourceModule]:
    """The module `first`, and the user's modules that it imports, directly or not."""
    modules: dict[str, SourceModule] = {}
    waiting, seen = deque(_with_parents(first)), {_PACKAGE.name, *sys.stdlib_module_names}
    while waiting:
        name = waiting.popleft()
        if name not in seen and (module := _read_module(name, modules)):
            modules[name] = module
            size = sum(len(known.source) for known in modules.values())
            if len(modules) > MOST_MODULES or size > MOST_BYTES:
                limit = f"{MOST_MODULES:,} modules or {MOST_BYTES // MEGABYTE} MB"
                raise InputError(
                    f"{algorithm}: its own source is over the limit of {limit}; install it with pip"
                )
            waiting.extend(chain.from_iterable(map(_with_parents, _imports(name, module))))
        seen.add(name)
    return modules


def _read_module(name: str, known: Mapping[str, SourceModule]) -> SourceModule | None:
    """None unless it is the user's own source. Its package must be `known` already."""
    parent = name.rpartition(".")[0]
    if parent and not (parent in known and known[parent].folders):
        return None
    spec = _find_spec(name, known[parent].folders if parent else None)
    if spec is None or all(map(is_installed, _locations(spec))):
        return None
    folders = None if spec.submodule_search_locations is None else tuple(_locations(spec))
    if spec.origin is None:
        return SourceModule(_locations(spec)[0], b"", folders)
    if not spec.origin.endswith(".py"):
        return None
    return SourceModule(spec.origin, read_bytes(Path(spec.origin), MOST_BYTES), folders)


def _with_parents(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    return list(accumulate(name.split("."), lambda parent, part: f"{parent}.{part}"))


def _imports(name: str, module: SourceModule) -> Iterator[str]:
    """Also those inside functions. A fault in the source is for the import to report."""
    package = name if module.folders else name.rpartition(".")[0]
    with suppress(SyntaxError, ValueError, ImportError, RecursionError):
        for node in ast.walk(ast.parse(module.source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                source = importlib.util.resolve_name(relative, package)
                yield from (f"{source}.{alias.name}" for alias in node.names)


class _SourceImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """A module keeps its real path, so that it finds the files beside it and tracebacks name it."""

    def __init__(self, modules: Mapping[str, SourceModule]) -> None:
        self._modules = modules

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if (module := self._modules.get(name)) is None:
            return None
        folders = None if module.folders is None else list(module.folders)
        return importlib.util.spec_from_file_location(
            name, module.path, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        stored = self._modules[module.__name__]
        compiled = compile(stored.source, stored.path, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(stored.source).splitlines(keepends=True)
        linecache.cache[stored.path] = (len(stored.source), None, lines, stored.path)
        exec(compiled, module.__dict__)
