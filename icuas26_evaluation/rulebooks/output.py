"""What both rulebooks print and save: strict JSON, and files that replace no earlier one."""

import json
from contextlib import suppress
from pathlib import Path

from icuas26_evaluation.common.files import unused_names, writing


def strict_json(value: object) -> str:
    """JSON with no NaN or Infinity."""
    return json.dumps(value, indent=2, allow_nan=False)


def save_picture(folder: Path, stem: str, svg: str) -> Path:
    """Writes `stem.svg`, or `stem_run2.svg` when that is taken."""
    names = unused_names(stem)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        while True:
            path = folder / f"{next(names)}.svg"
            with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
                file.write(svg)
                return path
