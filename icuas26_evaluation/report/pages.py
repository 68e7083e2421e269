"""The templates, and the styles and scripts that go inside a page."""

import base64
import gzip
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from icuas26_evaluation import __version__
from icuas26_evaluation.common.text import printable

FOLDER = Path(__file__).parent


def opening(kind: str) -> bytes:
    """The first bytes of a page, by which we know it as ours."""
    return f"<!doctype html>\n<!-- icuas26-eval {kind} -->\n".encode()


def render(template: str, **values: object) -> bytes:
    """A page without its opening. Every value is escaped."""
    text = _environment().get_template(template).render(version=__version__, **values)
    return text.encode(errors="backslashreplace")


def link(page: Path, target: Path) -> str:
    """A relative address, so that a folder can be moved or published."""
    return quote(os.fsencode(os.path.relpath(target.resolve(), page.parent.resolve())))


def packed(data: bytes) -> str:
    """What `unpack` in the page's script undoes."""
    return base64.b64encode(gzip.compress(data, compresslevel=4, mtime=0)).decode()


@cache
def _inlined(*names: str) -> Markup:
    return Markup("\n".join((FOLDER / name).read_text(encoding="utf-8") for name in names))


def _figure(value: float | None, decimals: int, unit: str = "") -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:.{decimals}f}\N{NO-BREAK SPACE}{unit}".rstrip()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inlined"] = _inlined
    environment.filters.update(figure=_figure, printable=printable)
    return environment
