"""Short texts that change whenever a job's inputs do."""

import hashlib
import io
import pickle
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from icuas26_evaluation.common.files import sha256_of


class _CanonicalPickler(pickle.Pickler):
    """Equal values give equal bytes, whatever the hash seed and whichever objects are shared."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.fast = True

    def persistent_id(self, value: object) -> list[str] | None:
        return sorted(map(digest_of, value)) if isinstance(value, (set, frozenset)) else None


def digest_of(value: object) -> str:
    """Of anything that can be pickled and does not contain itself."""
    pickled = io.BytesIO()
    _CanonicalPickler(pickled).dump(value)
    return hashlib.sha256(pickled.getbuffer()).hexdigest()


def digest_of_files(paths: Iterable[Path]) -> str:
    """Of the contents of files and folders, without caches and hidden files."""
    contents = []
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            parts = file.relative_to(path).parts
            if not file.is_dir() and not any(
                part.startswith((".", "__pycache__")) for part in parts
            ):
                contents.append((parts, sha256_of(file)))
    return digest_of(contents)


@cache
def digest_of_our_code() -> str:
    """Of this package's source, since another version may judge differently."""
    return digest_of_files(sorted(Path(__file__).parents[1].rglob("*.py")))
