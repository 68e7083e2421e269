"""Where the files that ship beside the code are: `config`, `launch` and `worlds`."""

from pathlib import Path

from icuas26_evaluation.common.errors import InputError


def shipped_dir() -> Path:
    """The checkout when running from source, else the share folder that pip or colcon installed."""
    package = Path(__file__).resolve().parents[1]
    for candidate in (
        package.parent,
        *(prefix / "share" / package.name for prefix in package.parents),
    ):
        if (candidate / "config" / "eval_params.yaml").is_file():
            return candidate
    raise InputError(
        f"{package}: this installation has no config/eval_params.yaml; install the package again"
    )
