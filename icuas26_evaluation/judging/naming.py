"""Where a run's files go."""

import re
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import safe_name, unused_names
from icuas26_evaluation.settings import Settings

SUFFIXES = (".txt", ".json", ".mcap", ".html")


def prepare_folder(results_dir: str) -> Path:
    try:
        folder = Path(results_dir or ".").expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\n")
    except (OSError, ValueError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{results_dir}: results cannot be written there: {cause}") from error
    return folder


def free_names(folder: Path, settings: Settings, source: str = "") -> Iterator[Path]:
    """Paths for a text log whose other files do not exist either. Another referee may still be quicker.

    A recording that is judged again keeps its run's number where it can, so that the jury finds the same flight there.
    """
    stem = (
        f"log_{safe_name(settings.team_name)}_{safe_name(settings.world)}_{settings.num_robots}_{settings.comm_range}"
    )
    own = [f"{stem}{number}" for number in re.findall(r"^log_.*(_run\d{1,9})\.mcap$", source)]
    for name in chain(own, unused_names(stem)):
        path = folder / f"{name}.txt"
        if not any(path.with_suffix(suffix).exists() for suffix in SUFFIXES):
            yield path
