"""Prints one hash of the given files and folders, and of all our modules that they import."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

IMPORT_ROOTS = (Path(), Path("test"))


def imported_files(source: Path) -> Iterator[Path]:
    """Imports inside functions count too."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for path in (root.joinpath(*name.split(".")) for name in modules for root in IMPORT_ROOTS):
            yield from filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))


def files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts]


def digest(paths: list[Path]) -> str:
    pending = [file for path in paths for file in files_at(path)]
    contents: dict[Path, bytes] = {}
    while pending:
        file = pending.pop()
        if file in contents:
            continue
        contents[file] = file.read_bytes()
        # The package's own __init__.py names every public module, but imports none until asked.
        if file.suffix == ".py" and file != Path("icuas26_evaluation/__init__.py"):
            pending += imported_files(file)
    listing = sorted(
        f"{file} {hashlib.sha256(data).hexdigest()}" for file, data in contents.items()
    )
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()


if __name__ == "__main__":
    print(digest([Path(word) for word in sys.argv[1:]]))
